#include "frame/playout.h"

#include <stdlib.h>
#include <string.h>

#include "dsp/drift_resampler.h"
#include "frame/delay_control.h"
#include "frame/repair_decoder.h"

enum {
	SHORT_PIECE = 120, /* samples: how often to look for an overdue packet */

	/* Frames concealed in a row. */
	FADE_FROM = 5,
	SILENT_FROM = 10,
};

#define BACKLOG_MAX (1500 * SV_MS) /* any more could not be caught up with soon, and is dropped */

#define BURST_SPAN (4 * SV_MS)

/* Packets that came together, all newer than any before them. */
struct burst {
	sv_time began;
	int64_t after, first; /* frame numbers: the newest before it, and its own earliest */
	int64_t played;       /* the sample that was being played as it began */
};

struct sv_playout {
	unsigned frames_per_packet; /* as agreed */
	struct sv_frame_buffer buffer;
	struct sv_repair_decoder repair;
	struct sv_delay_control control;
	struct sv_drift_resampler resampler;
	struct sv_playout_stats stats;
	sv_time lag; /* as planned */
	struct burst burst;

	/* Frame numbers, each -1 for none. */
	int64_t newest;    /* that has come */
	int64_t number;    /* in hand */
	int64_t last_real; /* not concealed */
	int64_t resume_at; /* the earliest that has come since the stream broke off */

	/* The frame in hand, after the sound that led up to it. */
	enum sv_frame_source source;
	float sound[SV_PERIOD_MAX + SV_FRAME_SAMPLES];
	size_t position;
	float gain_before, gain; /* at its start and end */
	sv_time excess;          /* how much later than planned it is being played */
};

struct sv_playout *sv_playout_new(const struct sv_voice_format *format, struct sv_error *err)
{
	struct sv_playout *playout = calloc(1, sizeof *playout);

	if (!playout) {
		(void)sv_fail_memory(err);
		return NULL;
	}
	playout->frames_per_packet = format->frames_per_packet;
	playout->newest = -1;
	playout->burst.began = -SV_SECOND;
	playout->number = playout->resume_at = playout->last_real = -1;
	playout->position = SV_FRAME_SAMPLES;
	sv_frame_buffer_init(&playout->buffer);
	sv_delay_control_init(&playout->control);
	sv_drift_resampler_init(&playout->resampler);
	if (sv_repair_decoder_init(&playout->repair, format, err))
		return playout;
	sv_playout_free(playout);
	return NULL;
}

void sv_playout_free(struct sv_playout *playout)
{
	if (!playout)
		return;
	sv_repair_decoder_free(&playout->repair);
	sv_wipe(playout, sizeof *playout);
	free(playout);
}

static float *frame_of(struct sv_playout *playout)
{
	return playout->sound + SV_PERIOD_MAX;
}

static int64_t frames_missed(const struct sv_playout *playout)
{
	return playout->number - playout->last_real;
}

/* A packet that is late with all those after it was held up, not lost. What it holds is played late
 * sooner than not at all, unless so little was missed that mending will do. A link may release such
 * packets in any order. */
static void consider_resuming(struct sv_playout *playout, int64_t number, sv_time arrival)
{
	struct burst *burst = &playout->burst;

	if (number > playout->newest && arrival - burst->began > BURST_SPAN)
		*burst = (struct burst){
			.began = arrival,
			.after = playout->newest,
			.first = INT64_MAX,
			.played = playout->number * SV_FRAME_SAMPLES + (int64_t)playout->position,
		};
	if (arrival - burst->began > BURST_SPAN || number <= burst->after || number >= burst->first)
		return;
	burst->first = number;

	sv_time missed = sv_samples_to_time(burst->played - number * SV_FRAME_SAMPLES);

	if ((playout->number < 0 || missed > SV_STALL_MIN + playout->stats.target / 2) &&
	    (playout->resume_at < 0 || number < playout->resume_at))
		playout->resume_at = number;
}

