#include "frame/delay_control.h"

#include <math.h>
#include <stdlib.h>

#include "dsp/drift_resampler.h"

#define DEVICE_STALL (100 * SV_MS)
#define PULL_PER_SECOND 0.3
#define PULL_MAX 0.001
#define GAPS_DO_FROM 0.15 /* of the patience */

/* Speech is spliced only when no pause has come for this long, longer if the error is small, and
 * less if it is large. */
#define PATIENCE_TO_SHORTEN 0.6 /* seconds */
#define SMALL_ERROR_MS 100
#define LARGE_ERROR_MS 250
#define PATIENCE_TO_LENGTHEN 10 /* milliseconds of error times seconds */
#define SPLICE_ERROR_MIN_MS 8

/* On a link that needs a long wait, haste would garble much of the call. */
#define PATIENCE_PER_WAIT 70

#define BACKLOG_MIN (100 * SV_MS) /* is spliced at every frame, to about twice the pace */

/* Ratios of power. */
#define INAUDIBLE 1e-7F /* to full scale */
#define FAINT 0.003F    /* to the speech */
#define NOISE_MAX 0.05F /* to the speech */

enum {
	/* Speech is spliced by at most this much a frame, on average. */
	SPLICE_RATE = SV_FRAME_SAMPLES / 4,
	BACKLOG_SPLICE_MIN = 300,
	PAUSE_CUT_MAX = SV_FRAME_SAMPLES - 120,

	/* Quiet frames that are left alone: a pause between phrases, or a gap between words. */
	PAUSE_FRAMES = 8,
	GAP_FRAMES = 5,
	ALLOWANCE_MAX = 2 * SV_PERIOD_MAX,
};

void sv_delay_control_init(struct sv_delay_control *control)
{
	*control = (struct sv_delay_control){ 0 };
	sv_drift_init(&control->drift);
}

sv_time sv_delay_control_deadline(struct sv_delay_control *control, sv_time now)
{
	sv_time played = sv_samples_to_time(control->played), least = now - played;

	for (size_t i = 0; i < SV_MIN(control->calls, SV_DELAY_CONTROL_CALLS); i++)
		least = SV_MIN(least, control->call_offsets[i]);
	if (now - played - least > DEVICE_STALL) {
		control->calls = 0;
		least = now - played;
	}
	control->call_offsets[control->calls++ % SV_DELAY_CONTROL_CALLS] = now - played;
	return played + least;
}

/* An error in the delay that is left to resampling. */
static sv_time slack(sv_time wait)
{
	return SV_MS + wait / 16;
}

double sv_delay_control_haste(const struct sv_delay_control *control, sv_time excess, sv_time wait)
{
	double pull = SV_CLAMP(sv_seconds(excess) * PULL_PER_SECOND, -PULL_MAX, PULL_MAX);
	double room = 4 + sv_milliseconds(wait);

	/* The shorter the wait, the less room there is to be wrong, and above all to fall behind.
	 */
	pull *= excess < 0 ? SV_MIN(500 / (room * room), 1 + 50 / room)
	                   : SV_MIN(80 / (room * room), 1);
	return SV_CLAMP(control->drift.gain + pull, -SV_DRIFT_MAX, SV_DRIFT_MAX);
}

size_t sv_delay_control_shortfall(sv_time excess, sv_time wait)
{
	return -excess > slack(wait) ? (size_t)sv_time_to_samples(-excess) : 0;
}

static void listen_for_pause(struct sv_delay_control *control, const float *frame)
{
	float level = 1e-10F;

	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		level += frame[i] * frame[i];
	level /= SV_FRAME_SAMPLES;
	control->speech_level = SV_MAX(level, control->speech_level * 0.99F);
	control->noise_level = SV_MIN(level, SV_MAX(control->noise_level, 1e-8F) * 1.05F);

	bool is_faint = level < INAUDIBLE || level < control->speech_level * FAINT;
	bool is_noise =
		level < 3 * control->noise_level && level < control->speech_level * NOISE_MAX;

	control->quiet_frames = is_faint || is_noise ? control->quiet_frames + 1 : 0;
}

/* Of whole pitch periods, up to `most` samples either way. */
static struct sv_splice find_periods(const float *frame, int most)
{
	return most > 0 ? sv_splice_find(frame, SV_PERIOD_MIN, most)
	                : sv_splice_find(frame, most, -SV_PERIOD_MIN);
}

static int splice_speech(struct sv_delay_control *control, const float *frame, int most)
{
	/* Too long a delay does no harm, so lengthening may overshoot to reach a whole period. */
	struct sv_splice splice = find_periods(frame, most > 0 ? most : -SV_PERIOD_MAX);
	bool is_urgent = abs(most) == SV_PERIOD_MAX && control->allowance == ALLOWANCE_MAX;

	/* The longer it has had to wait for a good seam, the worse a seam will do. */
	float good_enough = 1.1F - 0.4F * (float)control->allowance / ALLOWANCE_MAX;

	control->allowance = SV_MIN(control->allowance + SPLICE_RATE, ALLOWANCE_MAX);
	if (splice.likeness < good_enough && !is_urgent)
		return 0;
	control->allowance -= abs(splice.offset);
	return splice.offset;
}

/* In seconds. */
static double patience(sv_time excess, sv_time wait)
{
	double error_ms = fabs(sv_milliseconds(excess));

	if (excess < 0)
		return PATIENCE_TO_LENGTHEN / error_ms;
	return (PATIENCE_TO_SHORTEN * SV_MIN(LARGE_ERROR_MS / error_ms, 1) +
	        PATIENCE_PER_WAIT * sv_seconds(wait)) *
	       SV_MAX(SMALL_ERROR_MS / error_ms, 1);
}

int sv_delay_control_splice(struct sv_delay_control *control, const float *frame, bool is_concealed,
                            sv_time excess, sv_time wait)
{
	double error_ms = fabs(sv_milliseconds(excess));
	int most = (int)SV_CLAMP(sv_time_to_samples(excess), -SV_PERIOD_MAX, SV_PERIOD_MAX);

	if (!is_concealed)
		listen_for_pause(control, frame);

	if (llabs(excess) < slack(wait)) {
		control->impatience = 0;
		control->allowance = 0;
		return 0;
	}
	if (is_concealed)
		return most == -SV_PERIOD_MAX ? find_periods(frame, most).offset : 0;
	if (control->quiet_frames >=
	    (control->impatience < GAPS_DO_FROM ? PAUSE_FRAMES : GAP_FRAMES))
		return most > 0 ? (int)SV_MIN(sv_time_to_samples(excess), PAUSE_CUT_MAX) : most;
	control->impatience += sv_seconds(SV_FRAME_NS) / patience(excess, wait);
	if (control->impatience < 1 || error_ms < SPLICE_ERROR_MIN_MS)
		return 0;
	if (excess > BACKLOG_MIN)
		return sv_splice_find(frame, BACKLOG_SPLICE_MIN, SV_PERIOD_MAX).offset;
	return splice_speech(control, frame, most);
}
