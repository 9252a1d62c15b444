#include "check.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/bytes.h"
#include "base/prng.h"
#include "crypto/suite.h"
#include "task.h"

enum {
	TRIALS = 36,
	LONG_LEN = 4400, /* a counter's last byte goes all the way round */
	TRACED_LEN = 168,
};

static void fill_secrets(struct job *job, struct sv_prng *prng)
{
	sv_prng_fill(prng, job->secret, sizeof job->secret);
	sv_prng_fill(prng, job->memory, sizeof job->memory);
}

/* Half of the counters soon carry, through 1 to 16 bytes. */
static void choose_start(struct job *job, struct sv_prng *prng, unsigned trial)
{
	sv_prng_fill(prng, job->start, sizeof job->start);
	if (trial % 2) {
		size_t full = trial / 2 % sizeof job->start + 1;

		memset(job->start + sizeof job->start - full, 0xff, full);
		job->start[sizeof job->start - 1] -= (uint8_t)sv_prng_below(prng, 3);
	}
}

/* The references are too slow to emulate at length, and have no batches to fill. */
static size_t choose_len(const struct job *job, struct sv_prng *prng, unsigned trial)
{
	static const size_t edges[] = { 0, 1, 15, 16, 17, 48 };

	if (trial < SV_COUNT(edges))
		return edges[trial];
	if (!strcmp(job->kernel, "reference"))
		return sv_prng_below(prng, 72);
	return trial == TRIALS - 1 ? LONG_LEN : sv_prng_below(prng, 300);
}

static uint32_t whole_units(const struct job *job, size_t len)
{
	return job->unit ? (uint32_t)len / job->unit * job->unit : 0;
}

static void make_job(struct job *job, struct sv_prng *prng, unsigned trial)
{
	fill_secrets(job, prng);
	choose_start(job, prng, trial);
	job->variant = trial % job->variants;
	job->len = whole_units(job, choose_len(job, prng, trial));
	job->in_at = (uint32_t)sv_prng_below(prng, 4);
	job->out_at =
		sv_prng_below(prng, 3) ? JOB_SLOT + (uint32_t)sv_prng_below(prng, 4) : job->in_at;
}

/* The example's frame goes to the suite that calls and files use. */
static bool host_opens(struct job *sealed, const struct job *plain)
{
	struct sv_suite_key key;
	uint8_t *frame = sealed->memory + sealed->in_at;
	size_t len;

	sv_suite_key_init(&key, sv_suite_with_id(SV_SUITE_AES_128_CTR), plain->secret);
	return sv_suite_open(&key, sv_load_be64(plain->start), plain->start + 8, 8, frame,
	                     plain->len + SV_SUITE_TAG, &len) &&
	       len == plain->len && !memcmp(frame, plain->memory + plain->in_at, len);
}

/* The whole job is compared, so a stray write shows too. */
static bool agrees(struct machine *machine, struct job *job)
{
	struct job on_host = *job;

	task_do(machine, job);
	if (!strcmp(job->operation, "example"))
		return host_opens(job, &on_host);
	if (!job_select_default(&on_host))
		return false;
	job_set_up(&on_host);
	job_run(&on_host);
	return !memcmp(job, &on_host, sizeof on_host);
}

/* Whether other keys and data take the same instructions to the same addresses. A task with no
 * length takes millions of them, and so gets few trials, here and below. */
static bool hides_secrets(struct machine *machine, struct job *job, struct sv_prng *prng)
{
	job->len = whole_units(job, TRACED_LEN + 1);
	job->in_at = 0;
	job->out_at = JOB_SLOT;
	for (job->variant = job->unit ? 0 : job->variants - 1; job->variant < job->variants;
	     job->variant++) {
		memset(job->secret, 0, sizeof job->secret);
		memset(job->memory, 0, sizeof job->memory);

		struct cost zeros = task_do(machine, job);

		for (unsigned trial = 0; trial < (job->unit ? 3U : 1U); trial++) {
			fill_secrets(job, prng);

			struct cost other = task_do(machine, job);

			if (other.set_up.trace != zeros.set_up.trace ||
			    other.run.trace != zeros.run.trace)
				return false;
		}
	}
	return true;
}

static bool check_task(struct machine *machine, struct job *job, struct sv_prng *prng)
{
	for (unsigned trial = 0; trial < (job->unit ? TRIALS : job->variants); trial++) {
		make_job(job, prng, trial);
		if (!agrees(machine, job)) {
			printf("FAILED: %s on %s differs from the host at %" PRIu32
			       " bytes, variant %" PRIu32 "\n",
			       job->operation, job->kernel, job->len, job->variant);
			return false;
		}
	}
	if (job->has_public_result)
		return true;
	/* The kernels that do leak prove that the trace can see it. */
	if (hides_secrets(machine, job, prng) != (bool)job->constant_time) {
		printf("FAILED: %s on %s %s\n", job->operation, job->kernel,
		       job->constant_time ? "lets a secret steer a branch or an index"
		                          : "is marked as leaking, but the trace shows no leak");
		return false;
	}
	return true;
}

bool check_tasks(struct machine *machine, uint64_t seed)
{
	static struct job job;
	struct sv_prng prng = { seed };
	unsigned count = 0, passed = 0;

	for (; task_select(machine, &job, count); count++)
		passed += check_task(machine, &job, &prng);
	printf("%u of %u tasks agree with the host and keep their word on constant time\n", passed,
	       count);
	return count && passed == count;
}

bool check_model(struct machine *machine)
{
	uint64_t expected = elf_image_address(machine_image(machine), "known_cycles_total");
	struct meter meter;

	machine_call(machine, "known_cycles", 0, 0, &meter);
	if (meter.cycles != expected)
		printf("FAILED: the model counts %" PRIu64 " cycles for %" PRIu64 "\n",
		       meter.cycles, expected);
	return meter.cycles == expected;
}