void sv_playout_put(struct sv_playout *playout, const struct sv_received_packet *packet)
{
	int64_t number = packet->number;

	playout->lag = packet->lag;
	playout->stats.target = packet->wait;
	if (!sv_frame_buffer_put(&playout->buffer, number, &packet->layout, packet->payload,
	                         packet->arrival))
		return;
	consider_resuming(playout, number, packet->arrival);
	playout->newest = SV_MAX(playout->newest, number + packet->layout.frames - 1);
	playout->stats.late += number <= playout->number;
	sv_drift_note_sent(&playout->control.drift, packet->arrival - number * SV_FRAME_NS);
}

sv_time sv_playout_backlog(const struct sv_playout *playout)
{
	return SV_MAX(playout->newest - playout->number, 0) * SV_FRAME_NS;
}

/* Fades out over several frames, and in again at once. */
static void fade(struct sv_playout *playout, float *frame)
{
	float left = (float)(SILENT_FROM - frames_missed(playout)) / (SILENT_FROM - FADE_FROM);
	float from = playout->gain_before, to = SV_CLAMP(left, 0.0F, 1.0F);
	float length = to > from ? SHORT_PIECE : SV_FRAME_SAMPLES;

	for (size_t i = 0; (from < 1 || to < 1) && i < SV_FRAME_SAMPLES; i++)
		frame[i] *= from + (to - from) * SV_MIN((float)i / length, 1.0F);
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
	const struct sv_buffered_frame *frame =
		sv_frame_buffer_at(&playout->buffer, playout->number);

	if (playout->source != SV_SOURCE_PACKET || playout->number % frame->layout.frames)
		return;
	stats->last = (struct sv_playout_mark){
		.counter = (uint32_t)(playout->number / playout->frames_per_packet),
		.arrival = frame->arrival,
		.decoded_at = now,
	};
	stats->buffered += (now - stats->last.arrival - stats->buffered) / 16;
}

/* Which frame to play, when the one that was sent at `due` should be playing. */
static int64_t choose_frame(const struct sv_playout *playout, sv_time due)
{
	int64_t next = playout->resume_at >= 0 ? playout->resume_at : playout->number + 1;

	return due - next * SV_FRAME_NS > BACKLOG_MAX ? due / SV_FRAME_NS : next;
}

static void take_frame(struct sv_playout *playout, int64_t number)
{
	if (playout->number >= 0)
		count_frame(playout);
	if (number <= playout->number)
		sv_repair_decoder_rewind(&playout->repair, &playout->buffer, number);
	else if (number != playout->number + 1)
		sv_repair_decoder_settle(&playout->repair);
	if (number != playout->number + 1)
		playout->gain = 0;
	playout->number = number;
	playout->resume_at = -1;
	playout->position = 0;
	playout->gain_before = playout->gain;
	memmove(playout->sound, playout->sound + SV_FRAME_SAMPLES, SV_PERIOD_MAX * sizeof(float));
	playout->source = sv_repair_decoder_render(&playout->repair, &playout->buffer, number,
	                                           frame_of(playout));
	if (playout->source != SV_SOURCE_NONE)
		playout->last_real = number;
	fade(playout, frame_of(playout));
}

static void count_splice(struct sv_playout *playout, int offset)
{
	sv_time *total = offset > 0 ? &playout->stats.shortened : &playout->stats.stretched;

	*total += sv_samples_to_time(abs(offset));
	playout->excess -= sv_samples_to_time(offset);
}

/* Replaces what is still to be played of the frame in hand, if better has become possible. If the
 * delay is too short anyway, this seam is the place to lengthen it. */
