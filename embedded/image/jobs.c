#include "jobs.h"

#include "base/bytes.h"
#include "crypto/gcm/gcm.h"
#include "crypto/mlkem/mlkem.h"
#include "crypto/sha256/hmac.h"
#include "crypto/speedy/speedy.h"
#include "example/seal_frame.h"

#define IN (job->memory + job->in_at)
#define OUT (job->memory + job->out_at)
#define AES_SECRET_LEN (16 + 8 * (size_t)job->variant)
#define SPEEDY_ROUNDS (SV_SPEEDY_ROUNDS_MIN + job->variant)
#define SPEEDY_BLOCKS (job->len / SV_SPEEDY_BLOCK)
#define HMAC_SECRET_LEN (32 + 32 * (size_t)job->variant)

#define STEP(name, ...)                                                                            \
	static void name(struct job *job)                                                          \
	{                                                                                          \
		(void)job;                                                                         \
		__VA_ARGS__;                                                                       \
	}

static const struct operation *chosen;
static const struct sv_kernel *kernel;
static union {
	struct sv_aes_key aes;
	struct sv_gcm_key gcm;
	struct sv_sha256 sha256;
	struct sv_hmac hmac;
	struct sv_speedy speedy;
	struct svoice_aes api_aes;
	struct svoice_sha256 api_sha256;
	struct svoice_hmac api_hmac;
	struct svoice_speedy api_speedy;
	struct frame_key frame;
	struct {
		uint8_t public[SVOICE_MLKEM_PUBLIC_BYTES], secret[SVOICE_MLKEM_SECRET_BYTES];
		uint8_t ciphertext[SVOICE_MLKEM_CIPHERTEXT_BYTES];
	} kem;
#if defined(SVOICE_HAS_AES128_TABLE)
	struct svoice_aes128_table table;
#endif
} key;

STEP(aes_key, sv_aes_init_with(&key.aes, kernel, job->secret, AES_SECRET_LEN))
STEP(aes_ctr, sv_aes_ctr(&key.aes, OUT, IN, job->len, job->start))
STEP(aes_encrypt, sv_aes_cbc_encrypt(&key.aes, OUT, IN, job->len, job->start))
STEP(aes_decrypt, sv_aes_cbc_decrypt(&key.aes, OUT, IN, job->len, job->start))
STEP(sha256_start, sv_sha256_init_with(&key.sha256, kernel))
STEP(sha256, sv_sha256_update(&key.sha256, IN, job->len), sv_sha256_final(&key.sha256, OUT))
STEP(speedy_key, sv_speedy_init_with(&key.speedy, kernel, job->secret, SPEEDY_ROUNDS))
STEP(speedy_encrypt, sv_speedy_encrypt(&key.speedy, OUT, IN, SPEEDY_BLOCKS))
STEP(speedy_decrypt, sv_speedy_decrypt(&key.speedy, OUT, IN, SPEEDY_BLOCKS))
STEP(speedy_ctr, sv_speedy_ctr(&key.speedy, job->start, OUT, IN, job->len))

STEP(library_aes_key, svoice_aes_init(&key.api_aes, job->secret, AES_SECRET_LEN))
STEP(library_aes_ctr, svoice_aes_ctr(&key.api_aes, OUT, IN, job->len, job->start))
STEP(library_aes_encrypt, svoice_aes_cbc_encrypt(&key.api_aes, OUT, IN, job->len, job->start))
STEP(library_aes_decrypt, svoice_aes_cbc_decrypt(&key.api_aes, OUT, IN, job->len, job->start))
STEP(library_sha256_start, svoice_sha256_init(&key.api_sha256))
STEP(library_sha256, svoice_sha256_update(&key.api_sha256, IN, job->len),
     svoice_sha256_final(&key.api_sha256, OUT))
STEP(library_hmac_key, svoice_hmac_init(&key.api_hmac, job->secret, HMAC_SECRET_LEN))
STEP(library_hmac, svoice_hmac_update(&key.api_hmac, IN, job->len),
     svoice_hmac_final(&key.api_hmac, OUT))
