#include "engine/voice_stream.h"

#include <stdlib.h>

#define POLL_INTERVAL SV_MS
#define FADE_PATIENCE (SV_VOICE_TAIL_MAX + 200 * SV_MS)

enum {
	ARRIVALS_MAX = 128,
};

static void free_stream(struct sv_voice_stream *stream)
{
	sv_sender_free(stream->config.sender);
	sv_playout_free(stream->in.playout);
	sv_music_playout_free(stream->in.music);
	sv_ring_free(&stream->arrivals);
	sv_wipe(stream, sizeof *stream);
	free(stream);
}

static bool set_up(struct sv_voice_stream *stream, struct sv_error *err)
{
	sv_packer_init(&stream->out.packer, &stream->ladder);
	sv_reception_init(&stream->reception, &stream->ladder, sv_now());
	stream->removed_at = stream->in.fades_at = SV_NEVER;
	stream->gain = 1;
	stream->sending_snapshot = stream->playout_snapshot = SV_SNAPSHOT_INIT;
	for (size_t i = 0; i < SV_SNAPSHOT_COPIES; i++)
		stream->sending[i].format = stream->ladder.format;
	if (stream->ladder.format.codec == SV_CODEC_MUSIC)
		stream->in.music = sv_music_playout_new(&stream->ladder.format, err);
	else
		stream->in.playout = sv_playout_new(&stream->ladder.format, err);
	return (stream->in.music || stream->in.playout) &&
	       (sv_ring_init(&stream->arrivals, sizeof(struct sv_arrival), ARRIVALS_MAX) ||
	        sv_fail_memory(err));
}

static bool enter(struct sv_stream_table *table, struct sv_voice_stream *stream,
                  struct sv_error *err)
{
	for (size_t i = 0; table->peers < SV_VOICE_PEERS_MAX && i < SV_VOICE_STREAMS_MAX; i++)
		if (!table->slots[i]) {
			table->slots[i] = stream;
			table->peers++;
			return true;
		}
	return sv_fail(err, SV_EXIT_FAILURE, "try again when someone has left",
	               "the call already has %d people", SV_VOICE_PEERS_MAX + 1);
}

struct sv_voice_stream *sv_stream_table_add(struct sv_stream_table *table,
                                            const struct sv_voice_stream_config *config,
                                            bool keeps_codec, struct sv_error *err)
{
	struct sv_voice_stream *stream = calloc(1, sizeof *stream);

	if (!stream) {
		sv_sender_free(config->sender);
		return sv_fail_memory(err), NULL;
	}
	stream->config = *config;
	stream->ladder = (struct sv_ladder){ config->format, config->version, keeps_codec };
	stream->table = table;
	if (set_up(stream, err) && enter(table, stream, err))
		return stream;
	free_stream(stream);
	return NULL;
}

void sv_voice_put(struct sv_voice_stream *stream, uint32_t counter, const uint8_t *payload,
                  size_t len, sv_time received_at, sv_time opened_at)
{
	struct sv_arrival arrival = { .opened_at = opened_at };

	if (!sv_reception_take(&stream->reception, counter, payload, len, received_at,
	                       &arrival.packet))
		return;
	sv_sender_set_report(stream->config.sender, sv_reception_report(&stream->reception));
	sv_ring_write(&stream->arrivals, &arrival, 1);
	sv_wipe(arrival.packet.payload, len);
}

void sv_voice_remove(struct sv_voice_stream *stream)
{
	stream->table->peers--;
	stream->removed_at = sv_now();
	stream->is_removed = true;
}

void sv_voice_set_gain(struct sv_voice_stream *stream, float gain)
{
	stream->gain = gain;
}

struct sv_stream_list sv_stream_table_hold(struct sv_stream_table *table, enum sv_audio_thread who)
{
	struct sv_stream_list list = { .count = 0 };

	table->visits[who]++;
	for (size_t i = 0; i < SV_VOICE_STREAMS_MAX; i++)
		if ((list.at[list.count] = table->slots[i]))
			list.count++;
	return list;
}

void sv_stream_table_let_go(struct sv_stream_table *table, enum sv_audio_thread who)
{
	table->visits[who]++;
}

static struct sv_voice_stream *if_meant(struct sv_voice_stream *stream,
                                        const struct sv_voice_stream *meant)
{
	return !meant || stream == meant ? stream : NULL;
}

void sv_stream_table_await_fade(struct sv_stream_table *table, const struct sv_voice_stream *stream)
{
	sv_time deadline = sv_now() + FADE_PATIENCE;

	for (size_t i = 0; i < SV_VOICE_STREAMS_MAX; i++) {
		struct sv_voice_stream *fading = if_meant(table->slots[i], stream);

		while (fading && !fading->has_faded && sv_now() < deadline)
			sv_sleep_until(sv_now() + POLL_INTERVAL);
	}
}

/* A visit that begins after a slot was emptied cannot find what was in it. */
static void await_visits(const struct sv_stream_table *table)
{
	for (size_t who = 0; who < SV_AUDIO_THREADS; who++)
		for (unsigned visit = table->visits[who]; visit % 2 && visit == table->visits[who];)
			sv_sleep_until(sv_now() + POLL_INTERVAL);
}

void sv_stream_table_release(struct sv_stream_table *table, const struct sv_voice_stream *stream)
{
	for (size_t i = 0; i < SV_VOICE_STREAMS_MAX; i++) {
		struct sv_voice_stream *released = if_meant(table->slots[i], stream);

		if (!released)
			continue;
		table->slots[i] = NULL;
		await_visits(table);
		free_stream(released);
	}
}
