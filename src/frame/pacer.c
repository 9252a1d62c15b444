#include "frame/pacer.h"

#include <math.h>
#include <stdlib.h>

#include "dsp/trim.h"

#define DEVICE_STALL (100 * SV_MS)
#define PULL_PER_SECOND 0.3
#define PULL_MAX 0.001

/* How long to hope for a pause, in milliseconds of error times seconds. */
#define PATIENCE_TO_SHORTEN 50
#define PATIENCE_TO_LENGTHEN 10
#define SPLICE_ERROR_MIN_MS 8

/* Ratios of power. */
#define INAUDIBLE 1e-7F /* to full scale */
#define FAINT 0.003F    /* to the speech */
#define NOISE_MAX 0.05F /* to the speech */

enum {
	/* Speech is spliced by at most this much a frame, on average. */
	SPLICE_RATE = SV_FRAME_SAMPLES / 4,
	PAUSE_FRAMES = 3,
	ALLOWANCE_MAX = 2 * SV_PERIOD_MAX,
};

void sv_pacer_init(struct sv_pacer *pacer)
{
	*pacer = (struct sv_pacer){ 0 };
	sv_drift_init(&pacer->drift);
}

sv_time sv_pacer_deadline(struct sv_pacer *pacer, sv_time now)
{
	sv_time played = sv_samples_to_time(pacer->played), least = now - played;

	for (size_t i = 0; i < SV_MIN(pacer->calls, SV_PACER_CALLS); i++)
		least = SV_MIN(least, pacer->call_offsets[i]);
	if (now - played - least > DEVICE_STALL) {
		pacer->calls = 0;
		least = now - played;
	}
	pacer->call_offsets[pacer->calls++ % SV_PACER_CALLS] = now - played;
	return played + least;
}

double sv_pacer_haste(const struct sv_pacer *pacer, sv_time excess, sv_time wait)
{
	double pull = SV_CLAMP(sv_seconds(excess) * PULL_PER_SECOND, -PULL_MAX, PULL_MAX);

	/* The shorter the wait, the less room there is to fall behind. */
	if (excess < 0)
		pull *= 1 + 50 / (4 + sv_milliseconds(wait));
	return SV_CLAMP(pacer->drift.gain + pull, -SV_TRIM_MAX, SV_TRIM_MAX);
}

/* An error in the delay that is left to resampling. */
static sv_time slack(sv_time wait)
{
	return SV_MS + wait / 16;
}

size_t sv_pacer_shortfall(sv_time excess, sv_time wait)
{
	return -excess > slack(wait) ? (size_t)sv_time_to_samples(-excess) : 0;
}

static void listen_for_pause(struct sv_pacer *pacer, const float *frame)
{
	float level = 1e-10F;

	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		level += frame[i] * frame[i];
	level /= SV_FRAME_SAMPLES;
	pacer->speech_level = SV_MAX(level, pacer->speech_level * 0.99F);
	pacer->noise_level = SV_MIN(level, SV_MAX(pacer->noise_level, 1e-8F) * 1.05F);

	bool is_faint = level < INAUDIBLE || level < pacer->speech_level * FAINT;
	bool is_noise = level < 3 * pacer->noise_level && level < pacer->speech_level * NOISE_MAX;

	pacer->quiet_frames = is_faint || is_noise ? pacer->quiet_frames + 1 : 0;
}

/* Of whole pitch periods, up to `most` samples either way. */
static struct sv_splice find_periods(const float *frame, int most)
{
	return most > 0 ? sv_splice_find(frame, SV_PERIOD_MIN, most)
	                : sv_splice_find(frame, most, -SV_PERIOD_MIN);
}

static int splice_speech(struct sv_pacer *pacer, const float *frame, int most)
{
	/* Too long a delay does no harm, so lengthening may overshoot to reach a whole period. */
	struct sv_splice splice = find_periods(frame, most > 0 ? most : -SV_PERIOD_MAX);
	bool is_urgent = abs(most) == SV_PERIOD_MAX && pacer->allowance == ALLOWANCE_MAX;

	/* The longer it has had to wait for a good seam, the worse a seam will do. */
	float good_enough = 1.1F - 0.4F * (float)pacer->allowance / ALLOWANCE_MAX;

	pacer->allowance = SV_MIN(pacer->allowance + SPLICE_RATE, ALLOWANCE_MAX);
	if (splice.likeness < good_enough && !is_urgent)
		return 0;
	pacer->allowance -= abs(splice.offset);
	return splice.offset;
}

int sv_pacer_splice(struct sv_pacer *pacer, const float *frame, bool is_concealed, sv_time excess,
                    sv_time wait)
{
	double error_ms = fabs(sv_milliseconds(excess));
	int most = (int)SV_CLAMP(sv_time_to_samples(excess), -SV_PERIOD_MAX, SV_PERIOD_MAX);

	if (!is_concealed)
		listen_for_pause(pacer, frame);

	if (llabs(excess) < slack(wait)) {
		pacer->impatience = 0;
		pacer->allowance = 0;
		return 0;
	}
	if (is_concealed)
		return most == -SV_PERIOD_MAX ? find_periods(frame, most).offset : 0;
	if (pacer->quiet_frames >= PAUSE_FRAMES)
		return most;
	pacer->impatience += error_ms * sv_seconds(SV_FRAME_NS) /
	                     (excess > 0 ? PATIENCE_TO_SHORTEN : PATIENCE_TO_LENGTHEN);
	if (pacer->impatience < 1 || error_ms < SPLICE_ERROR_MIN_MS)
		return 0;
	return splice_speech(pacer, frame, most);
}
