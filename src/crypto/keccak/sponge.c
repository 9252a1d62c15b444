#include "crypto/keccak/sponge.h"

#include "base/bytes.h"
#include "crypto/unroll.h"

enum {
	WAYS = 4,
	STACK_BYTES = 2048,
};

static const struct {
	uint8_t rate, suffix;
} functions[] = {
	[SV_SHA3_256] = { 136, 0x06 },
	[SV_SHA3_512] = { 72, 0x06 },
	[SV_SHAKE128] = { SV_SHAKE128_RATE, 0x1f },
	[SV_SHAKE256] = { 136, 0x1f },
};

/* What is left of a job. It is over when no output is. */
struct sponge {
	struct sv_keccak_job job;
	bool padded;
};

/* Precedes each permutation. The state's lanes are `stride` apart. */
SV_FLAT void absorb(struct sponge *sponge, uint64_t *state, size_t stride)
{
	struct sv_keccak_job *job = &sponge->job;
	size_t rate = functions[job->function].rate, len = SV_MIN(job->in_len, rate);
	const uint8_t *in = job->in;

	if (sponge->padded)
		return;
	for (size_t i = 0; i < len / 8; i++)
		state[stride * i] ^= sv_load_le64(in + 8 * i);
	if (len == rate) {
		job->in += len;
		job->in_len -= len;
		return;
	}
	uint64_t last = functions[job->function].suffix;

	for (size_t i = len; i % 8; i--)
		last = last << 8 | in[i - 1];
	state[stride * (len / 8)] ^= last;
	state[stride * (rate / 8 - 1)] ^= 1ULL << 63;
	sponge->padded = true;
}

/* Follows each permutation. */
SV_FLAT void squeeze(struct sponge *sponge, const uint64_t *state, size_t stride)
{
	struct sv_keccak_job *job = &sponge->job;
	size_t len = SV_MIN(job->out_len, functions[job->function].rate);
	uint8_t *out = job->out;

	if (!sponge->padded)
		return;
	for (size_t i = 0; i < len / 8; i++)
		sv_store_le64(out + 8 * i, state[stride * i]);
	for (size_t i = len - len % 8; i < len; i++)
		out[i] = (uint8_t)(state[stride * (i / 8)] >> 8 * (i % 8));
	job->out += len;
	job->out_len -= len;
}

SV_OWN_FRAME void sv_keccak_run(struct sv_keccak_job job, sv_keccak_permutation *permute)
{
	uint64_t state[SV_KECCAK_LANES] = { 0 };
	struct sponge sponge = { .job = job };

	while (sponge.job.out_len) {
		absorb(&sponge, state, 1);
		permute(state);
		squeeze(&sponge, state, 1);
	}
}

void sv_keccak_run_four(const struct sv_keccak_job *jobs, size_t count,
                        sv_keccak_permutation *permute_four)
{
	_Alignas(32) uint64_t states[WAYS * SV_KECCAK_LANES] = { 0 };
	struct sponge sponges[WAYS] = { 0 };

	for (size_t next = 0;;) {
		bool busy = false;

		for (size_t way = 0; way < WAYS; way++) {
			while (!sponges[way].job.out_len && next < count) {
				sponges[way] = (struct sponge){ .job = jobs[next++] };
				SV_UNROLLED
				for (size_t i = 0; i < SV_KECCAK_LANES; i++)
					states[WAYS * i + way] = 0;
			}
			if (sponges[way].job.out_len) {
				absorb(&sponges[way], states + way, WAYS);
				busy = true;
			}
		}
		if (!busy)
			return;
		permute_four(states);
		for (size_t way = 0; way < WAYS; way++)
			if (sponges[way].job.out_len)
				squeeze(&sponges[way], states + way, WAYS);
	}
}

static void run_and_wipe(struct sv_keccak_job job)
{
	sv_keccak_permutation *permute = sv_keccak_portable;

#if defined(__x86_64__)
	if (sv_cpu_features() & SV_CPU_AVX2)
		permute = sv_keccak_bmi;
#endif
	sv_keccak_run(job, permute);
	sv_wipe_stack(STACK_BYTES);
}

void sv_sha3_256(uint8_t digest[static SV_SHA3_256_BYTES], const void *message, size_t len)
{
	run_and_wipe(
		(struct sv_keccak_job){ SV_SHA3_256, digest, SV_SHA3_256_BYTES, message, len });
}

void sv_sha3_512(uint8_t digest[static SV_SHA3_512_BYTES], const void *message, size_t len)
{
	run_and_wipe(
		(struct sv_keccak_job){ SV_SHA3_512, digest, SV_SHA3_512_BYTES, message, len });
}

void sv_shake128(uint8_t *out, size_t out_len, const void *message, size_t len)
{
	run_and_wipe((struct sv_keccak_job){ SV_SHAKE128, out, out_len, message, len });
}

void sv_shake256(uint8_t *out, size_t out_len, const void *message, size_t len)
{
	run_and_wipe((struct sv_keccak_job){ SV_SHAKE256, out, out_len, message, len });
}
