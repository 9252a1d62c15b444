#include "engine/send_delay.h"

#include "base/prng.h"

#define STEP (250 * SV_US)

enum {
	TRIAL_FRAMES = 4,
	TRIAL_PITCH_SAMPLES = 331,
	STRAIN_PER_OVERRUN = 50,
	STRAIN_MAX = 3 * STRAIN_PER_OVERRUN,
};

static struct sv_send_delay delay_for(sv_time work, sv_time most)
{
	return (struct sv_send_delay){ .margin = SV_MIN((work / STEP + 1) * STEP, most),
		                       .most = most };
}

struct sv_send_delay sv_send_delay_calibrate(struct sv_encoder *scratch,
                                             const struct sv_voice_format *format)
{
	float buzz[SV_FRAME_SAMPLES];
	uint8_t encoded[SV_FRAME_BYTES_MAX];
	struct sv_prng prng = { 1 };
	sv_time least = SV_NEVER;

	for (int frame = 0, phase = 0; frame < TRIAL_FRAMES; frame++) {
		for (size_t i = 0; i < SV_FRAME_SAMPLES; i++, phase++)
			buzz[i] =
				0.4f * (float)(phase % TRIAL_PITCH_SAMPLES) / TRIAL_PITCH_SAMPLES +
				0.05f * (float)sv_prng_unit(&prng) - 0.225f;
		sv_time start = sv_thread_work();
		sv_encode(scratch, buzz, encoded);
		sv_time work = sv_thread_work() - start;
		least = SV_MIN(least, work);
	}
	/* In a call the caches are cold, and an encoder may try a hard frame several times. */
	return delay_for(least * 5 / 2, sv_voice_frame_time(format) / 2);
}

void sv_send_delay_observe(struct sv_send_delay *delay, sv_time work)
{
	if (work <= delay->margin) {
		delay->strain -= delay->strain > 0;
		return;
	}
	delay->strain += STRAIN_PER_OVERRUN;
	if (delay->strain > STRAIN_MAX)
		*delay = delay_for(SV_MIN(work, 2 * delay->margin), delay->most);
}
