#include "frame/music_playout.h"

#include <stdlib.h>
#include <string.h>

#include "dsp/drift_resampler.h"
#include "frame/drift.h"
#include "frame/music_codec.h"

/* How much faster or slower than the sender's clock the sound is played, to correct the delay. */
#define CORRECTION_MAX 0.0005 /* 0.9 cents */
#define SETTLING_CORRECTION_MAX 0.003
#define CORRECTION_SECONDS 1.0
#define SETTLING_SECONDS 0.25

#define SETTLING_TIME (2 * SV_SECOND)
#define EXCESS_UNSETTLING (10 * SV_MS)
#define EXCESS_MAX (20 * SV_MS)

enum {
	FRAMES_KEPT = 128,

	/* Frames concealed in a row. */
	FADE_FROM = 8,
	SILENT_FROM = 24,
};

struct block {
	int64_t number; /* of its first frame */
	unsigned frames;
	bool is_repeat;
	sv_time arrival;
	size_t len;
	uint8_t bytes[SV_FRAME_BYTES_MAX];
};

struct sv_music_playout {
	unsigned frames_per_packet; /* as agreed */
	struct sv_music_decoder *decoder;
	struct sv_drift_resampler resamplers[SV_CHANNELS_MAX];
	struct sv_drift drift;
	struct sv_playout_stats stats;
	struct block blocks[FRAMES_KEPT];
	sv_time lag; /* as planned */
	sv_time settled_at;
	int64_t played;   /* samples */
	int64_t end;      /* of the frames that have come; 0 at first */
	int64_t next;     /* frame to play */
	int64_t last_end; /* of the last block that was decoded */
	int64_t missed;   /* frames in a row */
	float gain;
	float decoded[SV_CHANNELS_MAX][SV_MUSIC_BLOCK_MAX];
	float resampled[SV_BLOCK_MAX];
};

struct sv_music_playout *sv_music_playout_new(const struct sv_voice_format *format,
                                              struct sv_error *err)
{
	struct sv_music_playout *playout = calloc(1, sizeof *playout);

	if (!playout || !(playout->decoder = sv_music_decoder_new())) {
		free(playout);
		return sv_fail_memory(err), NULL;
	}
	for (size_t side = 0; side < SV_CHANNELS_MAX; side++)
		sv_drift_resampler_init(&playout->resamplers[side]);
	for (size_t i = 0; i < FRAMES_KEPT; i++)
		playout->blocks[i].number = -1;
	playout->frames_per_packet = format->frames_per_packet;
	sv_drift_init(&playout->drift);
	return playout;
}

void sv_music_playout_free(struct sv_music_playout *playout)
{
	if (!playout)
		return;
	sv_music_decoder_free(playout->decoder);
	sv_wipe(playout, sizeof *playout);
	free(playout);
}

static void keep_block(struct sv_music_playout *playout, const struct sv_received_packet *packet,
                       unsigned back)
{
	const struct sv_layout *layout = &packet->layout;
	const uint8_t *bytes = packet->payload + sv_music_block_offset(layout, back);
	int64_t number = packet->number - (int64_t)back * layout->frames;

	if (number < playout->last_end || bytes[0] == 0)
		return;

	struct block *block = &playout->blocks[number % FRAMES_KEPT];

	if (number < block->number || (number == block->number && back))
		return;
	block->number = number;
	block->frames = layout->frames;
	block->is_repeat = back;
	block->arrival = packet->arrival;
	block->len = sv_music_block_bytes(layout);
	memcpy(block->bytes, bytes, block->len);
}

void sv_music_playout_put(struct sv_music_playout *playout, const struct sv_received_packet *packet)
{
	int64_t end = packet->number + packet->layout.frames;

	if (!playout->end)
		playout->settled_at = packet->arrival + SETTLING_TIME;
	playout->end = SV_MAX(playout->end, end);
	playout->lag = packet->lag;
	playout->stats.target = packet->wait;
	playout->stats.late += packet->number < playout->next;
	for (unsigned back = 0; back <= sv_schemes[packet->layout.scheme].parity_count; back++)
		keep_block(playout, packet, back);
	sv_drift_note_sent(&playout->drift, packet->arrival - end * SV_MUSIC_FRAME_NS);
}

sv_time sv_music_playout_backlog(const struct sv_music_playout *playout)
{
	return SV_MAX(playout->end - playout->next, 0) * SV_MUSIC_FRAME_NS;
}

/* Moves the gain to `to` over the decoded frames. */
static void fade(struct sv_music_playout *playout, unsigned frames, float to)
{
	size_t count = (size_t)frames * SV_MUSIC_FRAME_SAMPLES;
	float from = playout->gain, step = (to - from) / (float)count;

	for (size_t i = 0; (from < 1 || to < 1) && i < count; i++)
		for (size_t side = 0; side < SV_CHANNELS_MAX; side++)
			playout->decoded[side][i] *= from + step * (float)i;
	playout->gain = to;
}

