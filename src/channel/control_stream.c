#include "channel/control_stream.h"

/* Sending one this short costs little more than asking after it. */
#define SHORT_SEGMENT 128

_Static_assert(SV_PUBLIC_KEY_BYTES_MAX + SV_FIELD_HEADER <= SV_MESSAGE_MAX, "a key is one message");

bool sv_control_stream_queue(struct sv_control_stream *stream, const struct sv_message *message)
{
	size_t kept = message->type >= SV_MESSAGE_TYPE_MIN ? SV_CONTROL_STREAM_OWN_ROOM : 0;
	struct sv_writer out = sv_writer_of(stream->outbox + stream->outbox_len,
	                                    sizeof stream->outbox - stream->outbox_len);

	sv_write_uint(&out, message->type, 1);
	sv_write_uint(&out, message->len, 2);
	sv_write_bytes(&out, message->bytes, message->len);
	if (out.failed || message->len > SV_MESSAGE_MAX || out.capacity - out.len < kept)
		return false;
	stream->outbox_len += out.len;
	return true;
}

/* Sending */

static size_t offset_of(const struct sv_control_stream *stream, size_t index)
{
	size_t offset = 0;

	for (size_t i = 0; i < index; i++)
		offset += stream->flight[i].len;
	return offset;
}

static void put_lead(struct sv_control_stream *stream, struct sv_writer *plain,
                     enum sv_control_kind kind)
{
	unsigned held = 0;

	for (uint32_t ahead = 0; ahead < SV_SEGMENT_WINDOW; ahead++)
		if (stream->early[(stream->expected + ahead) % SV_SEGMENT_WINDOW].len)
			held |= 1u << ahead;
	sv_write_uint(plain, kind, 1);
	sv_write_uint(plain, stream->seen, 4);
	sv_write_uint(plain, stream->expected, 4);
	sv_write_uint(plain, held, 1);
	stream->owes_ack = false;
}

/* The first that is lost, or else a new one. NULL if there is neither. */
static struct sv_segment_in_flight *next_segment(struct sv_control_stream *stream,
                                                 struct sv_control_stream_pace pace, sv_time now)
{
	size_t unsent = stream->outbox_len - offset_of(stream, stream->flight_count);

	for (size_t i = 0; i < stream->flight_count; i++)
		if (stream->flight[i].is_lost)
			return &stream->flight[i];
	if (unsent == 0 || stream->flight_count >= pace.window)
		return NULL;
	sv_resend_start(&stream->resend, pace.resend_after, now);
	stream->flight[stream->flight_count] =
		(struct sv_segment_in_flight){ .len = SV_MIN(unsent, SV_SEGMENT_MAX) };
	return &stream->flight[stream->flight_count++];
}

bool sv_control_stream_next_packet(struct sv_control_stream *stream, struct sv_writer *plain,
                                   uint32_t counter, struct sv_control_stream_pace pace,
                                   sv_time now)
{
	bool is_overdue = stream->flight_count && sv_resend_is_due(&stream->resend, now);

	/* The segments may simply be slow, and then each repeat queues behind them. */
	if (is_overdue) {
		sv_resend_start(&stream->resend, 2 * stream->resend.interval, now);
		stream->flight[0].is_lost |= stream->flight[0].len <= SHORT_SEGMENT;
	}
	struct sv_segment_in_flight *segment = next_segment(stream, pace, now);

	if (segment) {
		size_t index = (size_t)(segment - stream->flight);

		put_lead(stream, plain, SV_CONTROL_SEGMENT);
		sv_write_uint(plain, (uint32_t)(stream->first_in_flight + index), 4);
		sv_write_bytes(plain, stream->outbox + offset_of(stream, index), segment->len);
		segment->counter = counter;
		segment->is_lost = false;
	} else if (is_overdue || stream->owes_ack) {
		put_lead(stream, plain, is_overdue ? SV_CONTROL_POLL : SV_CONTROL_ACK);
	}
	return plain->len > 0;
}

sv_time sv_control_stream_due(const struct sv_control_stream *stream)
{
	return stream->flight_count ? stream->resend.due : SV_NEVER;
}

/* Receiving */

static void take_ack(struct sv_control_stream *stream, uint32_t seen, uint32_t expected,
                     unsigned held)
{
	size_t count = (uint32_t)(expected - stream->first_in_flight);

	if (count > stream->flight_count)
		return; /* it was overtaken by a later one */
	size_t len = offset_of(stream, count);

	stream->outbox_len -= len;
	stream->delivered += len;
	memmove(stream->outbox, stream->outbox + len, stream->outbox_len);
	stream->flight_count -= count;
	stream->first_in_flight = expected;
	memmove(stream->flight, stream->flight + count,
	        stream->flight_count * sizeof *stream->flight);
	for (size_t i = 0; i < stream->flight_count; i++) {
		struct sv_segment_in_flight *segment = &stream->flight[i];

		segment->is_held |= held >> i & 1;
		segment->is_lost =
			!segment->is_held && (segment->is_lost || segment->counter < seen);
	}
}

bool sv_control_stream_take(struct sv_control_stream *stream, const uint8_t *plain, size_t len,
                            uint32_t counter)
{
	struct sv_reader in = sv_reader_of(plain, len);
	uint64_t kind = sv_read_uint(&in, 1);
	uint32_t seen = (uint32_t)sv_read_uint(&in, 4), expected = (uint32_t)sv_read_uint(&in, 4);
	unsigned held = (unsigned)sv_read_uint(&in, 1);
	bool is_segment = kind == SV_CONTROL_SEGMENT;
	uint32_t number = is_segment ? (uint32_t)sv_read_uint(&in, 4) : 0;

	if (in.failed || (is_segment && (in.len == 0 || in.len > SV_SEGMENT_MAX)))
		return false;
	take_ack(stream, seen, expected, held);
	stream->seen = SV_MAX(stream->seen, counter + 1);
	stream->owes_ack |= kind != SV_CONTROL_ACK;
	if (is_segment && number - stream->expected < SV_SEGMENT_WINDOW) {
		struct sv_early_segment *early = &stream->early[number % SV_SEGMENT_WINDOW];

		early->len = in.len;
		sv_read_bytes(&in, early->bytes, early->len);
	}
	return true;
}

enum sv_control_stream_reading sv_control_stream_read(struct sv_control_stream *stream,
                                                      struct sv_message *message)
{
	for (;;) {
		struct sv_reader in = sv_reader_of(stream->inbox + stream->inbox_taken,
		                                   stream->inbox_len - stream->inbox_taken);
		struct sv_early_segment *next =
			&stream->early[stream->expected % SV_SEGMENT_WINDOW];
		size_t waiting = in.len;

		message->type = (unsigned)sv_read_uint(&in, 1);
		message->len = (size_t)sv_read_uint(&in, 2);
		if (message->len > SV_MESSAGE_MAX)
			return SV_CONTROL_STREAM_BROKEN;
		message->bytes = sv_read_span(&in, message->len);
		if (!in.failed) {
			stream->inbox_taken += waiting - in.len;
			return SV_CONTROL_STREAM_MESSAGE;
		}
		if (next->len == 0)
			return SV_CONTROL_STREAM_EMPTY;
		/* Less than one message is waiting, so a segment fits after it. */
		memmove(stream->inbox, stream->inbox + stream->inbox_taken, waiting);
		memcpy(stream->inbox + waiting, next->bytes, next->len);
		stream->inbox_taken = 0;
		stream->inbox_len = waiting + next->len;
		next->len = 0;
		stream->expected++;
	}
}
