/* The scheme, in the standard's letters. Hashes that do not depend on each other are gathered into
 * batches: the nine blocks of H(ek) or J(z, c) then cost nothing beside the matrix's 27. */
#include "crypto/mlkem/mlkem.h"

#include "crypto/mlkem/kernels.h"
#include "crypto/secret.h"

enum {
	K = MLKEM_K,
	HASH_BYTES = 32,
	U_BITS = 10,
	V_BITS = 4,
	POLY_BYTES = MLKEM_N / 8 * MLKEM_Q_BITS,
	U_BYTES = MLKEM_N / 8 * U_BITS,

	PUBLIC_RHO = K * POLY_BYTES,
	SECRET_PUBLIC_KEY = K * POLY_BYTES,
	SECRET_H = SECRET_PUBLIC_KEY + SV_MLKEM_PUBLIC_BYTES,
	SECRET_Z = SECRET_H + HASH_BYTES,
	CIPHERTEXT_V = K * U_BYTES,

	/* Of SHAKE128 for an entry of the matrix. The first suffices 99 times in 100; the second is
	 * the standard's bound (appendix B), which is passed once in 2^261. */
	USUAL_STREAM_BYTES = 3 * SV_SHAKE128_RATE,
	LONGEST_STREAM_BYTES = 5 * SV_SHAKE128_RATE,

	MOST_NOISE = 2 * K + 1,
	STACK_BYTES = (sizeof(void *) == 8 ? 24 : 16) * 1024,
};

typedef struct sv_mlkem_poly poly;

const struct sv_kernel *const sv_mlkem_kernels[] = {
#if defined(__x86_64__)
	&sv_mlkem_avx512.kernel,   &sv_mlkem_avx2.kernel,
#endif
#if defined(__AARCH64EL__)
	&sv_mlkem_neon.kernel,
#endif
	&sv_mlkem_portable.kernel, &sv_mlkem_reference.kernel, NULL,
};

static const struct sv_mlkem_kernel *selected(void)
{
	return (const struct sv_mlkem_kernel *)sv_kernel_select(sv_mlkem_kernels);
}

static void hash_all(const struct sv_mlkem_kernel *kernel, const struct sv_keccak_job *jobs,
                     size_t count)
{
	if (kernel->keccak_four)
		sv_keccak_run_four(jobs, count, kernel->keccak_four);
	else
		for (size_t i = 0; i < count; i++)
			sv_keccak_run(jobs[i], kernel->keccak);
}

static struct sv_keccak_job job_h(uint8_t *digest, const uint8_t *public_key)
{
	return (struct sv_keccak_job){ SV_SHA3_256, digest, HASH_BYTES, public_key,
		                       SV_MLKEM_PUBLIC_BYTES };
}

/* G of 32 bytes and up to 32 more. */
static void hash_g(const struct sv_mlkem_kernel *kernel, uint8_t digest[static 2 * HASH_BYTES],
                   const uint8_t *first, const uint8_t *second, size_t second_len)
{
	uint8_t both[2 * HASH_BYTES];

	__builtin_memcpy(both, first, HASH_BYTES);
	__builtin_memcpy(both + HASH_BYTES, second, second_len);
	sv_keccak_run((struct sv_keccak_job){ SV_SHA3_512, digest, SV_SHA3_512_BYTES, both,
	                                      HASH_BYTES + second_len },
	              kernel->keccak);
}

