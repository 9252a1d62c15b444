#include "crypto/kernel.h"

static const char *preferred_name;

static bool is_named(const struct sv_kernel *kernel, const char *name)
{
	const char *own = kernel->name;

	while (*own && *own == *name)
		own++, name++;
	return *own == *name;
}

bool sv_kernel_runs_here(const struct sv_kernel *kernel)
{
	return (kernel->needs & ~sv_cpu_features()) == 0;
}

const struct sv_kernel *sv_kernel_default(const struct sv_kernel *const *table)
{
	while (*table &&
	       (!(*table)->constant_time || (*table)->by_name_only || !sv_kernel_runs_here(*table)))
		table++;
	return *table;
}

const struct sv_kernel *sv_kernel_select(const struct sv_kernel *const *table)
{
	for (const struct sv_kernel *const *row = table; preferred_name && *row; row++)
		if (is_named(*row, preferred_name) && sv_kernel_runs_here(*row))
			return *row;
	return sv_kernel_default(table);
}

void sv_kernel_prefer(const char *name)
{
	preferred_name = name;
}
