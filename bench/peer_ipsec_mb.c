#include <intel-ipsec-mb.h>
#include <string.h>

#include "peers.h"

struct state {
	struct gcm_key_data gcm;
	struct gcm_context_data context;
	_Alignas(16) uint32_t encrypt[60], decrypt[60];
	IMB_MGR *manager;
	IMB_JOB request;
};

static void seal(struct sv_job *job)
{
	struct state *s = job->state;

	IMB_AES256_GCM_ENC(s->manager, &s->gcm, &s->context, job->out, job->in, job->bytes, job->iv,
	                   job->header, SV_JOB_HEADER, job->out + job->bytes, GCM_TAG);
}

static void unseal(struct sv_job *job)
{
	struct state *s = job->state;
	uint8_t tag[GCM_TAG];

	IMB_AES256_GCM_DEC(s->manager, &s->gcm, &s->context, job->out, job->in, job->bytes, job->iv,
	                   job->header, SV_JOB_HEADER, tag, GCM_TAG);
	if (memcmp(tag, job->in + job->bytes, GCM_TAG) != 0)
		job->failed = true;
}

/* A burst of one, unchecked, is quicker than the queue of jobs. */
static void submit(struct sv_job *job, IMB_CIPHER_MODE mode, IMB_CIPHER_DIRECTION direction)
{
	struct state *s = job->state;
	IMB_JOB *request = &s->request;

	if (IMB_SUBMIT_CIPHER_BURST_NOCHECK(s->manager, request, 1, mode, direction,
	                                    IMB_KEY_128_BYTES) != 1)
		job->failed = true;
}

static void ctr(struct sv_job *job)
{
	submit(job, IMB_CIPHER_CNTR, IMB_DIR_ENCRYPT);
}

static void cbc_encrypt(struct sv_job *job)
{
	submit(job, IMB_CIPHER_CBC, IMB_DIR_ENCRYPT);
}

static void cbc_decrypt(struct sv_job *job)
{
	submit(job, IMB_CIPHER_CBC, IMB_DIR_DECRYPT);
}

static void hash(struct sv_job *job)
{
	struct state *s = job->state;

	IMB_SHA256(s->manager, job->in, job->bytes, job->out);
}

static void release(void *state)
{
	free_mb_mgr(((struct state *)state)->manager);
}

static bool adopt_with(struct sv_job *job, enum task task, bool avx2_only)
{
	struct state *s = sv_job_allocate(job, sizeof *s);

	if (task == CBC_ENCRYPT && job->bytes >= UINT16_MAX) /* its limit */
		return false;
	if (!s || !(s->manager = alloc_mb_mgr(0)))
		return false;
	job->release = release;
	if (avx2_only)
		init_mb_mgr_avx2(s->manager);
	else
		init_mb_mgr_auto(s->manager, NULL);
	if (imb_get_errno(s->manager))
		return false;
	IMB_AES256_GCM_PRE(s->manager, job->secret, &s->gcm);
	IMB_AES_KEYEXP_128(s->manager, job->secret, s->encrypt, s->decrypt);
	s->request = (IMB_JOB){ .enc_keys = s->encrypt,
		                .dec_keys = s->decrypt,
		                .key_len_in_bytes = AES_128_KEY,
		                .src = job->in,
		                .dst = job->out,
		                .msg_len_to_cipher_in_bytes = job->bytes,
		                .iv = job->iv,
		                .iv_len_in_bytes = sizeof job->iv };
	return true;
}

static bool adopt(struct sv_job *job, enum task task)
{
	return adopt_with(job, task, false);
}

/* What it would run on this processor if that had no AVX-512. */
static bool adopt_avx2(struct sv_job *job, enum task task)
{
	return (sv_cpu_features() & SV_CPU_AVX512) && adopt_with(job, task, true);
}

const struct peer ipsec_mb_peers[] = {
	{ "ipsec-mb", adopt, { seal, unseal, ctr, cbc_encrypt, cbc_decrypt, hash } },
	{ "ipsec-mb avx2", adopt_avx2, { seal, unseal, ctr, cbc_encrypt, cbc_decrypt } },
	{ 0 },
};