/* Makes A or its transpose, row by row, and runs `beside` too unless it is NULL. */
static SV_OWN_FRAME void expand_matrix(const struct sv_mlkem_kernel *kernel, poly *matrix,
                                       const uint8_t *rho, bool transposed,
                                       const struct sv_keccak_job *beside)
{
	uint8_t seeds[K * K][HASH_BYTES + 2],
		streams[(K * K - 1) * USUAL_STREAM_BYTES + LONGEST_STREAM_BYTES];
	struct sv_keccak_job jobs[1 + K * K], *entries = jobs + (beside != NULL);

	if (beside)
		jobs[0] = *beside;
	for (size_t i = 0; i < K * K; i++) {
		__builtin_memcpy(seeds[i], rho, HASH_BYTES);
		sv_mark_public(seeds[i], HASH_BYTES);
		seeds[i][HASH_BYTES + transposed] = (uint8_t)(i % K);
		seeds[i][HASH_BYTES + !transposed] = (uint8_t)(i / K);
		entries[i] =
			(struct sv_keccak_job){ SV_SHAKE128, streams + i * USUAL_STREAM_BYTES,
			                        USUAL_STREAM_BYTES, seeds[i], sizeof seeds[i] };
	}
	hash_all(kernel, jobs, (size_t)(entries - jobs) + K * K);

	/* Last to first, so that a longer stream overwrites only those that have been used. */
	for (size_t i = K * K; i-- > 0;) {
		if (kernel->sample_uniform(&matrix[i], entries[i].out, USUAL_STREAM_BYTES))
			continue;
		entries[i].out_len = LONGEST_STREAM_BYTES;
		sv_keccak_run(entries[i], kernel->keccak);
		kernel->sample_uniform(&matrix[i], entries[i].out, LONGEST_STREAM_BYTES);
	}
}

static SV_OWN_FRAME void expand_noise(const struct sv_mlkem_kernel *kernel, poly *noise,
                                      size_t count, const uint8_t *seed)
{
	uint8_t seeds[MOST_NOISE][HASH_BYTES + 1], streams[MOST_NOISE][MLKEM_NOISE_BYTES];
	struct sv_keccak_job jobs[MOST_NOISE];

	for (size_t i = 0; i < count; i++) {
		__builtin_memcpy(seeds[i], seed, HASH_BYTES);
		seeds[i][HASH_BYTES] = (uint8_t)i;
		jobs[i] = (struct sv_keccak_job){ SV_SHAKE256, streams[i], sizeof streams[i],
			                          seeds[i], sizeof seeds[i] };
	}
	hash_all(kernel, jobs, count);
	for (size_t i = 0; i < count; i++)
		kernel->sample_noise(&noise[i], streams[i]);
}

static void add(poly *restrict sum, const poly *restrict a)
{
	for (size_t i = 0; i < MLKEM_N; i++)
		sum->at[i] = (int16_t)(sum->at[i] + a->at[i]);
}

static void decode_vector(const struct sv_mlkem_kernel *kernel, poly *vector, const uint8_t *bytes,
                          unsigned bits)
{
	for (size_t i = 0; i < K; i++)
		kernel->decode(&vector[i], bytes + i * (MLKEM_N / 8) * bits, bits);
}

/* Reads t, and returns whether it was reduced. */
static bool decode_public_key(const struct sv_mlkem_kernel *kernel, poly *t,
                              const uint8_t *public_key)
{
	int16_t excess = 0;

	decode_vector(kernel, t, public_key, MLKEM_Q_BITS);
	for (size_t i = 0; i < K; i++)
		for (size_t j = 0; j < MLKEM_N; j++)
			excess |= (int16_t)(MLKEM_Q - 1 - t[i].at[j]);
	return excess >= 0;
}

static SV_OWN_FRAME void make_vectors(const struct sv_mlkem_kernel *kernel, uint8_t *public_key,
                                      uint8_t *secret_key, const poly *matrix, const uint8_t *sigma)
{
	poly noise[2 * K], *s = noise, *e = noise + K, t;

	expand_noise(kernel, noise, SV_COUNT(noise), sigma);
	for (size_t i = 0; i < SV_COUNT(noise); i++)
		kernel->ntt(&noise[i]);
	for (size_t i = 0; i < K; i++) {
		kernel->dot(&t, matrix + K * i, s);
		add(&t, &e[i]);
		kernel->encode(public_key + i * POLY_BYTES, &t, MLKEM_Q_BITS);
		kernel->encode(secret_key + i * POLY_BYTES, &s[i], MLKEM_Q_BITS);
	}
}

