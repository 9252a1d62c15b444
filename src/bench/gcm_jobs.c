#include "bench/operations.h"
#include "crypto/aes/evp.h"
#include "crypto/gcm/gcm.h"

static void seal(struct sv_job *job)
{
	sv_gcm_seal(job->state, job->out, job->in, job->bytes, job->header, SV_JOB_HEADER, job->iv);
}

static void unseal(struct sv_job *job)
{
	if (!sv_gcm_open(job->state, job->out, job->in, job->bytes + SV_GCM_TAG, job->header,
	                 SV_JOB_HEADER, job->iv))
		job->failed = true;
}

static void set_key(struct sv_job *job)
{
	sv_gcm_init_with(job->state, job->kernel, job->secret);
}

static bool prepare_seal(struct sv_job *job)
{
	if (!sv_job_allocate(job, sizeof(struct sv_gcm_key)))
		return false;
	set_key(job);
	job->run = seal;
	return true;
}

/* The input is sealed by OpenSSL, whichever kernel is to open it. */
static bool prepare_open(struct sv_job *job)
{
	EVP_CIPHER_CTX *context = sv_evp_new("GCM", job->secret, SV_GCM_KEY, true);
	bool ready = prepare_seal(job);

	sv_evp_seal(context, job->in, job->in, job->bytes, job->header, SV_JOB_HEADER, job->iv);
	EVP_CIPHER_CTX_free(context);
	job->run = unseal;
	return ready;
}

static bool prepare_key(struct sv_job *job)
{
	job->run = set_key;
	job->conclude = seal;
	return sv_job_allocate(job, sizeof(struct sv_gcm_key));
}

static EVP_CIPHER_CTX *context_of(void *state)
{
	return *(EVP_CIPHER_CTX **)state;
}

static void openssl_seal(struct sv_job *job)
{
	sv_evp_seal(context_of(job->state), job->out, job->in, job->bytes, job->header,
	            SV_JOB_HEADER, job->iv);
}

static void openssl_unseal(struct sv_job *job)
{
	if (!sv_evp_open(context_of(job->state), job->out, job->in, job->bytes, job->header,
	                 SV_JOB_HEADER, job->iv))
		job->failed = true;
}

static void openssl_set_key(struct sv_job *job)
{
	sv_evp_rekey(context_of(job->state), job->secret);
}

static void openssl_release(void *state)
{
	EVP_CIPHER_CTX_free(context_of(state));
}

static bool use_openssl(struct sv_job *job)
{
	EVP_CIPHER_CTX **context = sv_job_allocate(job, sizeof(EVP_CIPHER_CTX *));

	if (!context)
		return false;
	*context = sv_evp_new("GCM", job->secret, SV_GCM_KEY, job->run != unseal);
	job->release = openssl_release;
	job->conclude = job->conclude ? openssl_seal : NULL;
	job->run = job->run == seal     ? openssl_seal
	           : job->run == unseal ? openssl_unseal
	                                : openssl_set_key;
	return true;
}

const struct sv_operation sv_gcm_operations[] = {
	{ "aes-256-gcm-seal", sv_gcm_kernels, prepare_seal, use_openssl, SV_ANY_LENGTH(1) },
	{ "aes-256-gcm-open", sv_gcm_kernels, prepare_open, use_openssl, SV_ANY_LENGTH(1) },
	{ "aes-256-gcm-key", sv_gcm_kernels, prepare_key, use_openssl, .sizes = { SV_GCM_KEY } },
	{ 0 },
};
