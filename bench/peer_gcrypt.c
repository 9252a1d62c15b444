#include <gcrypt.h>

#include "peers.h"

static gcry_cipher_hd_t cipher_of(void *state)
{
	return *(gcry_cipher_hd_t *)state;
}

static void seal(struct sv_job *job)
{
	gcry_cipher_hd_t cipher = cipher_of(job->state);

	gcry_cipher_setiv(cipher, job->iv, GCM_NONCE);
	gcry_cipher_authenticate(cipher, job->header, SV_JOB_HEADER);
	gcry_cipher_encrypt(cipher, job->out, job->bytes, job->in, job->bytes);
	gcry_cipher_gettag(cipher, job->out + job->bytes, GCM_TAG);
}

static void unseal(struct sv_job *job)
{
	gcry_cipher_hd_t cipher = cipher_of(job->state);

	gcry_cipher_setiv(cipher, job->iv, GCM_NONCE);
	gcry_cipher_authenticate(cipher, job->header, SV_JOB_HEADER);
	gcry_cipher_decrypt(cipher, job->out, job->bytes, job->in, job->bytes);
	if (gcry_cipher_checktag(cipher, job->in + job->bytes, GCM_TAG))
		job->failed = true;
}

static void ctr(struct sv_job *job)
{
	gcry_cipher_setctr(cipher_of(job->state), job->iv, sizeof job->iv);
	gcry_cipher_encrypt(cipher_of(job->state), job->out, job->bytes, job->in, job->bytes);
}

static void cbc_encrypt(struct sv_job *job)
{
	gcry_cipher_setiv(cipher_of(job->state), job->iv, sizeof job->iv);
	gcry_cipher_encrypt(cipher_of(job->state), job->out, job->bytes, job->in, job->bytes);
}

static void cbc_decrypt(struct sv_job *job)
{
	gcry_cipher_setiv(cipher_of(job->state), job->iv, sizeof job->iv);
	gcry_cipher_decrypt(cipher_of(job->state), job->out, job->bytes, job->in, job->bytes);
}

static void hash(struct sv_job *job)
{
	gcry_md_hash_buffer(GCRY_MD_SHA256, job->out, job->in, job->bytes);
}

static void release(void *state)
{
	gcry_cipher_close(cipher_of(state));
}

static bool adopt(struct sv_job *job, enum task task)
{
	gcry_cipher_hd_t *cipher = sv_job_allocate(job, sizeof(gcry_cipher_hd_t));
	bool is_gcm = task == GCM_SEAL || task == GCM_OPEN;
	int mode = task == CTR ? GCRY_CIPHER_MODE_CTR : GCRY_CIPHER_MODE_CBC;

	if (!cipher || !gcry_check_version(NULL) ||
	    gcry_cipher_open(cipher, is_gcm ? GCRY_CIPHER_AES256 : GCRY_CIPHER_AES128,
	                     is_gcm ? GCRY_CIPHER_MODE_GCM : mode, 0))
		return false;
	job->release = release;
	return !gcry_cipher_setkey(*cipher, job->secret, is_gcm ? GCM_KEY : AES_128_KEY);
}

const struct peer gcrypt_peers[] = {
	{ "libgcrypt", adopt, { seal, unseal, ctr, cbc_encrypt, cbc_decrypt, hash } },
	{ 0 },
};