static SV_OWN_FRAME void keygen(const struct sv_mlkem_kernel *kernel, uint8_t *public_key,
                                uint8_t *secret_key, const uint8_t *seed)
{
	uint8_t rho_sigma[2 * HASH_BYTES];
	poly matrix[K * K];

	hash_g(kernel, rho_sigma, seed, &(const uint8_t){ K }, 1);
	expand_matrix(kernel, matrix, rho_sigma, false, NULL);
	make_vectors(kernel, public_key, secret_key, matrix, rho_sigma + HASH_BYTES);
	__builtin_memcpy(public_key + PUBLIC_RHO, rho_sigma, HASH_BYTES);
	sv_mark_public(public_key, SV_MLKEM_PUBLIC_BYTES);

	__builtin_memcpy(secret_key + SECRET_PUBLIC_KEY, public_key, SV_MLKEM_PUBLIC_BYTES);
	sv_keccak_run(job_h(secret_key + SECRET_H, public_key), kernel->keccak);
	__builtin_memcpy(secret_key + SECRET_Z, seed + HASH_BYTES, HASH_BYTES);
}

/* K-PKE.Encrypt. `rows` are those of A's transpose, then t. */
static SV_OWN_FRAME void encrypt(const struct sv_mlkem_kernel *kernel, uint8_t *ciphertext,
                                 const poly *rows, const uint8_t *m, const uint8_t *r)
{
	poly noise[MOST_NOISE], *y = noise, *e = noise + K, sum;

	expand_noise(kernel, noise, SV_COUNT(noise), r);
	for (size_t i = 0; i < K; i++)
		kernel->ntt(&y[i]);
	kernel->decode(&sum, m, 1);
	add(&e[K], &sum);
	for (size_t i = 0; i <= K; i++) {
		kernel->dot(&sum, rows + K * i, y);
		kernel->inverse_ntt(&sum);
		add(&sum, &e[i]);
		kernel->encode(ciphertext + i * U_BYTES, &sum, i < K ? U_BITS : V_BITS);
	}
}

static SV_OWN_FRAME bool encaps(const struct sv_mlkem_kernel *kernel, uint8_t *ciphertext,
                                uint8_t *shared, const uint8_t *public_key, const uint8_t *m)
{
	uint8_t h[HASH_BYTES], key_r[2 * HASH_BYTES];
	struct sv_keccak_job hash_key = job_h(h, public_key);
	poly rows[(K + 1) * K];

	if (!decode_public_key(kernel, rows + K * K, public_key)) {
		__builtin_memset(ciphertext, 0, SV_MLKEM_CIPHERTEXT_BYTES);
		__builtin_memset(shared, 0, SV_MLKEM_SHARED_BYTES);
		return false;
	}
	expand_matrix(kernel, rows, public_key + PUBLIC_RHO, true, &hash_key);
	hash_g(kernel, key_r, m, h, sizeof h);
	encrypt(kernel, ciphertext, rows, m, key_r + HASH_BYTES);
	__builtin_memcpy(shared, key_r, SV_MLKEM_SHARED_BYTES);
	return true;
}

static SV_OWN_FRAME void decrypt(const struct sv_mlkem_kernel *kernel, uint8_t *m,
                                 const uint8_t *ciphertext, const uint8_t *secret_key)
{
	poly s[K], u[K], v, w;

	decode_vector(kernel, s, secret_key, MLKEM_Q_BITS);
	decode_vector(kernel, u, ciphertext, U_BITS);
	kernel->decode(&v, ciphertext + CIPHERTEXT_V, V_BITS);
	for (size_t i = 0; i < K; i++)
		kernel->ntt(&u[i]);
	kernel->dot(&w, s, u);
	kernel->inverse_ntt(&w);
	for (size_t i = 0; i < MLKEM_N; i++)
		w.at[i] = (int16_t)(v.at[i] - w.at[i]);
	kernel->encode(m, &w, 1);
	sv_mark_secret(m, HASH_BYTES);
}

/* All ones if two ciphertexts differ, else zero. */
static uint32_t differ(const uint8_t *a, const uint8_t *b)
{
	uint8_t difference = 0;

	for (size_t i = 0; i < SV_MLKEM_CIPHERTEXT_BYTES; i++)
		difference |= a[i] ^ b[i];
	return -(-(difference ^ sv_opaque_zero()) >> 31) ^ sv_opaque_zero();
}

