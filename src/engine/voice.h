/* The sound of one call, from its ring to its end: the devices, the capture and playback threads,
 * and a stream for each peer.
 *
 * Two threads use a voice, and may be one. The worker calls the functions that block. The network
 * thread calls the rest, which wait for nothing and are safe while a blocking one runs, from when
 * sv_voice_open() has returned until sv_voice_close() is called. */
#pragma once

#include "audio/device.h"
#include "channel/sender.h"
#include "engine/hooks.h"
#include "engine/tones.h"
#include "frame/playout.h"

#define SV_VOICE_PEERS_MAX 7

struct sv_voice;
struct sv_voice_stream;

/* What it points to must outlive the voice. */
struct sv_voice_config {
	const char *capture, *playback; /* ALSA's names, or SV_DEVICE_NONE */
	unsigned capture_channel;       /* from 1; 0 takes them all */
	bool cancels_echo, denoises;    /* music does neither */
	bool keeps_codec;               /* a narrow link does not turn Opus into MELP */
	struct sv_hooks hooks;
};

/* ---- The worker's ---- */

/* Opens the speaker, checks that the microphone opens, and starts the playback thread, which plays
 * tones and any streams. NULL on failure. */
struct sv_voice *sv_voice_open(const struct sv_voice_config *config, struct sv_error *err);

/* Call once, at the answer: opens the microphone for frames of the format's length and starts to
 * send to the streams. For music it first reopens the speaker. After a failure, only close. */
SV_MUST_USE bool sv_voice_start(struct sv_voice *voice, const struct sv_voice_format *format,
                                struct sv_error *err);

struct sv_voice_news {
	enum sv_device_news microphone, speaker;
};

/* Call a few times a second: reopens lost devices, and refreshes their status. */
struct sv_voice_news sv_voice_maintain(struct sv_voice *voice);

/* Frees a removed stream, once it has faded out and both audio threads have let go of it. From
 * then on its `send` is not called. */
void sv_voice_release(struct sv_voice *voice, struct sv_voice_stream *stream);

/* Stops the microphone at once, then waits until what has arrived is heard, and a closing tone.
 * Does nothing unless the voice was started. */
void sv_voice_finish(struct sv_voice *voice);

/* Frees the streams that were not released, too. Takes NULL. */
void sv_voice_close(struct sv_voice *voice);

/* ---- The network thread's ---- */

struct sv_voice_stream_config {
	/* As agreed with this peer. Either all of a call's formats are music, or none. */
	struct sv_voice_format format;
	enum sv_payload_version version;
	struct sv_sender *sender;

	/* Called on the capture thread: must not block. Returns 0, or an errno value. */
	int (*send)(void *context, const struct sv_datagram *datagram);
	void *context;
};

/* Before or after the start. Takes over the sender, on failure too. NULL if memory is short or the
 * call has SV_VOICE_PEERS_MAX streams that are not removed. */
struct sv_voice_stream *sv_voice_add(struct sv_voice *voice,
                                     const struct sv_voice_stream_config *config,
                                     struct sv_error *err);

/* Takes an authentic payload of any length, and when it was received and when decrypted. */
void sv_voice_put(struct sv_voice_stream *stream, uint32_t counter, const uint8_t *payload,
                  size_t len, sv_time received_at, sv_time opened_at);

/* No later frame is sent to the peer; what has arrived from it is played, and fades out. Of the
 * functions here only sv_voice_stream_status() may follow, until the worker is told to release. */
void sv_voice_remove(struct sv_voice_stream *stream);

/* Of amplitude: 1 at first, and 0 for silence. */
void sv_voice_set_gain(struct sv_voice_stream *stream, float gain);

/* Holds from the next frame on. Any thread may call it. */
void sv_voice_mute(struct sv_voice *voice, bool is_muted);

/* Replaces the tone that is playing. */
void sv_voice_play(struct sv_voice *voice, enum sv_tone tone);

struct sv_voice_status {
	float level;    /* the peak of what is sent, lately; 1 is full scale */
	sv_time margin; /* from a frame's capture to its packets */
	struct sv_device_status microphone, speaker;
};

struct sv_voice_status sv_voice_status(struct sv_voice *voice);

struct sv_voice_stream_status {
	/* From the peer. While nothing arrives, the packets that are overdue count as lost. */
	struct sv_playout_stats playout; /* has the loss of late, the buffer and the counts */
	double total_loss;               /* the share of packets lost in the whole call */
	float level;                     /* before the gain */
	sv_time delay; /* mouth to ear, estimated, with the network's queue; 0 until it is known */

	/* To the peer. */
	uint64_t packets;
	uint64_t unsent;                /* packets for which `send` failed */
	struct sv_voice_format sending; /* the rung in use */
	bool is_reduced;                /* which is below the agreed format */
	double wire_kbit_per_s;         /* with the IP and UDP headers; 0 before the first packet */
	double peer_loss;               /* the share of our packets that it lately missed */

	/* Set while the link from a peer that cannot send less (payload 1) is too narrow for it: a
	 * format that would fit. Otherwise `frames_per_packet` is 0. */
	struct sv_voice_format advised;
};

/* `round_trip` is the connection's latest, or 0. */
struct sv_voice_stream_status
sv_voice_stream_status(struct sv_voice *voice, struct sv_voice_stream *stream, sv_time round_trip);