STEP(library_speedy_key, svoice_speedy_init(&key.api_speedy, job->secret, SPEEDY_ROUNDS))
STEP(library_speedy_encrypt, svoice_speedy_encrypt(&key.api_speedy, OUT, IN, SPEEDY_BLOCKS))
STEP(library_speedy_decrypt, svoice_speedy_decrypt(&key.api_speedy, OUT, IN, SPEEDY_BLOCKS))
STEP(library_speedy_ctr, svoice_speedy_ctr(&key.api_speedy, OUT, IN, job->len, job->start))
STEP(library_equal, *OUT = svoice_equal(IN, OUT, job->len))
STEP(nothing, (void)0)

#if __STDC_HOSTED__ /* on its own default kernel */
#define svoice_mlkem_keygen sv_mlkem_keygen
#define svoice_mlkem_encaps sv_mlkem_encaps
#define svoice_mlkem_decaps sv_mlkem_decaps
#endif

/* The public key comes from what is public, since its matrix may steer branches. */
static void kem_key(struct job *job)
{
	uint8_t seed[SVOICE_MLKEM_SEED_BYTES] = { 0 };

	__builtin_memcpy(seed, job->start, sizeof job->start);
	svoice_mlkem_keygen(key.kem.public, key.kem.secret, seed);
}

/* Variant 1 then adds the input to the secret key: unless that is zeros, it will reject. */
static void kem_ciphertext(struct job *job)
{
	kem_key(job);
	OUT[JOB_LEN_MAX] =
		svoice_mlkem_encaps(key.kem.ciphertext, OUT, key.kem.public, job->secret);
	for (size_t i = 0; job->variant && i < 1024; i++)
		key.kem.secret[i] ^= IN[i];
}

STEP(kem_keygen, svoice_mlkem_keygen(OUT, OUT + SVOICE_MLKEM_PUBLIC_BYTES, job->secret))
STEP(kem_encaps, OUT[JOB_LEN_MAX] = svoice_mlkem_encaps(OUT, OUT + SVOICE_MLKEM_CIPHERTEXT_BYTES,
                                                        key.kem.public, job->secret))
STEP(kem_decaps, svoice_mlkem_decaps(OUT, key.kem.ciphertext, key.kem.secret))

STEP(example_key, frame_key_init(&key.frame, job->secret))
STEP(example_seal,
     seal_frame(&key.frame, sv_load_be64(job->start), job->start + 8, 8, IN, job->len))

#if defined(SVOICE_HAS_AES128_TABLE)
STEP(table_key, svoice_aes128_table_init(&key.table, job->secret))
STEP(table_ctr, svoice_aes128_table_ctr(&key.table, OUT, IN, job->len, job->start))
#endif

#if __STDC_HOSTED__ || defined(__aarch64__)
#define HAS_GCM
STEP(gcm_key, sv_gcm_init_with(&key.gcm, kernel, job->secret))
STEP(gcm_seal, sv_gcm_seal(&key.gcm, OUT, IN, job->len, job->start, 16, job->start))
STEP(gcm_round_trip, gcm_seal(job),
     *OUT ^= sv_gcm_open(&key.gcm, OUT, OUT, job->len + SV_GCM_TAG, job->start, 16, job->start))
#endif

/* What the host holds the library's other functions to. */
#if __STDC_HOSTED__
STEP(host_hmac, sv_hmac(OUT, job->secret, HMAC_SECRET_LEN, IN, job->len))
STEP(host_equal, *OUT = !__builtin_memcmp(IN, OUT, job->len))
#endif

static const struct sv_kernel library = { .name = "library", .constant_time = true };
static const struct sv_kernel *const library_only[] = { &library, NULL };

#if defined(SVOICE_HAS_AES128_TABLE)
static const struct sv_kernel thumb2 = { .name = "thumb2" };
static const struct sv_kernel *const thumb2_only[] = { &thumb2, NULL };
#endif

