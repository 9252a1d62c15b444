#include "frame/playout.h"

#include <math.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "dsp/stretch.h"
#include "dsp/trim.h"
#include "frame/drift.h"
#include "frame/knob.h"
#include "frame/mender.h"
#include "frame/planner.h"

enum {
	SHORT_PIECE = 120,  /* samples: how often to look for an overdue packet */
	FADE_FROM = 5,      /* frames concealed in a row */
	SILENT_FROM = 10,
	CLOCK_FRAMES = 24,  /* over which the device's earliest call is sought */
	TARDY_PACKETS = 3,  /* in a row, and the delay has risen for good */
};

#define MARGIN ((sv_time)(K("MARGIN", 1.5) * 1e6))
#define BACKLOG_MAX (300 * SV_MS)

struct sv_playout {
	struct sv_voice_format format;
	struct sv_store store;
	struct sv_planner planner;
	struct sv_mender mender;
	struct sv_drift drift;
	struct sv_trim trim;
	struct sv_playout_stats stats;

	/* What has come. */
	int64_t first_counter;
	enum sv_scheme_id scheme;
	unsigned tardy;     /* packets in a row that came after their turn */
	sv_time tardy_transit;
	int64_t resume_at; /* the earliest frame that came while nothing was there to play, or -1 */

	/* The frame in hand, after the sound that led up to it. */
	int64_t number; /* -1 until the first */
	enum sv_source source;
	float sound[SV_PERIOD_MAX + SV_FRAME_SAMPLES];
	size_t position;
	int64_t last_real;
	float gain, speech_level, noise_level;

	/* The device's clock. */
	int64_t played;
	sv_time call_offsets[CLOCK_FRAMES];
	size_t calls;
	double haste, excess_for;
	sv_time target;

	float piece[SV_PIECE_MAX];
	size_t piece_length, piece_used;
};

struct sv_playout *sv_playout_create(const struct sv_voice_format *format, struct sv_error *err)
{
	struct sv_playout *playout = calloc(1, sizeof *playout);

	if (!playout) {
		(void)sv_fail_memory(err);
		return NULL;
	}
	playout->format = *format;
	playout->number = playout->resume_at = playout->last_real = -1;
	playout->position = SV_FRAME_SAMPLES;
	sv_store_init(&playout->store, format);
	sv_planner_init(&playout->planner, format);
	sv_drift_init(&playout->drift);
	sv_trim_init(&playout->trim);
	if (sv_mender_init(&playout->mender, format, err))
		return playout;
	sv_playout_free(playout);
	return NULL;
}

void sv_playout_free(struct sv_playout *playout)
{
	if (!playout)
		return;
	sv_mender_free(&playout->mender);
	sodium_memzero(playout, sizeof *playout);
	free(playout);
}

static float *frame_of(struct sv_playout *playout)
{
	return playout->sound + SV_PERIOD_MAX;
}

void sv_playout_put(struct sv_playout *playout, uint32_t counter, const uint8_t *payload,
                    sv_time arrival)
{
	int64_t number = (int64_t)counter * playout->format.frames_per_packet;
	sv_time transit = arrival - number * SV_FRAME_NS;
	bool is_newest = counter > playout->planner.newest;

	if (!sv_store_put(&playout->store, counter, payload, arrival))
		return;
	if (!playout->stats.received++ || counter < playout->first_counter)
		playout->first_counter = counter;
	playout->stats.late += number <= playout->number;
	sv_planner_note(&playout->planner, counter, arrival);
	sv_drift_note_sent(&playout->drift, transit);
	if (!is_newest)
		return;
	playout->scheme = sv_slot_scheme(&playout->format, payload);
	if (number > playout->number) {
		playout->tardy = 0;
	} else {
		playout->tardy_transit = playout->tardy++ ? SV_MIN(playout->tardy_transit, transit) : transit;
	}
	if (playout->resume_at < 0 && number > playout->last_real &&
	    (playout->number < 0 || number + 3 <= playout->number))
		playout->resume_at = number;
}

/* When the device asks for the next sample, at the earliest. */
static sv_time device_time(struct sv_playout *playout, sv_time now)
{
	sv_time played = sv_samples_to_time(playout->played), least = now - played;

	playout->call_offsets[playout->calls++ % CLOCK_FRAMES] = least;
	for (size_t i = 0; i < SV_MIN(playout->calls, CLOCK_FRAMES); i++)
		least = SV_MIN(least, playout->call_offsets[i]);
	if (now - played - least > BACKLOG_MAX) {
		playout->calls = 0;
		return now;
	}
	return played + least;
}

