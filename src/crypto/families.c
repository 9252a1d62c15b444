#include "crypto/families.h"

#include <stdio.h>
#include <string.h>

#include "crypto/aes/aes.h"
#include "crypto/gcm/gcm.h"
#include "crypto/mlkem/mlkem.h"
#include "crypto/ntru/ntru.h"
#include "crypto/rsa/rsa.h"
#include "crypto/sha256/sha256.h"
#include "crypto/speedy/speedy.h"

static const struct sv_kernel *const *const families[] = {
	sv_gcm_kernels,  sv_aes_kernels, sv_sha256_kernels, sv_mlkem_kernels,
	sv_ntru_kernels, sv_rsa_kernels, sv_speedy_kernels,
};

/* The first kernel of that name in any family, preferring one that runs here. */
static const struct sv_kernel *find(const char *name)
{
	const struct sv_kernel *found = NULL;

	for (size_t i = 0; i < SV_COUNT(families); i++)
		for (const struct sv_kernel *const *row = families[i]; *row; row++)
			if (!strcmp((*row)->name, name) && !(found && sv_kernel_runs_here(found)))
				found = *row;
	return found;
}

static void advise_names(struct sv_error *err)
{
	char names[256] = "";

	for (size_t i = 0; i < SV_COUNT(families); i++)
		for (const struct sv_kernel *const *row = families[i]; *row; row++) {
			size_t len = strlen(names);

			if (find((*row)->name) == *row && sv_kernel_runs_here(*row))
				snprintf(names + len, sizeof names - len, " %s", (*row)->name);
		}
	sv_error_advise(err, "this processor runs:%s", names);
}

bool sv_kernels_force(const char *name, struct sv_error *err)
{
	const struct sv_kernel *kernel = name ? find(name) : NULL;

	if (!name || (kernel && sv_kernel_runs_here(kernel))) {
		sv_kernel_prefer(name);
		return true;
	}
	if (kernel)
		sv_error_set(err, SV_EXIT_USAGE, "", "this processor cannot run the %s kernel",
		             name);
	else
		sv_error_set(err, SV_EXIT_USAGE, "", "there is no kernel \"%s\"", name);
	advise_names(err);
	return false;
}