static SV_OWN_FRAME void decaps(const struct sv_mlkem_kernel *kernel, uint8_t *shared,
                                const uint8_t *ciphertext, const uint8_t *secret_key)
{
	const uint8_t *public_key = secret_key + SECRET_PUBLIC_KEY;
	uint8_t m[HASH_BYTES], key_r[2 * HASH_BYTES], rejected[SV_MLKEM_SHARED_BYTES];
	uint8_t z_c[HASH_BYTES + SV_MLKEM_CIPHERTEXT_BYTES], *again = z_c;
	struct sv_keccak_job hash_j = { SV_SHAKE256, rejected, sizeof rejected, z_c, sizeof z_c };
	poly rows[(K + 1) * K];

	__builtin_memcpy(z_c, secret_key + SECRET_Z, HASH_BYTES);
	__builtin_memcpy(z_c + HASH_BYTES, ciphertext, SV_MLKEM_CIPHERTEXT_BYTES);
	expand_matrix(kernel, rows, public_key + PUBLIC_RHO, true, &hash_j);
	decode_vector(kernel, rows + K * K, public_key, MLKEM_Q_BITS);

	decrypt(kernel, m, ciphertext, secret_key);
	hash_g(kernel, key_r, m, secret_key + SECRET_H, HASH_BYTES);
	encrypt(kernel, again, rows, m, key_r + HASH_BYTES);

	uint32_t reject = differ(ciphertext, again);

	sv_mark_secret(&reject, sizeof reject);
	for (size_t i = 0; i < SV_MLKEM_SHARED_BYTES; i++)
		shared[i] = (uint8_t)(key_r[i] ^ ((key_r[i] ^ rejected[i]) & reject));
}

void sv_mlkem_keygen_with(const struct sv_mlkem_kernel *kernel, uint8_t *public_key,
                          uint8_t *secret_key, const uint8_t *seed)
{
	keygen(kernel, public_key, secret_key, seed);
	sv_wipe_stack(STACK_BYTES);
}

bool sv_mlkem_encaps_with(const struct sv_mlkem_kernel *kernel, uint8_t *ciphertext,
                          uint8_t *shared, const uint8_t *public_key, const uint8_t *coins)
{
	bool valid = encaps(kernel, ciphertext, shared, public_key, coins);

	sv_wipe_stack(STACK_BYTES);
	return valid;
}

void sv_mlkem_decaps_with(const struct sv_mlkem_kernel *kernel, uint8_t *shared,
                          const uint8_t *ciphertext, const uint8_t *secret_key)
{
	decaps(kernel, shared, ciphertext, secret_key);
	sv_wipe_stack(STACK_BYTES);
}

void sv_mlkem_keygen(uint8_t public_key[static SV_MLKEM_PUBLIC_BYTES],
                     uint8_t secret_key[static SV_MLKEM_SECRET_BYTES],
                     const uint8_t seed[static SV_MLKEM_SEED_BYTES])
{
	sv_mlkem_keygen_with(selected(), public_key, secret_key, seed);
}

bool sv_mlkem_encaps(uint8_t ciphertext[static SV_MLKEM_CIPHERTEXT_BYTES],
                     uint8_t shared[static SV_MLKEM_SHARED_BYTES],
                     const uint8_t public_key[static SV_MLKEM_PUBLIC_BYTES],
                     const uint8_t coins[static SV_MLKEM_COINS_BYTES])
{
	return sv_mlkem_encaps_with(selected(), ciphertext, shared, public_key, coins);
}

void sv_mlkem_decaps(uint8_t shared[static SV_MLKEM_SHARED_BYTES],
                     const uint8_t ciphertext[static SV_MLKEM_CIPHERTEXT_BYTES],
                     const uint8_t secret_key[static SV_MLKEM_SECRET_BYTES])
{
	sv_mlkem_decaps_with(selected(), shared, ciphertext, secret_key);
}

bool sv_mlkem_public_key_valid(const uint8_t public_key[static SV_MLKEM_PUBLIC_BYTES])
{
	poly t[K];

	return decode_public_key(selected(), t, public_key);
}

bool sv_mlkem_secret_key_valid(const uint8_t secret_key[static SV_MLKEM_SECRET_BYTES])
{
	uint8_t h[HASH_BYTES], difference = 0;

	sv_keccak_run(job_h(h, secret_key + SECRET_PUBLIC_KEY), selected()->keccak);
	for (size_t i = 0; i < HASH_BYTES; i++)
		difference |= h[i] ^ secret_key[SECRET_H + i];
	return !difference;
}