static sv_time wanted_lag(struct sv_playout *playout)
{
	const struct sv_planner *planner = &playout->planner;
	sv_time wait = SV_MAX(planner->wait[playout->scheme], planner->wait[planner->wanted]);
	sv_time lag = planner->quickest + wait + MARGIN;

	if (playout->tardy >= TARDY_PACKETS)
		lag = SV_MAX(lag, playout->tardy_transit + MARGIN);
	return lag;
}

static bool is_pause(struct sv_playout *playout)
{
	const float *frame = frame_of(playout);
	float level = 1e-10F;

	for (int i = -SV_PERIOD_MAX / 2; i < SV_FRAME_SAMPLES; i++)
		level += frame[i] * frame[i] / SV_FRAME_SAMPLES;
	playout->speech_level = SV_MAX(level, playout->speech_level * 0.99F);
	playout->noise_level = SV_MIN(level, SV_MAX(playout->noise_level, 1e-8F) * 1.05F);
	return level < playout->speech_level * K("QUIET", 0.003) || level < 1e-7F ||
	       (level < 3 * playout->noise_level && level < playout->speech_level * 0.05F);
}

static int choose_splice(struct sv_playout *playout, sv_time excess)
{
	bool pause = is_pause(playout);
	double ms = sv_milliseconds(excess);
	double slack = K("SLACK", 1) + K("SLACKW", 0.08) * sv_milliseconds(playout->stats.target);
	int most = (int)SV_MIN(llabs(sv_time_to_samples(excess)), SV_PERIOD_MAX);

	if (fabs(ms) < slack) {
		playout->excess_for = 0;
		return 0;
	}
	if (pause)
		return excess > 0 ? most : -most;
	playout->excess_for += fabs(ms) * (excess > 0 ? K("DOWN", 1) : K("UP", 8)) * sv_seconds(SV_FRAME_NS);
	if (most < SV_PERIOD_MIN || playout->excess_for < K("PATIENCE", 20))
		return 0;

	struct sv_splice splice = excess > 0 ? sv_splice_find(frame_of(playout), SV_PERIOD_MIN, most)
	                                     : sv_splice_find(frame_of(playout), -most, -SV_PERIOD_MIN);

	return splice.likeness > (fabs(ms) > 60 ? 0.6 : K("LIKE", 0.9)) ? splice.offset : 0;
}

static void fade(struct sv_playout *playout, float *frame)
{
	int64_t missing = playout->number - playout->last_real;
	float from = playout->gain;
	float to = SV_CLAMP((float)(SILENT_FROM - missing) / (SILENT_FROM - FADE_FROM), 0.0F, 1.0F);
	size_t length = to > from ? SHORT_PIECE : SV_FRAME_SAMPLES;

	for (size_t i = 0; (from < 1 || to < 1) && i < length; i++)
		frame[i] *= from + (to - from) * (float)i / (float)length;
	playout->gain = to;
}

static void count_frame(struct sv_playout *playout)
{
	if (playout->source == SV_SOURCE_PACKET)
		playout->stats.decoded++;
	else if (playout->source != SV_SOURCE_NONE)
		playout->stats.recovered++;
	else
		playout->stats.concealed++;
}

static void mark(struct sv_playout *playout, sv_time now)
{
	struct sv_playout_stats *stats = &playout->stats;

	if (playout->source != SV_SOURCE_PACKET || playout->number % playout->format.frames_per_packet)
		return;
	stats->last = (struct sv_playout_mark){
		.counter = (uint32_t)(playout->number / playout->format.frames_per_packet),
		.arrival = sv_store_arrival(&playout->store, playout->number),
		.decoded_at = now,
	};
	stats->buffered += (now - stats->last.arrival - stats->buffered) / 16;
}

/* Moves on to the next frame, and returns by how much it is behind its time. */
static sv_time advance(struct sv_playout *playout, sv_time now)
{
	sv_time lag = wanted_lag(playout), due = device_time(playout, now) - lag;
	int64_t next = playout->resume_at >= 0 ? playout->resume_at : playout->number + 1;
	sv_time excess = due - next * SV_FRAME_NS;

	if (playout->number >= 0)
		count_frame(playout);
	if (excess > BACKLOG_MAX || excess < -BACKLOG_MAX - SV_SECOND)
		next = SV_MAX(due / SV_FRAME_NS, 0);
	if (next != playout->number + 1) {
		sv_mender_settle(&playout->mender);
		playout->tardy = 0;
	}
	playout->stats.target = lag - playout->planner.quickest;
	playout->resume_at = -1;
	playout->number = next;
	playout->position = 0;
	memmove(playout->sound, playout->sound + SV_FRAME_SAMPLES, SV_PERIOD_MAX * sizeof(float));
	playout->source = sv_mender_render(&playout->mender, &playout->store, next, frame_of(playout));
	if (playout->source != SV_SOURCE_NONE)
		playout->last_real = next;
	fade(playout, frame_of(playout));
	mark(playout, now);
	return due - next * SV_FRAME_NS;
}