static void revise(struct sv_playout *playout)
{
	float better[SV_FRAME_SAMPLES], *frame = frame_of(playout);
	size_t at = playout->position, seam = SV_MIN(SHORT_PIECE, SV_FRAME_SAMPLES - at);

	if (!sv_repair_decoder_revise(&playout->repair, &playout->buffer, better))
		return;
	playout->source = sv_frame_buffer_source(&playout->buffer, playout->number);
	if (playout->source != SV_SOURCE_NONE)
		playout->last_real = playout->number;
	fade(playout, better);

	size_t back =
		SV_MIN(at, sv_delay_control_shortfall(playout->excess, playout->stats.target));

	count_splice(playout, -(int)back);
	playout->position -= back;
	sv_crossfade(frame + at, better + at - back, seam, better + at - back);
	memcpy(frame + at - back, better + at - back,
	       (SV_FRAME_SAMPLES - at + back) * sizeof *frame);
}

/* Moves on to another frame, and returns the offset at which to splice it. */
static int advance(struct sv_playout *playout, sv_time now)
{
	sv_time due = sv_delay_control_deadline(&playout->control, now) - playout->lag;

	take_frame(playout, choose_frame(playout, due));
	revise(playout);
	mark(playout, now);

	playout->excess = due - playout->number * SV_FRAME_NS;
	return sv_delay_control_splice(&playout->control, frame_of(playout),
	                               playout->source == SV_SOURCE_NONE, playout->excess,
	                               playout->stats.target);
}

/* In a pause, so much may go that the seam is all that is left. */
static size_t splice(const float *frame, int offset, float *sound)
{
	size_t left = (size_t)(SV_FRAME_SAMPLES - offset);

	if (offset <= SV_PERIOD_MAX)
		return sv_splice_apply(frame, offset, sound);
	sv_crossfade(frame, frame + offset, left, sound);
	return left;
}

/* Leaves the concealment in hand for the frame that was held up, which fades in. */
static void resume(struct sv_playout *playout, sv_time now)
{
	float concealment[SHORT_PIECE], *frame = frame_of(playout);

	memcpy(concealment, frame + playout->position, sizeof concealment);
	advance(playout, now);
	for (size_t i = 0; i < SHORT_PIECE; i++)
		frame[i] += concealment[i] * (1 - (float)i / SHORT_PIECE);
}

static size_t next_spliced(struct sv_playout *playout, float *sound, sv_time now)
{
	int offset = 0;

	if (playout->resume_at >= 0 && playout->position + SHORT_PIECE <= SV_FRAME_SAMPLES)
		resume(playout, now);
	else if (playout->position == SV_FRAME_SAMPLES)
		offset = advance(playout, now);
	else
		revise(playout);
	if (offset) {
		count_splice(playout, offset);
		playout->position = SV_FRAME_SAMPLES;
		return splice(frame_of(playout), offset, sound);
	}

	size_t count = SV_FRAME_SAMPLES - playout->position;

	if (playout->source == SV_SOURCE_NONE && playout->gain > 0)
		count = SV_MIN(count, SHORT_PIECE);
	memcpy(sound, frame_of(playout) + playout->position, count * sizeof *sound);
	playout->position += count;
	return count;
}

size_t sv_playout_next(struct sv_playout *playout, float sound[static SV_BLOCK_MAX], sv_time now,
                       sv_time heard_at)
{
	struct sv_delay_control *control = &playout->control;
	float spliced[SV_FRAME_SAMPLES + SV_PERIOD_MAX];
	size_t count = SHORT_PIECE;

	sv_drift_note_played(&control->drift, heard_at, sv_samples_to_time(control->played));
	if (playout->newest >= 0)
		count = next_spliced(playout, spliced, now);
	else
		memset(spliced, 0, count * sizeof *spliced);
	count = sv_drift_resampler_run(
		&playout->resampler, spliced, count,
		sv_delay_control_haste(control, playout->excess, playout->stats.target), sound);
	control->played += (int64_t)count;
	return count;
}

struct sv_playout_stats sv_playout_stats(const struct sv_playout *playout)
{
	struct sv_playout_stats stats = playout->stats;

	stats.drift_ppm = playout->control.drift.gain * 1e6;
	return stats;
}
