/* The receiving half of a call's voice: payloads in, in any order and at any time; steady sound
 * out, as early as the network allows. It conceals and repairs loss, follows the sender's clock,
 * fades to silence when the stream stops and picks it up again by itself, whichever end paused.
 * Only creation allocates. One thread. */
#pragma once

#include "frame/arrivals.h"

struct sv_playout;

/* As sv_reception_take() yields it. */
struct sv_received_packet {
	int64_t number; /* of its first frame */
	struct sv_layout layout;
	sv_time arrival;
	bool is_newest;

	/* The plan since it came: a frame is due `lag` after its time by the sender's clock, which
	 * is `wait` after the quickest packets bring it. */
	sv_time lag, wait;

	uint8_t payload[SV_PAYLOAD_MAX];
};

struct sv_playout_stats {
	/* The reception's part. */
	sv_time jitter; /* how much later than the quickest the average packet comes */
	sv_time queue;  /* how long packets now wait in the network, beyond the least of late */
	double loss;    /* the share of packets lately lost, from 0 to 1 */
	struct sv_voice_format format; /* of the newest packet */
	unsigned rung;                 /* that would fit the link */
	uint64_t received;
	uint64_t lost; /* packets that never came, though later ones did or they are long overdue */

	/* The playout's. */
	sv_time buffered; /* how long packets have lately waited between arrival and decoding */
	sv_time target;   /* the wait that the quickest packets are meant to have */
	double drift_ppm; /* how much faster the sender's clock runs than the playback device's */
	uint64_t late;    /* packets that came after their turn */

	/* Frames so far. */
	uint64_t decoded;   /* from their own packet */
	uint64_t recovered; /* from the protection in a later packet */
	uint64_t concealed; /* made up */

	/* Sound added to lengthen the delay, and removed to shorten it. */
	sv_time stretched, shortened;

	/* The packet whose first frame was last decoded; valid once `decoded` is not 0. */
	struct sv_playout_mark {
		uint32_t counter; /* in packets of the agreed length, whatever the rung */
		sv_time arrival;
		sv_time decoded_at; /* the `now` of the call that decoded it */
	} last;
};

/* NULL on failure. */
struct sv_playout *sv_playout_new(const struct sv_voice_format *format, struct sv_error *err);

/* Wipes the speech that it holds. Harmless on NULL. */
void sv_playout_free(struct sv_playout *playout);

/* Put all that has arrived just before you ask for sound. */
void sv_playout_put(struct sv_playout *playout, const struct sv_received_packet *packet);

/* How much sound it holds that has not been played. */
sv_time sv_playout_backlog(const struct sv_playout *playout);

/* Yields the next piece of sound and returns its length, never 0: a frame, give or take its
 * stretching, or a few milliseconds while a packet is overdue. Ask as late as you can, since what
 * has not arrived by then is concealed. `now` is the present, and `heard_at` is when the piece will
 * leave the speaker, both on the clock of the arrivals. */
size_t sv_playout_next(struct sv_playout *playout, float sound[static SV_BLOCK_MAX], sv_time now,
                       sv_time heard_at);

/* Cheap enough to call after every piece. */
struct sv_playout_stats sv_playout_stats(const struct sv_playout *playout);