static void revise(struct sv_playout *playout)
{
	float better[SV_FRAME_SAMPLES], *frame = frame_of(playout);
	size_t at = playout->position, seam = SV_MIN((size_t)K("SEAM", 240), SV_FRAME_SAMPLES - at);

	if (K("NOMEND", 0) || !sv_mender_revise(&playout->mender, &playout->store, better))
		return;
	playout->source = sv_store_source(&playout->store, playout->number);
	if (playout->source != SV_SOURCE_NONE)
		playout->last_real = playout->number;
	fade(playout, better);
	sv_crossfade(frame + at, better + at, seam, better + at);
	memcpy(frame + at, better + at, (SV_FRAME_SAMPLES - at) * sizeof *frame);
}

static size_t next_untrimmed(struct sv_playout *playout, float *sound, sv_time now)
{
	sv_time excess = 0;

	if (playout->position == SV_FRAME_SAMPLES)
		excess = advance(playout, now);
	revise(playout);
	if (playout->position == 0) {
		int offset = 0;
		double pull = sv_seconds(excess) * K("KP", 0.3);

		playout->haste = playout->drift.gain * K("DG", 1) + SV_CLAMP(pull, -K("PULL", 0.0005), K("PULL", 0.0005));
		if (playout->source != SV_SOURCE_NONE)
			offset = choose_splice(playout, excess);
		else if (excess < -sv_samples_to_time(SV_PERIOD_MIN) * 2)
			offset = sv_splice_find(frame_of(playout), (int)SV_MAX(sv_time_to_samples(excess), -SV_PERIOD_MAX), -SV_PERIOD_MIN).offset;
		if (offset) {
			*(offset > 0 ? &playout->stats.shortened : &playout->stats.stretched) +=
			        sv_samples_to_time(abs(offset));
			playout->position = SV_FRAME_SAMPLES;
			return sv_splice_apply(frame_of(playout), offset, sound);
		}
	}

	size_t count = SV_FRAME_SAMPLES - playout->position;

	if (playout->source == SV_SOURCE_NONE && playout->gain > 0)
		count = SV_MIN(count, SHORT_PIECE);
	memcpy(sound, frame_of(playout) + playout->position, count * sizeof *sound);
	playout->position += count;
	return count;
}

size_t sv_playout_next(struct sv_playout *playout, float sound[static SV_PIECE_MAX], sv_time now)
{
	float untrimmed[SV_FRAME_SAMPLES + SV_PERIOD_MAX];
	size_t count = SHORT_PIECE;

	sv_drift_note_played(&playout->drift, now, sv_samples_to_time(playout->played));
	if (playout->stats.received)
		count = next_untrimmed(playout, untrimmed, now);
	else
		memset(untrimmed, 0, count * sizeof *untrimmed);
	count = sv_trim_run(&playout->trim, untrimmed, count, playout->haste, sound);
	playout->played += (int64_t)count;
	return count;
}

void sv_playout_get(struct sv_playout *playout, float *sound, size_t count, sv_time now)
{
	for (size_t done = 0; done < count;) {
		if (playout->piece_used == playout->piece_length) {
			playout->piece_length = sv_playout_next(playout, playout->piece, now);
			playout->piece_used = 0;
			if (playout->stats.last.decoded_at == now)
				playout->stats.last.offset = done;
		}

		size_t taken = SV_MIN(count - done, playout->piece_length - playout->piece_used);

		memcpy(sound + done, playout->piece + playout->piece_used, taken * sizeof *sound);
		playout->piece_used += taken;
		done += taken;
	}
}

uint16_t sv_playout_report(const struct sv_playout *playout)
{
	return sv_report_pack((struct sv_report){ playout->planner.wanted, playout->planner.loss });
}

struct sv_playout_stats sv_playout_stats(const struct sv_playout *playout)
{
	struct sv_playout_stats stats = playout->stats;

	stats.jitter = (sv_time)playout->planner.jitter_ns;
	stats.loss = playout->planner.loss;
	stats.drift_ppm = playout->drift.gain * 1e6;
	stats.lost = (uint64_t)(playout->planner.newest + 1 - playout->first_counter) - stats.received;
	return stats;
}
