#include "bench/verify.h"

#include "bench/operations.h"

enum {
	EVERY_LENGTH_TO = 130,
	SPARSE_STEP = 37,
	SPARSE_LENGTHS_TO = 1100,
	FIXED_SIZE_CASES = 2,
	QUICK_CASES = 50, /* against a KEM of OpenSSL's, unlike our slow references */
};

/* The length for case `index`, or SIZE_MAX after the last case. */
static size_t length_of_case(const struct sv_operation *operation, size_t index)
{
	size_t granule = operation->granule, len = 0;
	size_t fixed_cases = operation->openssl_offers && operation->openssl_offers()
	                             ? QUICK_CASES
	                             : FIXED_SIZE_CASES;

	if (!granule)
		return index < fixed_cases ? operation->sizes[0] : SIZE_MAX;
	for (; index && len <= SPARSE_LENGTHS_TO; index--)
		len += len < EVERY_LENGTH_TO ? granule
		                             : (SPARSE_STEP + granule - 1) / granule * granule;
	if (len <= SPARSE_LENGTHS_TO)
		return len;
	return index ? SIZE_MAX : operation->sizes[1];
}

bool sv_verify(struct sv_finding *finding, const struct sv_operation *operation,
               const struct sv_kernel *kernel, struct sv_error *err)
{
	size_t len;

	*finding = (struct sv_finding){ operation, kernel, sv_operation_baseline(operation),
		                        .agrees = true };
	while (finding->agrees && (len = length_of_case(operation, finding->cases)) != SIZE_MAX) {
		struct sv_job *tried = sv_job_new(operation, kernel, len, finding->cases);
		struct sv_job *trusted =
			sv_job_new(operation, finding->baseline, len, finding->cases);
		bool ready = tried && trusted;

		finding->agrees = ready && sv_jobs_agree(tried, trusted);
		finding->bytes = len;
		finding->cases++;
		sv_job_free(tried);
		sv_job_free(trusted);
		if (!ready)
			return sv_fail_memory(err);
	}
	return true;
}

bool sv_fail_wrong_result(struct sv_error *err, const char *operation, const char *kernel,
                          size_t bytes)
{
	return sv_fail(err, SV_EXIT_FAILURE,
	               "use another kernel with --impl, and report this with your processor's name",
	               "%s gives a wrong result on the %s kernel at %zu bytes", operation, kernel,
	               bytes);
}
