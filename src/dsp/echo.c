/* The parts are in echo/, and docs/architecture.md shows how they fit. */
#include "dsp/echo.h"

#include <math.h>
#include <stdlib.h>

#include "dsp/echo/alignment.h"
#include "dsp/echo/canceller.h"
#include "dsp/echo/finder.h"
#include "dsp/echo/suppressor.h"
#include "dsp/vector.h"

/* The filter starts this many samples before the strongest path, as far as the speaker's buffer
 * lets us know what will be played. */
#define LEAD_MIN 48
#define LEAD_MAX 360

/* The frames that fill the filters' memory. */
#define MEMORY_FRAMES (SV_PARTITIONS + SV_BLOCK / SV_HALF_FRAME)

#define SILENT 1e-9F /* mean square: one 16-bit step */
#define LOUD 1e-5F   /* enough that an echo would show */

/* Frames of loud playing with no sign of an echo, after which it is taken to have gone. */
#define PATIENCE 150

/* Shares of the microphone's energy that a filter may leave. */
#define OF_USE 0.7F
#define WORSE_THAN_NOTHING 1.2F

#define ROOM_GAIN 2 /* of all paths, over the strongest */
#define SHIFT_MIN 2 /* samples; the alignment follows less by itself */
#define LOUDER 6    /* such an echo is a new one, as when a headset is unplugged */

struct sv_echo {
	struct sv_reference reference;
	struct sv_alignment alignment;
	struct sv_block_tools tools;
	struct sv_finder finder;
	struct sv_canceller canceller;
	struct sv_suppressor suppressor;
	struct sv_decimator played_decimator, heard_decimator;
	bool is_found;
	double lag;   /* of the strongest path, as last seen while the filter matched it */
	float gain;   /* of that path */
	double delay; /* of the filter's first tap */
	unsigned silent_frames, unseen_frames;
	unsigned gap_frames; /* until the last gap has reached the microphone */
};

struct sv_echo *sv_echo_new(void)
{
	struct sv_echo *echo = calloc(1, sizeof *echo);

	if (!echo || !sv_reference_init(&echo->reference)) {
		free(echo);
		return NULL;
	}
	sv_block_tools_init(&echo->tools);
	sv_suppressor_init(&echo->suppressor);
	return echo;
}

void sv_echo_free(struct sv_echo *echo)
{
	if (!echo)
		return;
	sv_reference_free(&echo->reference);
	sv_wipe(echo, sizeof *echo);
	free(echo);
}

void sv_echo_played(struct sv_echo *echo, const float *samples, size_t count, sv_time heard_at)
{
	sv_reference_put(&echo->reference, samples, count, heard_at);
}

static float mean_square(const float samples[static SV_HALF_FRAME])
{
	float sum = 0;

	SV_SIMD_SUM(sum)
	for (size_t i = 0; i < SV_HALF_FRAME; i++)
		sum += samples[i] * samples[i];
	return 2 * sum / SV_FRAME_SAMPLES;
}

/* Passes on the frame that was played `age` frames before this one, unless it and all that the
 * filters remember are silent. */
static void feed(struct sv_echo *echo, size_t age)
{
	double step = 1 + echo->alignment.drift / SV_FRAME_SAMPLES;
	double back =
		(double)((age + 1) * SV_FRAME_SAMPLES - 1 - 2 * SV_HALF_DELAY) * step + echo->delay;
	float played[SV_HALF_FRAME];

	sv_reference_read(&echo->reference, echo->alignment.position - back, 2 * step, played);

	float power = mean_square(played);

	echo->silent_frames =
		power < SILENT ? SV_MIN(echo->silent_frames, 2 * MEMORY_FRAMES) + 1 : 0;
	echo->unseen_frames += power > LOUD;
	if (echo->silent_frames > 2 * MEMORY_FRAMES)
		return;
	sv_canceller_play(&echo->canceller, &echo->tools, played);
	sv_suppressor_play(&echo->suppressor, played);
}

static void feed_afresh(struct sv_echo *echo)
{
	echo->silent_frames = 0;
	for (size_t age = MEMORY_FRAMES; age > 0; age--)
		feed(echo, age);
}

