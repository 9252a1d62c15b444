/* BearSSL works only in place. Its output buffer is given the input once, so its first run can be
 * checked and none pays for a copy; for the same reason its GCM is timed only on sealing. */
#include <bearssl.h>
#include <string.h>

#include "base/bytes.h"
#include "peers.h"

struct state {
	br_aes_gen_ctr_keys ctr;
	br_aes_gen_cbcenc_keys encrypt;
	br_aes_gen_cbcdec_keys decrypt;
	br_gcm_context gcm;
};

static void seal(struct sv_job *job)
{
	struct state *s = job->state;

	br_gcm_reset(&s->gcm, job->iv, GCM_NONCE);
	br_gcm_aad_inject(&s->gcm, job->header, SV_JOB_HEADER);
	br_gcm_flip(&s->gcm);
	br_gcm_run(&s->gcm, 1, job->out, job->bytes);
	br_gcm_get_tag(&s->gcm, job->out + job->bytes);
}

static void ctr(struct sv_job *job)
{
	struct state *s = job->state;

	s->ctr.vtable->run(&s->ctr.vtable, job->iv, sv_load_be32(job->iv + 12), job->out,
	                   job->bytes);
}

static void cbc_encrypt(struct sv_job *job)
{
	struct state *s = job->state;
	uint8_t iv[sizeof job->iv];

	memcpy(iv, job->iv, sizeof iv);
	s->encrypt.vtable->run(&s->encrypt.vtable, iv, job->out, job->bytes);
}

static void cbc_decrypt(struct sv_job *job)
{
	struct state *s = job->state;
	uint8_t iv[sizeof job->iv];

	memcpy(iv, job->iv, sizeof iv);
	s->decrypt.vtable->run(&s->decrypt.vtable, iv, job->out, job->bytes);
}

static void hash(struct sv_job *job)
{
	br_sha256_context context;

	br_sha256_init(&context);
	br_sha256_update(&context, job->in, job->bytes);
	br_sha256_out(&context, job->out);
}

static bool adopt(struct sv_job *job, enum task task, const br_block_ctr_class *counter,
                  const br_block_cbcenc_class *encrypt, const br_block_cbcdec_class *decrypt,
                  br_ghash ghash)
{
	struct state *s = sv_job_allocate(job, sizeof *s);

	if (!s || !counter || !ghash)
		return false;
	counter->init(&s->ctr.vtable, job->secret, task == GCM_SEAL ? GCM_KEY : AES_128_KEY);
	encrypt->init(&s->encrypt.vtable, job->secret, AES_128_KEY);
	decrypt->init(&s->decrypt.vtable, job->secret, AES_128_KEY);
	br_gcm_init(&s->gcm, &s->ctr.vtable, ghash);
	if (task != SHA256)
		memcpy(job->out, job->in, job->bytes);
	return true;
}

static bool adopt_aesni(struct sv_job *job, enum task task)
{
	return adopt(job, task, br_aes_x86ni_ctr_get_vtable(), br_aes_x86ni_cbcenc_get_vtable(),
	             br_aes_x86ni_cbcdec_get_vtable(), br_ghash_pclmul_get());
}

static bool adopt_ct64(struct sv_job *job, enum task task)
{
	return adopt(job, task, &br_aes_ct64_ctr_vtable, &br_aes_ct64_cbcenc_vtable,
	             &br_aes_ct64_cbcdec_vtable, br_ghash_ctmul64);
}

static bool adopt_ct(struct sv_job *job, enum task task)
{
	return adopt(job, task, &br_aes_ct_ctr_vtable, &br_aes_ct_cbcenc_vtable,
	             &br_aes_ct_cbcdec_vtable, br_ghash_ctmul);
}

const struct peer bearssl_peers[] = {
	{ "BearSSL aes-ni", adopt_aesni, { seal, NULL, ctr, cbc_encrypt, cbc_decrypt } },
	{ "BearSSL ct64", adopt_ct64, { seal, NULL, ctr, cbc_encrypt, cbc_decrypt, hash } },
	{ "BearSSL ct", adopt_ct, { seal, NULL, ctr, cbc_encrypt, cbc_decrypt } },
	{ 0 },
};