/* Operations of one name give one result. The host uses the first. */
static const struct operation {
	char name[JOB_NAME];
	const struct sv_kernel *const *kernels;
	uint32_t unit, variants;
	void (*set_up)(struct job *), (*run)(struct job *);
} operations[] = {
#if __STDC_HOSTED__
	{ "hmac", library_only, 1, 3, nothing, host_hmac },
	{ "equal", library_only, 1, 1, nothing, host_equal },
#endif
#if defined(SVOICE_HAS_AES128_TABLE)
	{ "aes-ctr", thumb2_only, 1, 1, table_key, table_ctr },
#endif
	{ "aes-ctr", sv_aes_kernels, 1, 3, aes_key, aes_ctr },
	{ "aes-ctr", library_only, 1, 3, library_aes_key, library_aes_ctr },
	{ "aes-cbc-encrypt", sv_aes_kernels, 16, 3, aes_key, aes_encrypt },
	{ "aes-cbc-encrypt", library_only, 16, 3, library_aes_key, library_aes_encrypt },
	{ "aes-cbc-decrypt", sv_aes_kernels, 16, 3, aes_key, aes_decrypt },
	{ "aes-cbc-decrypt", library_only, 16, 3, library_aes_key, library_aes_decrypt },
#if defined(HAS_GCM)
	{ "gcm-seal", sv_gcm_kernels, 1, 1, gcm_key, gcm_seal },
	{ "gcm-round-trip", sv_gcm_kernels, 1, 1, gcm_key, gcm_round_trip },
#endif
	{ "sha-256", sv_sha256_kernels, 1, 1, sha256_start, sha256 },
	{ "sha-256", library_only, 1, 1, library_sha256_start, library_sha256 },
	{ "hmac", library_only, 1, 3, library_hmac_key, library_hmac },
	{ "equal", library_only, 1, 1, nothing, library_equal },
	{ "speedy-encrypt", sv_speedy_kernels, 24, 3, speedy_key, speedy_encrypt },
	{ "speedy-encrypt", library_only, 24, 3, library_speedy_key, library_speedy_encrypt },
	{ "speedy-decrypt", sv_speedy_kernels, 24, 3, speedy_key, speedy_decrypt },
	{ "speedy-decrypt", library_only, 24, 3, library_speedy_key, library_speedy_decrypt },
	{ "speedy-ctr", sv_speedy_kernels, 1, 3, speedy_key, speedy_ctr },
	{ "speedy-ctr", library_only, 1, 3, library_speedy_key, library_speedy_ctr },
	{ "ml-kem-keygen", library_only, 0, 1, nothing, kem_keygen },
	{ "ml-kem-encaps", library_only, 0, 1, kem_key, kem_encaps },
	{ "ml-kem-decaps", library_only, 0, 2, kem_ciphertext, kem_decaps },
	{ "example", library_only, 1, 1, example_key, example_seal },
};

static void describe(struct job *job)
{
	__builtin_memcpy(job->operation, chosen->name, JOB_NAME);
	__builtin_memset(job->kernel, 0, JOB_NAME);
	for (size_t i = 0; kernel->name[i] && i + 1 < JOB_NAME; i++)
		job->kernel[i] = kernel->name[i];
	job->unit = chosen->unit;
	job->variants = chosen->variants;
	job->constant_time = kernel->constant_time;
	job->has_public_result = chosen->run == kem_keygen;
}

bool job_select(struct job *job, uint32_t index)
{
	for (chosen = operations; chosen < operations + SV_COUNT(operations); chosen++)
		for (const struct sv_kernel *const *row = chosen->kernels; *row; row++)
			if (index-- == 0) {
				kernel = *row;
				describe(job);
				return true;
			}
	return false;
}

#if __STDC_HOSTED__
bool job_select_default(const struct job *job)
{
	for (chosen = operations; chosen < operations + SV_COUNT(operations); chosen++)
		if (!__builtin_memcmp(chosen->name, job->operation, JOB_NAME)) {
			kernel = sv_kernel_default(chosen->kernels);
			return true;
		}
	return false;
}
#endif

void job_set_up(struct job *job)
{
	chosen->set_up(job);
}

void job_run(struct job *job)
{
	chosen->run(job);
}