static void engage(struct sv_echo *echo, const struct sv_sighting *sighting)
{
	echo->is_found = true;
	echo->lag = sighting->lag;
	echo->gain = sighting->gain;
	echo->delay = round(sighting->lag - SV_CLAMP(sighting->lag + LEAD_MIN, LEAD_MIN, LEAD_MAX));
	sv_canceller_reset(&echo->canceller, ROOM_GAIN * sighting->gain);
	sv_suppressor_reset(&echo->suppressor, sighting->gain);
	sv_alignment_unsettle(&echo->alignment);
}

static bool has_shifted(const struct sv_echo *echo, double lag, float left)
{
	bool is_in_reach =
		lag > echo->delay && lag < echo->delay + SV_PARTITIONS * SV_FRAME_SAMPLES;
	bool is_wrong = left > WORSE_THAN_NOTHING || echo->suppressor.mistaken_frames > 0;

	return !is_in_reach || (is_wrong && fabs(lag - echo->lag) > SHIFT_MIN);
}

/* Returns whether the filter's delay has changed. After an xrun the room is as it was, only
 * earlier or later, so the filter is moved and keeps what it has learnt. */
static bool heed(struct sv_echo *echo, const struct sv_sighting *sighting)
{
	float left = echo->is_found ? sv_canceller_share_left(&echo->canceller) : 1;

	echo->unseen_frames = 0;
	if (left < SV_CANCELLER_MATCHED) {
		echo->lag = sighting->lag;
		echo->gain = SV_MAX(echo->gain, sighting->gain);
	}
	if (left < OF_USE)
		return false;
	if (!echo->is_found || sighting->gain > LOUDER * echo->gain) {
		engage(echo, sighting);
		return true;
	}
	if (!has_shifted(echo, sighting->lag, left))
		return false;
	echo->delay += sighting->lag - echo->lag;
	echo->lag = sighting->lag;
	sv_alignment_unsettle(&echo->alignment);
	return true;
}

static bool search(struct sv_echo *echo, const float heard[static SV_HALF_FRAME])
{
	float frame[SV_FRAME_SAMPLES], played[SV_HALF_FRAME];
	struct sv_sighting sighting;

	sv_reference_copy(&echo->reference,
	                  llround(echo->alignment.position) + 1 - SV_FRAME_SAMPLES, frame,
	                  SV_FRAME_SAMPLES);
	sv_decimate(&echo->played_decimator, frame, played);
	return sv_finder_run(&echo->finder, &echo->tools, played, heard, &sighting) &&
	       heed(echo, &sighting);
}

static void remove_echo(struct sv_echo *echo, float *frame)
{
	float estimate[SV_FRAME_SAMPLES];
	struct sv_mismatch mismatch = sv_canceller_run(
		&echo->canceller, &echo->tools, echo->suppressor.mistaken_frames > 0, estimate);

	sv_alignment_correct(&echo->alignment, mismatch);
	sv_suppressor_run(&echo->suppressor, sv_canceller_best(&echo->canceller), estimate, frame);
	if (sv_canceller_share_left(&echo->canceller) < OF_USE)
		echo->unseen_frames = 0;
	echo->is_found = echo->unseen_frames < PATIENCE;
}

/* Timestamps bridge a gap only roughly, and one in the playing takes a while to be heard. */
static void watch_gaps(struct sv_echo *echo, bool has_gap)
{
	if (has_gap)
		echo->gap_frames = 2 + (unsigned)(fmax(echo->lag, 0) / SV_FRAME_SAMPLES);
	if (echo->gap_frames == 0)
		return;
	echo->gap_frames--;
	sv_alignment_doubt_position(&echo->alignment);
	sv_suppressor_distrust(&echo->suppressor);
}

void sv_echo_cancel(struct sv_echo *echo, float frame[static SV_FRAME_SAMPLES], sv_time captured_at)
{
	bool has_gap = sv_reference_collect(&echo->reference);
	bool has_moved = sv_alignment_advance(&echo->alignment, &echo->reference, captured_at,
	                                      echo->is_found);
	float heard[SV_HALF_FRAME];

	watch_gaps(echo, has_gap || has_moved);
	sv_decimate(&echo->heard_decimator, frame, heard);
	has_moved |= search(echo, heard);
	sv_canceller_hear(&echo->canceller, heard);
	if (echo->is_found && has_moved)
		feed_afresh(echo);
	if (echo->is_found)
		feed(echo, 0);
	if (echo->is_found && echo->silent_frames <= 2 * MEMORY_FRAMES)
		remove_echo(echo, frame);
	else
		sv_suppressor_rest(&echo->suppressor, frame);
}
