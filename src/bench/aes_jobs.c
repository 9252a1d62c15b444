#include "base/bytes.h"
#include "bench/operations.h"
#include "crypto/aes/aes.h"
#include "crypto/aes/evp.h"

enum {
	BEARER = 21,
	DOWNLINK = 1,
};

static void ctr(struct sv_job *job)
{
	sv_aes_ctr(job->state, job->out, job->in, job->bytes, job->iv);
}

static void eea2(struct sv_job *job)
{
	sv_aes_eea2(job->state, job->out, job->in, 8 * job->bytes, sv_load_be32(job->iv), BEARER,
	            DOWNLINK);
}

static void cbc_encrypt(struct sv_job *job)
{
	sv_aes_cbc_encrypt(job->state, job->out, job->in, job->bytes, job->iv);
}

static void cbc_decrypt(struct sv_job *job)
{
	sv_aes_cbc_decrypt(job->state, job->out, job->in, job->bytes, job->iv);
}

static void set_key(struct sv_job *job)
{
	sv_aes_init_with(job->state, job->kernel, job->secret, job->operation->parameter);
}

static void try_both_ways(struct sv_job *job)
{
	sv_aes_cbc_encrypt(job->state, job->out, job->in, SV_AES_BLOCK, job->iv);
	sv_aes_cbc_decrypt(job->state, job->out + SV_AES_BLOCK, job->in, SV_AES_BLOCK, job->iv);
}

static bool prepare(struct sv_job *job, void (*run)(struct sv_job *))
{
	if (!sv_job_allocate(job, sizeof(struct sv_aes_key)))
		return false;
	set_key(job);
	job->run = run;
	return true;
}

static bool prepare_ctr(struct sv_job *job)
{
	return prepare(job, ctr);
}

/* The IV becomes 128-EEA2's first counter block, for peers that have only counter mode. */
static bool prepare_eea2(struct sv_job *job)
{
	sv_store_be32(job->iv + 4, (uint32_t)BEARER << 27 | DOWNLINK << 26);
	sv_store_be64(job->iv + 8, 0);
	return prepare(job, eea2);
}

static bool prepare_cbc_encrypt(struct sv_job *job)
{
	return prepare(job, cbc_encrypt);
}

static bool prepare_cbc_decrypt(struct sv_job *job)
{
	return prepare(job, cbc_decrypt);
}

static bool prepare_key(struct sv_job *job)
{
	job->conclude = try_both_ways;
	return prepare(job, set_key);
}

/* Our keys serve both directions, so setting one up is matched by two of OpenSSL's. */
struct contexts {
	EVP_CIPHER_CTX *main, *decrypting;
};

static void openssl_run(struct sv_job *job)
{
	const struct contexts *contexts = job->state;

	sv_evp_run(contexts->main, job->out, job->in, job->bytes, job->iv);
}

static void openssl_set_key(struct sv_job *job)
{
	const struct contexts *contexts = job->state;

	sv_evp_rekey(contexts->main, job->secret);
	sv_evp_rekey(contexts->decrypting, job->secret);
}

static void openssl_try_both_ways(struct sv_job *job)
{
	const struct contexts *contexts = job->state;

	sv_evp_run(contexts->main, job->out, job->in, SV_AES_BLOCK, job->iv);
	sv_evp_run(contexts->decrypting, job->out + SV_AES_BLOCK, job->in, SV_AES_BLOCK, job->iv);
}

static void openssl_release(void *state)
{
	struct contexts *contexts = state;

	EVP_CIPHER_CTX_free(contexts->main);
	EVP_CIPHER_CTX_free(contexts->decrypting);
}

static bool use_openssl(struct sv_job *job)
{
	struct contexts *contexts = sv_job_allocate(job, sizeof *contexts);
	size_t secret_len = job->operation->parameter;

	if (!contexts)
		return false;
	contexts->main = sv_evp_new(job->run == ctr || job->run == eea2 ? "CTR" : "CBC",
	                            job->secret, secret_len, job->run != cbc_decrypt);
	if (job->run == set_key) {
		contexts->decrypting = sv_evp_new("CBC", job->secret, secret_len, false);
		job->conclude = openssl_try_both_ways;
	}
	job->run = job->run == set_key ? openssl_set_key : openssl_run;
	job->release = openssl_release;
	return true;
}

#define OPERATION(bits, mode, prepare, ...)                                                        \
	{                                                                                          \
		"aes-" #bits "-" mode, sv_aes_kernels, prepare, use_openssl, (bits) / 8,           \
			__VA_ARGS__                                                                \
	}

#define OPERATIONS(bits)                                                                           \
	OPERATION(bits, "ctr", prepare_ctr, SV_ANY_LENGTH(1)),                                     \
		OPERATION(bits, "cbc-encrypt", prepare_cbc_encrypt, SV_ANY_LENGTH(SV_AES_BLOCK)),  \
		OPERATION(bits, "cbc-decrypt", prepare_cbc_decrypt, SV_ANY_LENGTH(SV_AES_BLOCK)),  \
		OPERATION(bits, "key", prepare_key, .sizes = { (bits) / 8 })

const struct sv_operation sv_aes_operations[] = {
	OPERATIONS(128), OPERATION(128, "eea2", prepare_eea2, SV_ANY_LENGTH(1)),
	OPERATIONS(192), OPERATIONS(256),
	{ 0 },
};
