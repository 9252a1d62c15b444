/* The scheme, in the specification's letters. Ternary coefficients are 0, 1 and 2 until lift()
 * takes them to 0, 1 and -1. Loops run over the padding too, so that they vectorise. */
#include "crypto/ntru/ntru.h"

#include "base/bytes.h"
#include "crypto/ntru/kernels.h"
#include "crypto/ntru/pack.h"
#include "crypto/secret.h"

enum {
	EACH_SIGN = 127, /* coefficients +1, and as many -1, in g and m */
	REJECTION_KEY_BYTES = 32,

	SECRET_F = 0,
	SECRET_F_INVERSE = SECRET_F + NTRU_PACKED_3_BYTES,
	SECRET_H_INVERSE = SECRET_F_INVERSE + NTRU_PACKED_3_BYTES,
	SECRET_REJECTION_KEY = SECRET_H_INVERSE + NTRU_PACKED_Q_BYTES,

	STACK_BYTES = 32 * 1024,
};

const struct sv_kernel *const sv_ntru_kernels[] = {
#if defined(__x86_64__)
	&sv_ntru_avx2.kernel,
#endif
	&sv_ntru_portable.kernel,
	&sv_ntru_reference.kernel,
	NULL,
};

static const struct sv_ntru_kernel *selected(void)
{
	return (const struct sv_ntru_kernel *)sv_kernel_select(sv_ntru_kernels);
}

static void lift(struct sv_ntru_poly *a)
{
	for (size_t i = 0; i < SV_NTRU_PADDED; i++)
		a->at[i] |= (uint16_t)(0 - (a->at[i] >> 1));
}

static void add_multiple(struct sv_ntru_poly *restrict sum, int factor,
                         const struct sv_ntru_poly *restrict a)
{
	for (size_t i = 0; i < SV_NTRU_PADDED; i++)
		sum->at[i] = (uint16_t)(sum->at[i] + factor * a->at[i]);
}

static void scale(struct sv_ntru_poly *a, int factor)
{
	for (size_t i = 0; i < SV_NTRU_PADDED; i++)
		a->at[i] = (uint16_t)(factor * a->at[i]);
}

/* Mod Phi and a power of two. */
static void reduce(struct sv_ntru_poly *a, unsigned modulus)
{
	uint16_t top = a->at[NTRU_DEGREE];

	for (size_t i = 0; i < SV_NTRU_PADDED; i++)
		a->at[i] = (uint16_t)(a->at[i] - top) & (uint16_t)(modulus - 1);
	sv_ntru_clear_from(a, NTRU_DEGREE);
}

/* A small number that is, mod 3, the coefficient's representative in [-q/2, q/2): -q is 1 mod 3. */
static uint16_t centred(uint16_t coefficient)
{
	return (uint16_t)(coefficient + (coefficient >> (NTRU_Q_BITS - 1)));
}

/* From mod q to mod (3, Phi). */
static void reduce_mod_3(struct sv_ntru_poly *a)
{
	uint16_t minus_top = (uint16_t)(2 * centred(a->at[NTRU_DEGREE]));

	for (size_t i = 0; i < SV_NTRU_PADDED; i++)
		a->at[i] = sv_ntru_mod_3((uint16_t)(centred(a->at[i]) + minus_top));
	sv_ntru_clear_from(a, NTRU_DEGREE);
}

/* Public keys and ciphertexts leave out the last coefficient, since all of them add up to zero. */
static void unpack_sum_zero(struct sv_ntru_poly *a, const uint8_t bytes[static NTRU_PACKED_Q_BYTES])
{
	uint16_t sum = 0;

	sv_ntru_unpack_q(a, bytes);
	for (size_t i = 0; i < SV_NTRU_PADDED; i++)
		sum += a->at[i];
	a->at[NTRU_DEGREE] = (uint16_t)-sum;
}

/* Draws any ternary polynomial, and one with EACH_SIGN coefficients of each sign. The second is
 * shuffled by sorting on 30 random bits apiece. */
