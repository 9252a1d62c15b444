/* Version 2's control stream: messages that arrive once and in order, cut into small segments.
 * A segment is sent again when the peer has seen a later packet without it, and timers send only a
 * few bytes, so nothing piles up on a thin link, however wrong the guess at the round trip. */
#pragma once

#include "channel/channel.h"
#include "channel/rate.h"

#define SV_MESSAGE_HEADER 3
#define SV_FRAMED_MAX ((size_t)SV_MESSAGE_HEADER + SV_MESSAGE_MAX)
#define SV_CONTROL_STREAM_OWN_ROOM (2 * SV_FRAMED_MAX) /* kept for the messages of setting up */

struct sv_segment_in_flight {
	size_t len;
	uint32_t counter; /* of the packet that last carried it */
	bool is_held, is_lost;
};

/* Zeroed, it is ready. */
struct sv_control_stream {
	uint8_t outbox[SV_MESSAGES_IN_FLIGHT * SV_FRAMED_MAX + SV_CONTROL_STREAM_OWN_ROOM];
	size_t outbox_len;
	uint64_t delivered; /* bytes that have left the outbox */
	struct sv_segment_in_flight flight[SV_SEGMENT_WINDOW];
	size_t flight_count;
	uint32_t first_in_flight;
	struct sv_resend resend;

	struct sv_early_segment {
		size_t len;
		uint8_t bytes[SV_SEGMENT_MAX];
	} early[SV_SEGMENT_WINDOW]; /* by number, round and round */
	uint32_t expected, seen;    /* the second is one more than the peer's highest counter */
	uint8_t inbox[SV_FRAMED_MAX + SV_SEGMENT_MAX];
	size_t inbox_len, inbox_taken;
	bool owes_ack;
};

struct sv_message {
	unsigned type;
	const uint8_t *bytes;
	size_t len;
};

/* False if it is too long, or there is no room. */
SV_MUST_USE bool sv_control_stream_queue(struct sv_control_stream *stream,
                                         const struct sv_message *message);

struct sv_control_stream_pace {
	size_t window; /* at most SV_SEGMENT_WINDOW */
	sv_time resend_after;
};

/* Writes the plaintext of the next packet, which will bear `counter`. False if none is due. */
bool sv_control_stream_next_packet(struct sv_control_stream *stream, struct sv_writer *plain,
                                   uint32_t counter, struct sv_control_stream_pace pace,
                                   sv_time now);
sv_time sv_control_stream_due(const struct sv_control_stream *stream);

/* Takes the plaintext of a new, authentic ACK, POLL or SEGMENT. False if it breaks the rules. */
SV_MUST_USE bool sv_control_stream_take(struct sv_control_stream *stream, const uint8_t *plain,
                                        size_t len, uint32_t counter);

enum sv_control_stream_reading {
	SV_CONTROL_STREAM_EMPTY,
	SV_CONTROL_STREAM_MESSAGE, /* which lasts until the next call */
	SV_CONTROL_STREAM_BROKEN,
};

/* Call it after each sv_control_stream_take(), until it is empty. */
enum sv_control_stream_reading sv_control_stream_read(struct sv_control_stream *stream,
                                                      struct sv_message *message);
