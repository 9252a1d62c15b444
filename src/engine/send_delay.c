#include "engine/send_delay.h"

#include "base/prng.h"

#define STEP (250 * SV_US)
#define MARGIN_MAX (SV_FRAME_NS / 2)

enum {
	TRIAL_FRAMES = 4,
	TRIAL_PITCH_SAMPLES = 331,
	STRAIN_PER_OVERRUN = 50,
	STRAIN_MAX = 3 * STRAIN_PER_OVERRUN,
};

static sv_time margin_for(sv_time work)
{
	return SV_MIN((work / STEP + 1) * STEP, MARGIN_MAX);
}

struct sv_send_delay sv_send_delay_calibrate(struct sv_packer *scratch)
{
	float buzz[SV_FRAME_SAMPLES];
	uint8_t payload[SV_PAYLOAD_MAX];
	struct sv_prng prng = { 1 };
	sv_time least = SV_NEVER;

	for (int frame = 0, phase = 0; frame < TRIAL_FRAMES; frame++) {
		for (size_t i = 0; i < SV_FRAME_SAMPLES; i++, phase++)
			buzz[i] =
				0.4f * (float)(phase % TRIAL_PITCH_SAMPLES) / TRIAL_PITCH_SAMPLES +
				0.05f * (float)sv_prng_unit(&prng) - 0.225f;
		sv_time start = sv_thread_work();
		if (sv_packer_put(scratch, buzz, payload))
			sv_packer_skip(scratch);
		sv_time work = sv_thread_work() - start;
		least = SV_MIN(least, work);
	}
	/* In a call the caches are cold, and an encoder may try a hard frame several times. */
	return (struct sv_send_delay){ .margin = margin_for(least * 5 / 2) };
}

void sv_send_delay_observe(struct sv_send_delay *pace, sv_time work)
{
	if (work <= pace->margin) {
		pace->strain -= pace->strain > 0;
		return;
	}
	pace->strain += STRAIN_PER_OVERRUN;
	if (pace->strain > STRAIN_MAX)
		*pace = (struct sv_send_delay){ .margin = margin_for(
							SV_MIN(work, 2 * pace->margin)) };
}