static void sample(const struct sv_ntru_kernel *kernel, struct sv_ntru_poly *restrict any,
                   struct sv_ntru_poly *restrict balanced,
                   const uint8_t coins[static restrict SV_NTRU_ENCAPS_COINS])
{
	int32_t words[SV_NTRU_PADDED] = { 0 };

	for (size_t i = 0; i < SV_NTRU_PADDED; i++)
		any->at[i] = sv_ntru_mod_3(coins[i]);
	sv_ntru_clear_from(any, NTRU_DEGREE);

	for (size_t i = 0; i < NTRU_DEGREE; i += 4) {
		const uint8_t *bytes = coins + NTRU_DEGREE + i / 4 * 15;
		uint64_t low = sv_load_le64(bytes), high = sv_load_le64(bytes + 7) >> 4;

		words[i] = (int32_t)(low << 2);
		words[i + 1] = (int32_t)(low >> 30 << 2);
		words[i + 2] = (int32_t)(high << 2);
		words[i + 3] = (int32_t)(high >> 30 << 2);
	}
	for (size_t i = 0; i < EACH_SIGN; i++) {
		words[i] |= 1;
		words[EACH_SIGN + i] |= 2;
	}
	kernel->sort(words);
	for (size_t i = 0; i < SV_NTRU_PADDED; i++)
		balanced->at[i] = words[i] & 3;
}

/* Mod (q, Phi), by Newton's steps. With e = 1 - a v, v (1 + e) has twice as many right bits as v,
 * and v (1 + e + e^2) three times as many. */
static void invert_mod_q(const struct sv_ntru_kernel *kernel, struct sv_ntru_poly *v,
                         const struct sv_ntru_poly *a)
{
	struct sv_ntru_poly e, square;

	*v = *a;
	reduce(v, 2);
	kernel->invert_mod_2(v);
	for (unsigned bits = 1; bits < NTRU_Q_BITS; bits *= bits == 1 ? 3 : 2) {
		kernel->multiply(&e, a, v);
		scale(&e, -1);
		e.at[0] += 1;
		if (bits == 1) {
			kernel->multiply(&square, &e, &e);
			add_multiple(&e, 1, &square);
		}
		e.at[0] += 1;
		kernel->multiply(v, v, &e);
	}
}

static SV_OWN_FRAME void keygen(const struct sv_ntru_kernel *kernel, uint8_t *public_key,
                                uint8_t *secret_key, const uint8_t *coins)
{
	struct sv_ntru_poly f, g, v, work;

	sample(kernel, &f, &g, coins);
	sv_ntru_pack_3(secret_key + SECRET_F, &f);
	work = f;
	kernel->invert_mod_3(&work);
	sv_ntru_pack_3(secret_key + SECRET_F_INVERSE, &work);

	lift(&f);
	lift(&g);
	scale(&g, 3);
	kernel->multiply(&work, &g, &f);
	invert_mod_q(kernel, &v, &work);

	kernel->multiply(&work, &v, &g);
	kernel->multiply(&work, &work, &g);
	sv_ntru_pack_q(public_key, &work);

	kernel->multiply(&work, &v, &f);
	kernel->multiply(&work, &work, &f);
	reduce(&work, NTRU_Q);
	sv_ntru_pack_q(secret_key + SECRET_H_INVERSE, &work);
	__builtin_memcpy(secret_key + SECRET_REJECTION_KEY, coins + SV_NTRU_ENCAPS_COINS,
	                 REJECTION_KEY_BYTES);
}

static void hash(const struct sv_ntru_kernel *kernel, uint8_t *digest, const uint8_t *in,
                 size_t len)
{
	sv_keccak_run((struct sv_keccak_job){ SV_SHA3_256, digest, SV_SHA3_256_BYTES, in, len },
	              kernel->keccak);
}

static void hash_message(const struct sv_ntru_kernel *kernel, uint8_t *shared,
                         const struct sv_ntru_poly *r, const struct sv_ntru_poly *m)
{
	uint8_t packed[2 * NTRU_PACKED_3_BYTES];

	sv_ntru_pack_3(packed, r);
	sv_ntru_pack_3(packed + NTRU_PACKED_3_BYTES, m);
	hash(kernel, shared, packed, sizeof packed);
}

static SV_OWN_FRAME void encaps(const struct sv_ntru_kernel *kernel, uint8_t *ciphertext,
                                uint8_t *shared, const uint8_t *public_key, const uint8_t *coins)
{
	struct sv_ntru_poly r, m, c;

	sample(kernel, &r, &m, coins);
	hash_message(kernel, shared, &r, &m);
	lift(&r);
	lift(&m);
	unpack_sum_zero(&c, public_key);
	kernel->multiply(&c, &r, &c);
	add_multiple(&c, 1, &m);
	sv_ntru_pack_q(ciphertext, &c);
}

static void decrypt(const struct sv_ntru_kernel *kernel, struct sv_ntru_poly *r,
                    struct sv_ntru_poly *m, const uint8_t *ciphertext, const uint8_t *secret_key)
{
	struct sv_ntru_poly key;

	unpack_sum_zero(r, ciphertext);
	sv_ntru_unpack_3(&key, secret_key + SECRET_F);
	lift(&key);
	kernel->multiply(m, r, &key);
	reduce_mod_3(m);

