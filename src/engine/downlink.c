#include "engine/downlink.h"

/* NOLINTNEXTLINE(misc-redundant-expression): equal today, and set in different layers */
_Static_assert(SV_BLOCK_MAX <= SV_PLAYBACK_WRITE_MAX, "a block is written whole");

/* `wanted_tone` holds a tone, and above it a count of the requests. */
#define TONE_REQUEST 0x100U

static void take_arrivals(struct sv_downlink *downlink, struct sv_voice_stream *stream)
{
	const struct sv_arrival *arrival = &downlink->arrival;
	struct sv_inbound *in = &stream->in;

	while (sv_ring_read(&stream->arrivals, &downlink->arrival, 1)) {
		size_t counter =
			(size_t)arrival->packet.number / stream->ladder.format.frames_per_packet;

		if (in->music)
			sv_music_playout_put(in->music, &arrival->packet);
		else
			sv_playout_put(in->playout, &arrival->packet);
		in->opened_at[counter % SV_COUNT(in->opened_at)] = arrival->opened_at;
	}
}

static void time_packet(const struct sv_timing_hooks *timing, const struct sv_inbound *in,
                        const struct sv_playout_mark *mark, sv_time heard_at)
{
	struct sv_played_times times = {
		.counter = mark->counter,
		.received_at = mark->arrival,
		.opened_at = in->opened_at[mark->counter % SV_COUNT(in->opened_at)],
		.taken_at = mark->decoded_at,
		.decoded_at = sv_now(),
		.heard_at = heard_at,
	};

	timing->played(timing->context, &times);
}

static void queue_piece(struct sv_downlink *downlink, struct sv_voice_stream *stream,
                        const struct sv_playback_turn *turn)
{
	const struct sv_downlink_config *config = &downlink->config;
	struct sv_inbound *in = &stream->in;
	float *piece = in->input.sound + in->input.queued * config->channels;
	sv_time heard_at = turn->heard_at + sv_samples_to_time((int64_t)in->input.queued);

	take_arrivals(downlink, stream);

	sv_time now = sv_now();
	sv_time deadline = heard_at - turn->lead - sv_samples_to_time((int64_t)turn->samples - 1);
	size_t count =
		in->music
			? sv_music_playout_next(in->music, piece,
	                                        &(struct sv_music_turn){ now, deadline, heard_at })
			: sv_playout_next(in->playout, piece, now, heard_at);
	struct sv_playout_stats stats =
		in->music ? sv_music_playout_stats(in->music) : sv_playout_stats(in->playout);

	in->input.queued += count;
	sv_level_feed(&stream->level, piece, count, config->channels);
	if (config->hooks.timing.played && stats.decoded && stats.last.decoded_at == now)
		time_packet(&config->hooks.timing, in, &stats.last, heard_at);
	if (in->fades_at != SV_NEVER) /* what is missing now was never sent */
		return;
	stream->playout[stream->playout_snapshot.writing] = stats;
	sv_snapshot_publish(&stream->playout_snapshot);
}

static sv_time backlog_of(const struct sv_inbound *in)
{
	return sv_samples_to_time((int64_t)in->input.queued) +
	       (in->music ? sv_music_playout_backlog(in->music) : sv_playout_backlog(in->playout));
}

/* Sets the stream's gain for this turn. False if it is not to be played. */
static bool is_audible(struct sv_downlink *downlink, struct sv_voice_stream *stream, sv_time now)
{
	struct sv_inbound *in = &stream->in;

	if (in->fades_at == SV_NEVER && (stream->is_removed || downlink->is_finishing)) {
		take_arrivals(downlink, stream);
		in->fades_at = now + SV_MIN(backlog_of(in), SV_VOICE_TAIL_MAX);
	}
	in->input.wanted_gain = now < in->fades_at ? stream->gain : 0;
	if (now >= in->fades_at && in->input.gain == 0)
		stream->has_faded = true;
	return !stream->has_faded &&
	       sv_voice_channels(&stream->ladder.format) == downlink->config.channels;
}

