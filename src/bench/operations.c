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

static size_t list_all(const struct sv_operation *operation,
                       const struct sv_kernel *kernels[static SV_KERNELS_MAX])
{
	static const struct sv_kernel openssl = { .name = "openssl", .by_name_only = true };
	size_t count = 0;

	for (const struct sv_kernel *const *row = operation->kernels;
	     *row && count < SV_KERNELS_MAX - 1; row++)
		if (sv_kernel_runs_here(*row) &&
		    !(operation->ours_only && !strcmp((*row)->name, openssl.name)))
			kernels[count++] = *row;
	if (operation->openssl_offers && operation->openssl_offers())
		kernels[count++] = &openssl;
	return count;
}

const struct sv_kernel *sv_operation_kernel(const struct sv_operation *operation, const char *name)
{
	const struct sv_kernel *kernels[SV_KERNELS_MAX];

	for (size_t i = 0, count = list_all(operation, kernels); i < count; i++)
		if (!strcmp(kernels[i]->name, name))
			return kernels[i];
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
	for (size_t i = 0, all = list_all(operation, kernels); i < all; i++)
		if (!only || kernels[i] == chosen || kernels[i] == baseline)
			kernels[count++] = kernels[i];
	return count;
}