	/* Sums of 677 terms -1, 0 or 1 stay within q/2, so the product mod q serves mod 3 too. */
	sv_ntru_unpack_3(&key, secret_key + SECRET_F_INVERSE);
	lift(&key);
	lift(m);
	kernel->multiply(m, m, &key);
	reduce_mod_3(m);

	key = *m;
	lift(&key);
	add_multiple(r, -1, &key);
	sv_ntru_unpack_q(&key, secret_key + SECRET_H_INVERSE);
	kernel->multiply(r, r, &key);
	reduce(r, NTRU_Q);
}

/* Zero if m has EACH_SIGN coefficients of each sign. */
static uint32_t imbalance(const struct sv_ntru_poly *m)
{
	uint16_t ones = 0, twos = 0;

	for (size_t i = 0; i < SV_NTRU_PADDED; i++) {
		ones += m->at[i] & 1;
		twos += m->at[i] >> 1;
	}
	return (uint32_t)((ones ^ EACH_SIGN) | (twos ^ EACH_SIGN));
}

/* Takes coefficients 0, 1 and q - 1 to 0, 1 and 2. Returns zero if there were no others. */
static uint32_t make_ternary(struct sv_ntru_poly *r)
{
	uint16_t strays = 0;

	for (size_t i = 0; i < SV_NTRU_PADDED; i++) {
		uint16_t plus_one = (r->at[i] + 1) & (NTRU_Q - 1);

		strays |= (uint16_t)(plus_one | (plus_one + 1)) >> 2;
		r->at[i] = (r->at[i] ^ r->at[i] >> (NTRU_Q_BITS - 1)) & 3;
	}
	return strays;
}

static SV_OWN_FRAME void decaps(const struct sv_ntru_kernel *kernel, uint8_t *shared,
                                const uint8_t *ciphertext, const uint8_t *secret_key)
{
	struct sv_ntru_poly r, m;
	uint8_t keyed[REJECTION_KEY_BYTES + SV_NTRU_CIPHERTEXT_BYTES];
	uint8_t accepted[SV_SHA3_256_BYTES], rejected[SV_SHA3_256_BYTES];
	uint32_t faults = ciphertext[SV_NTRU_CIPHERTEXT_BYTES - 1] >> 4;

	decrypt(kernel, &r, &m, ciphertext, secret_key);
	faults |= imbalance(&m) | make_ternary(&r);
	hash_message(kernel, accepted, &r, &m);

	__builtin_memcpy(keyed, secret_key + SECRET_REJECTION_KEY, REJECTION_KEY_BYTES);
	__builtin_memcpy(keyed + REJECTION_KEY_BYTES, ciphertext, SV_NTRU_CIPHERTEXT_BYTES);
	hash(kernel, rejected, keyed, sizeof keyed);

	uint32_t reject = -(-faults >> 31) ^ sv_opaque_zero();

	sv_mark_secret(&reject, sizeof reject);
	for (size_t i = 0; i < SV_NTRU_SHARED_BYTES; i++)
		shared[i] = (uint8_t)(accepted[i] ^ ((accepted[i] ^ rejected[i]) & reject));
}

void sv_ntru_keygen_from_coins(uint8_t public_key[static SV_NTRU_PUBLIC_BYTES],
                               uint8_t secret_key[static SV_NTRU_SECRET_BYTES],
                               const uint8_t coins[static SV_NTRU_KEYGEN_COINS])
{
	keygen(selected(), public_key, secret_key, coins);
	sv_wipe_stack(STACK_BYTES);
}

void sv_ntru_encaps_from_coins(uint8_t ciphertext[static SV_NTRU_CIPHERTEXT_BYTES],
                               uint8_t shared[static SV_NTRU_SHARED_BYTES],
                               const uint8_t public_key[static SV_NTRU_PUBLIC_BYTES],
                               const uint8_t coins[static SV_NTRU_ENCAPS_COINS])
{
	encaps(selected(), ciphertext, shared, public_key, coins);
	sv_wipe_stack(STACK_BYTES);
}

void sv_ntru_decaps(uint8_t shared[static SV_NTRU_SHARED_BYTES],
                    const uint8_t ciphertext[static SV_NTRU_CIPHERTEXT_BYTES],
                    const uint8_t secret_key[static SV_NTRU_SECRET_BYTES])
{
	decaps(selected(), shared, ciphertext, secret_key);
	sv_wipe_stack(STACK_BYTES);
}

void sv_ntru_multiply(struct sv_ntru_poly *product, const struct sv_ntru_poly *a,
                      const struct sv_ntru_poly *b)
{
	selected()->multiply(product, a, b);
}
