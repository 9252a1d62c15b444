#include <nettle/cbc.h>
#include <nettle/ctr.h>
#include <nettle/gcm.h>
#include <nettle/memops.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>
#include <string.h>

#include "peers.h"

struct state {
	struct gcm_aes256_ctx gcm;
	struct aes128_ctx aes;
	uint8_t iv[AES_BLOCK_SIZE];
};

static struct gcm_aes256_ctx *start_gcm(struct sv_job *job)
{
	struct state *s = job->state;

	gcm_aes256_set_iv(&s->gcm, GCM_NONCE, job->iv);
	gcm_aes256_update(&s->gcm, SV_JOB_HEADER, job->header);
	return &s->gcm;
}

static void seal(struct sv_job *job)
{
	struct gcm_aes256_ctx *gcm = start_gcm(job);

	gcm_aes256_encrypt(gcm, job->bytes, job->out, job->in);
	gcm_aes256_digest(gcm, GCM_TAG, job->out + job->bytes);
}

static void unseal(struct sv_job *job)
{
	struct gcm_aes256_ctx *gcm = start_gcm(job);
	uint8_t tag[GCM_TAG];

	gcm_aes256_decrypt(gcm, job->bytes, job->out, job->in);
	gcm_aes256_digest(gcm, GCM_TAG, tag);
	if (!memeql_sec(tag, job->in + job->bytes, GCM_TAG))
		job->failed = true;
}

static struct state *with_iv(struct sv_job *job)
{
	struct state *s = job->state;

	memcpy(s->iv, job->iv, sizeof s->iv);
	return s;
}

static void run_ctr(struct sv_job *job)
{
	struct state *s = with_iv(job);

	ctr_crypt(&s->aes, nettle_aes128.encrypt, AES_BLOCK_SIZE, s->iv, job->bytes, job->out,
	          job->in);
}

static void run_cbc_encrypt(struct sv_job *job)
{
	struct state *s = with_iv(job);

	cbc_aes128_encrypt(&s->aes, s->iv, job->bytes, job->out, job->in);
}

static void run_cbc_decrypt(struct sv_job *job)
{
	struct state *s = with_iv(job);

	cbc_decrypt(&s->aes, nettle_aes128.decrypt, AES_BLOCK_SIZE, s->iv, job->bytes, job->out,
	            job->in);
}

static void hash(struct sv_job *job)
{
	struct sha256_ctx context;

	sha256_init(&context);
	sha256_update(&context, job->bytes, job->in);
	sha256_digest(&context, SHA256_DIGEST_SIZE, job->out);
}

static bool adopt(struct sv_job *job, enum task task)
{
	struct state *s = sv_job_allocate(job, sizeof *s);

	if (!s)
		return false;
	gcm_aes256_set_key(&s->gcm, job->secret);
	if (task == CBC_DECRYPT)
		aes128_set_decrypt_key(&s->aes, job->secret);
	else
		aes128_set_encrypt_key(&s->aes, job->secret);
	return true;
}

const struct peer nettle_peers[] = {
	{ "nettle", adopt, { seal, unseal, run_ctr, run_cbc_encrypt, run_cbc_decrypt, hash } },
	{ 0 },
};