static struct sv_stream_list hold_streams(struct sv_downlink *downlink)
{
	struct sv_stream_list all =
		sv_stream_table_hold(downlink->config.streams, SV_PLAYBACK_THREAD);
	struct sv_stream_list audible = { .count = 0 };
	sv_time now = sv_now();

	for (size_t i = 0; i < all.count; i++)
		if (is_audible(downlink, all.at[i], now))
			audible.at[audible.count++] = all.at[i];
	return audible;
}

/* Mixes all that is decided: up to the first instant at which some stream needs another piece. Each
 * is thus asked at its own last moment, as if it were alone, unless that falls within this turn. */
static size_t mix_streams(struct sv_downlink *downlink, struct sv_playback_turn turn)
{
	const struct sv_pcm_sink *sink = &downlink->config.hooks.sink;
	unsigned channels = downlink->config.channels;
	struct sv_stream_list streams = hold_streams(downlink);
	size_t count = streams.count ? SV_BLOCK_MAX : turn.samples;

	if (streams.count == 1)
		turn.samples = 1;
	for (size_t i = 0; i < streams.count; i++) {
		while (streams.at[i]->in.input.queued < turn.samples)
			queue_piece(downlink, streams.at[i], &turn);
		count = SV_MIN(count, streams.at[i]->in.input.queued);
	}
	memset(downlink->sound, 0, count * channels * sizeof *downlink->sound);
	for (size_t i = 0; i < streams.count; i++)
		sv_mixer_add(&streams.at[i]->in.input, downlink->sound, count, channels);
	sv_stream_table_let_go(downlink->config.streams, SV_PLAYBACK_THREAD);
	sv_limiter_run(&downlink->mix_limiter, downlink->sound, count, channels);
	if (streams.count && sink->write)
		sink->write(sink->context, downlink->sound, count, channels, turn.heard_at);
	return count;
}

static void add_local_sound(struct sv_downlink *downlink, size_t count, sv_time heard_at)
{
	const struct sv_pcm_source *local = &downlink->config.hooks.local;
	unsigned channels = downlink->config.channels, wanted = downlink->wanted_tone;

	if (local->read) {
		memset(downlink->local, 0, count * channels * sizeof *downlink->local);
		local->read(local->context, downlink->local, count, channels, heard_at);
		for (size_t i = 0; i < count * channels; i++)
			downlink->sound[i] += downlink->local[i];
	}
	if (wanted != downlink->tone)
		downlink->tone_position = 0;
	downlink->tone = wanted;
	sv_tone_mix(wanted % TONE_REQUEST, downlink->tone_position, downlink->sound, count,
	            channels);
	downlink->tone_position += count;
	sv_limiter_run(&downlink->speaker_limiter, downlink->sound, count, channels);
}

static void *run(void *argument)
{
	struct sv_downlink *downlink = argument;
	const struct sv_downlink_config *config = &downlink->config;

	sv_playback_start(config->playback);
	while (!downlink->should_stop) {
		struct sv_playback_turn turn = sv_playback_wait(config->playback);
		size_t count = mix_streams(downlink, turn);

		add_local_sound(downlink, count, turn.heard_at);
		sv_playback_write(config->playback, downlink->sound, count);
		if (config->echo)
			sv_echo_played(config->echo, downlink->sound, count, turn.heard_at);
	}
	return NULL;
}

bool sv_downlink_start(struct sv_downlink *downlink, const struct sv_downlink_config *config,
                       struct sv_error *err)
{
	downlink->config = *config;
	downlink->should_stop = false;
	return sv_thread_start_urgent(&downlink->thread, "playback", SV_PRIORITY_PLAYBACK, run,
	                              downlink, err);
}

void sv_downlink_stop(struct sv_downlink *downlink)
{
	downlink->should_stop = true;
	sv_thread_join(&downlink->thread);
}

void sv_downlink_play(struct sv_downlink *downlink, enum sv_tone tone)
{
	unsigned before = downlink->wanted_tone;

	downlink->wanted_tone = before - before % TONE_REQUEST + TONE_REQUEST + tone;
}