static void conceal(struct sv_music_playout *playout)
{
	float left = (float)(SILENT_FROM - ++playout->missed) / (SILENT_FROM - FADE_FROM);

	if (playout->gain > 0)
		sv_music_decode(playout->decoder, NULL, 0, 1, playout->decoded);
	fade(playout, 1, SV_CLAMP(left, 0.0F, playout->gain));
	playout->stats.concealed += playout->stats.decoded > 0;
}

static void decode(struct sv_music_playout *playout, const struct block *block, sv_time now)
{
	struct sv_playout_stats *stats = &playout->stats;

	sv_music_decode(playout->decoder, block->bytes, block->len, block->frames,
	                playout->decoded);
	playout->last_end = playout->next += block->frames;
	playout->missed = 0;
	if (block->is_repeat) {
		stats->recovered += block->frames;
		return;
	}
	stats->buffered += (now - block->arrival - stats->buffered) / (stats->decoded ? 64 : 1);
	stats->decoded += block->frames;
	stats->last = (struct sv_playout_mark){
		.counter = (uint32_t)(block->number / playout->frames_per_packet),
		.arrival = block->arrival,
		.decoded_at = now,
	};
}

static sv_time excess_of(const struct sv_music_playout *playout, sv_time due)
{
	return due - playout->next * SV_MUSIC_FRAME_NS;
}

/* A dropout hides a move. Once it is silent, any move will do that plays nothing twice. */
static void realign(struct sv_music_playout *playout, sv_time due)
{
	int64_t behind = excess_of(playout, due) / SV_MUSIC_FRAME_NS;

	if (playout->gain == 0 || behind > 1)
		playout->next = SV_MAX(playout->next + behind, playout->last_end);
}

/* Fills `decoded` when what was sent at `due` should be playing, and returns its frames. */
static unsigned render(struct sv_music_playout *playout, sv_time due, sv_time now)
{
	bool is_broken = playout->missed || playout->gain == 0;

	if (is_broken)
		realign(playout, due);

	sv_time excess = excess_of(playout, due);
	const struct block *block = &playout->blocks[playout->next % FRAMES_KEPT];
	bool is_early = excess < -SV_MUSIC_FRAME_NS / 4;

	if (block->number != playout->next || (is_broken && is_early)) {
		conceal(playout);
		playout->next += !is_early;
		return 1;
	}
	decode(playout, block, now);
	fade(playout, block->frames, excess > EXCESS_MAX ? 0 : 1);
	return block->frames;
}

static double haste_for(struct sv_music_playout *playout, sv_time excess, sv_time now)
{
	if (excess > EXCESS_UNSETTLING)
		playout->settled_at = now + SETTLING_TIME;

	bool is_settled = now >= playout->settled_at;
	double most = is_settled ? CORRECTION_MAX : SETTLING_CORRECTION_MAX;
	double correction =
		sv_seconds(excess) / (is_settled ? CORRECTION_SECONDS : SETTLING_SECONDS);
	double haste = playout->drift.gain + SV_CLAMP(correction, -most, most);

	return SV_CLAMP(haste, -SV_DRIFT_MAX, SV_DRIFT_MAX);
}

static size_t resample(struct sv_music_playout *playout, size_t count, double haste, float *sound)
{
	size_t made = 0;

	for (size_t side = 0; side < SV_CHANNELS_MAX; side++) {
		made = sv_drift_resampler_run(&playout->resamplers[side], playout->decoded[side],
		                              count, haste, playout->resampled);
		for (size_t i = 0; i < made; i++)
			sound[i * SV_CHANNELS_MAX + side] = playout->resampled[i];
	}
	return made;
}

size_t sv_music_playout_next(struct sv_music_playout *playout,
                             float sound[static SV_BLOCK_MAX * SV_CHANNELS_MAX],
                             const struct sv_music_turn *turn)
{
	size_t count = SV_MUSIC_FRAME_SAMPLES;

	if (!playout->end) {
		memset(sound, 0, count * SV_CHANNELS_MAX * sizeof *sound);
		return count;
	}
	sv_drift_note_played(&playout->drift, turn->heard_at, sv_samples_to_time(playout->played));

	sv_time due = turn->deadline - playout->lag;

	count *= render(playout, due, turn->now);

	sv_time excess = excess_of(playout, due + sv_samples_to_time((int64_t)count));

	count = resample(playout, count, haste_for(playout, excess, turn->now), sound);
	playout->played += (int64_t)count;
	return count;
}

struct sv_playout_stats sv_music_playout_stats(const struct sv_music_playout *playout)
{
	struct sv_playout_stats stats = playout->stats;

	stats.drift_ppm = playout->drift.gain * 1e6;
	return stats;
}
