#include <openssl/evp.h>

#include "base/prng.h"
#include "crypto/keccak/sponge.h"
#include "crypto/kernel.h"
#include "support/check.h"
#include "support/kernels.h"

enum {
	LONGEST = 520
};

static void assert_done(const struct sv_keccak_job *job)
{
	const EVP_MD *digests[] = { EVP_sha3_256(), EVP_sha3_512(), EVP_shake128(),
		                    EVP_shake256() };
	EVP_MD_CTX *context = EVP_MD_CTX_new();
	uint8_t want[LONGEST];

	assert_true(EVP_DigestInit(context, digests[job->function]));
	assert_true(EVP_DigestUpdate(context, job->in, job->in_len));
	assert_true(job->function >= SV_SHAKE128 ? EVP_DigestFinalXOF(context, want, job->out_len)
	                                         : EVP_DigestFinal(context, want, NULL));
	assert_memory_equal(job->out, want, job->out_len);
	EVP_MD_CTX_free(context);
}

static void every_length_matches_openssl(void **state)
{
	struct sv_prng prng = { 6 };

	(void)state;
	for (size_t len = 0; len < LONGEST; len++) {
		size_t out_len = LONGEST - len;
		uint8_t *in = fenced(0, len), *out = fenced(1, out_len), digest[SV_SHA3_512_BYTES];

		sv_prng_fill(&prng, in, len);
		sv_sha3_256(digest, in, len);
		assert_done(&(struct sv_keccak_job){ SV_SHA3_256, digest, 32, in, len });
		sv_sha3_512(digest, in, len);
		assert_done(&(struct sv_keccak_job){ SV_SHA3_512, digest, 64, in, len });
		sv_shake128(out, out_len, in, len);
		assert_done(&(struct sv_keccak_job){ SV_SHAKE128, out, out_len, in, len });
		sv_shake256(out, out_len, in, len);
		assert_done(&(struct sv_keccak_job){ SV_SHAKE256, out, out_len, in, len });
	}
}

static void permute_four_in_turn(uint64_t *states)
{
	for (size_t way = 0; way < 4; way++) {
		uint64_t one[SV_KECCAK_LANES];

		for (size_t i = 0; i < SV_KECCAK_LANES; i++)
			one[i] = states[4 * i + way];
		sv_keccak_portable(one);
		for (size_t i = 0; i < SV_KECCAK_LANES; i++)
			states[4 * i + way] = one[i];
	}
}

static void check_batches(sv_keccak_permutation *permute_four)
{
	static uint8_t in[LONGEST + 11], out[11][LONGEST];
	struct sv_prng prng = { 7 };

	for (size_t trial = 0; trial < 60; trial++) {
		struct sv_keccak_job jobs[11];
		size_t count = trial % (SV_COUNT(jobs) + 1);

		sv_prng_fill(&prng, in, sizeof in);
		for (size_t i = 0; i < count; i++) {
			enum sv_keccak_function function = in[i] % 4;
			size_t out_len =
				function >= SV_SHAKE128 ? 1U + 2U * in[20 + i] : 32U << function;

			jobs[i] = (struct sv_keccak_job){ function, out[i], out_len, in + i,
				                          (size_t)2 * in[40 + i] };
		}
		sv_keccak_run_four(jobs, count, permute_four);
		for (size_t i = 0; i < count; i++)
			assert_done(&jobs[i]);
	}
}

static void mixed_batches_match_openssl(void **state)
{
	(void)state;
	check_batches(permute_four_in_turn);
#if defined(__x86_64__)
	if (sv_cpu_features() & SV_CPU_AVX2)
		check_batches(sv_keccak_four_avx2);
	if (sv_cpu_features() & SV_CPU_AVX512)
		check_batches(sv_keccak_four_avx512);
#endif
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_length_matches_openssl),
		cmocka_unit_test(mixed_batches_match_openssl),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
