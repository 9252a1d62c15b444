#include "bench/operations.h"

#include <string.h>

static const struct sv_operation *const families[] = {
	sv_gcm_operations, sv_aes_operations,   sv_sha256_operations, sv_speedy_operations,
	sv_rsa_operations, sv_mlkem_operations, sv_ntru_operations,   sv_x25519_operations,
};

const struct sv_operation *sv_operation_at(size_t index)
{
	for (size_t i = 0; i < SV_COUNT(families); i++)
		for (const struct sv_operation *operation = families[i]; operation->name;
		     operation++)
			if (index-- == 0)
				return operation;
	return NULL;
}

const struct sv_operation *sv_operation_named(const char *name)
{
	const struct sv_operation *operation;

	for (size_t i = 0; (operation = sv_operation_at(i)); i++)
		if (!strcmp(operation->name, name))
			break;
	return operation;
}

static bool takes_part(const struct sv_operation *operation, const struct sv_kernel *kernel)
{
	return sv_kernel_runs_here(kernel) &&
	       !(operation->ours_only && !strcmp(kernel->name, "openssl"));
}

const struct sv_kernel *sv_operation_kernel(const struct sv_operation *operation, const char *name)
{
	for (const struct sv_kernel *const *row = operation->kernels; *row; row++)
		if (!strcmp((*row)->name, name) && takes_part(operation, *row))
			return *row;
	return NULL;
}

const struct sv_kernel *sv_operation_baseline(const struct sv_operation *operation)
{
	const struct sv_kernel *kernel = sv_operation_kernel(operation, "openssl");

	if (!kernel)
		kernel = sv_operation_kernel(operation, "reference");
	return kernel ? kernel : operation->kernels[0];
}

size_t sv_operation_kernels(const struct sv_operation *operation, const char *only,
                            const struct sv_kernel *kernels[static SV_KERNELS_MAX])
{
	const struct sv_kernel *baseline = sv_operation_baseline(operation);
	const struct sv_kernel *chosen = only ? sv_operation_kernel(operation, only) : NULL;
	size_t count = 0;

	if (!chosen)
		chosen = sv_kernel_default(operation->kernels);
	for (const struct sv_kernel *const *row = operation->kernels;
	     *row && count < SV_KERNELS_MAX; row++)
		if (only ? *row == chosen || *row == baseline : takes_part(operation, *row))
			kernels[count++] = *row;
	return count;
}
