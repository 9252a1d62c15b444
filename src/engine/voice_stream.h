/* The sound to and from one peer, and the table through which the audio threads find it. Private to
 * the voice. The functions of voice.h that take a stream are here too. */
#pragma once

#include "base/ring.h"
#include "engine/level.h"
#include "engine/snapshot.h"
#include "engine/voice.h"
#include "frame/encoder_pool.h"
#include "frame/mixer.h"
#include "frame/music_playout.h"
#include "frame/packer.h"
#include "frame/reception.h"

/* Leaves room for streams that are removed, and not yet released. */
#define SV_VOICE_STREAMS_MAX (2 * SV_VOICE_PEERS_MAX)

/* The longest that a removed peer is still heard. */
#define SV_VOICE_TAIL_MAX (500 * SV_MS)

struct sv_arrival {
	sv_time opened_at;
	struct sv_received_packet packet;
};

struct sv_sending_status {
	uint64_t packets, unsent;
	struct sv_voice_format format;
	bool is_reduced;
	double wire_kbit_per_s, peer_loss;
};

/* The capture thread's. */
struct sv_outbound {
	struct sv_packer packer;
	struct sv_encoder_use encoding;
	struct sv_payload payload;
	struct sv_datagram datagram;
	bool has_packet;
	struct sv_sent_times times;
	struct sv_sending_status status;
};

/* The playback thread's. */
struct sv_inbound {
	struct sv_playout *playout; /* one or the other */
	struct sv_music_playout *music;
	struct sv_mixer_input input;
	sv_time opened_at[64]; /* by counter */
	sv_time fades_at;      /* SV_NEVER until it is removed */
};

struct sv_voice_stream {
	struct sv_voice_stream_config config;
	struct sv_ladder ladder;
	struct sv_stream_table *table;
	struct sv_outbound out;
	struct sv_inbound in;

	/* The network thread's. */
	struct sv_reception reception;
	sv_time least_round_trip, removed_at;

	struct sv_ring arrivals; /* of struct sv_arrival */
	atomic_bool is_removed, has_faded;
	_Atomic float gain;
	struct sv_level level;
	struct sv_snapshot sending_snapshot, playout_snapshot;
	struct sv_sending_status sending[SV_SNAPSHOT_COPIES];
	struct sv_playout_stats playout[SV_SNAPSHOT_COPIES];
};

enum sv_audio_thread {
	SV_CAPTURE_THREAD,
	SV_PLAYBACK_THREAD,
	SV_AUDIO_THREADS,
};

/* Starts zeroed. The network thread fills slots, and the worker empties them. */
struct sv_stream_table {
	_Atomic(struct sv_voice_stream *) slots[SV_VOICE_STREAMS_MAX];
	unsigned peers;                       /* the network thread's: streams not removed */
	atomic_uint visits[SV_AUDIO_THREADS]; /* odd while that thread holds streams */
};

struct sv_stream_list {
	struct sv_voice_stream *at[SV_VOICE_STREAMS_MAX];
	size_t count;
};

/* As sv_voice_add(). */
struct sv_voice_stream *sv_stream_table_add(struct sv_stream_table *table,
                                            const struct sv_voice_stream_config *config,
                                            bool keeps_codec, struct sv_error *err);

/* For an audio thread, which may use the streams until it lets go. Neither waits. */
struct sv_stream_list sv_stream_table_hold(struct sv_stream_table *table, enum sv_audio_thread who);
void sv_stream_table_let_go(struct sv_stream_table *table, enum sv_audio_thread who);

/* The rest are the worker's. */

/* Waits until the stream has faded out, or with NULL all of them, but not for a stuck speaker. */
void sv_stream_table_await_fade(struct sv_stream_table *table,
                                const struct sv_voice_stream *stream);

/* Frees the stream, or with NULL all of them, as soon as no audio thread holds it. */
void sv_stream_table_release(struct sv_stream_table *table, const struct sv_voice_stream *stream);
