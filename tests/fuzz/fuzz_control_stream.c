/* The control stream by itself, without the cost of keys. Records are: what to do (1), a length (2)
 * and, for a packet of the peer's, that many bytes of plaintext. */
#include <stdlib.h>

#include "channel/control_stream.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
	if (!holds)
		abort();
}

/* False where a connection would end. */
static bool take(struct sv_control_stream *stream, const uint8_t *plain, size_t len,
                 uint32_t counter)
{
	enum sv_control_stream_reading reading;
	struct sv_message message;

	if (!plain || !sv_control_stream_take(stream, plain, len, counter))
		return false;
	while ((reading = sv_control_stream_read(stream, &message)) == SV_CONTROL_STREAM_MESSAGE)
		require(message.len <= SV_MESSAGE_MAX &&
		        message.bytes + message.len <= stream->inbox + stream->inbox_len);
	require(stream->inbox_len <= sizeof stream->inbox);
	return reading == SV_CONTROL_STREAM_EMPTY;
}

static void flush(struct sv_control_stream *stream, uint32_t *counter, sv_time now)
{
	struct sv_control_stream_pace pace = { SV_SEGMENT_WINDOW, SV_RESEND_MIN };

	for (int packets = 0;; packets++) {
		uint8_t bytes[SV_SMALL_DATAGRAM_MAX - SV_HEADER_BYTES - SV_TAG_BYTES];
		struct sv_writer plain = sv_writer_of(bytes, sizeof bytes);

		if (!sv_control_stream_next_packet(stream, &plain, (*counter)++, pace, now))
			break;
		require(!plain.failed && packets <= SV_SEGMENT_WINDOW);
	}
	require(sv_control_stream_due(stream) > now);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sv_control_stream *stream = calloc(1, sizeof *stream);
	struct sv_reader in = sv_reader_of(data, size);
	uint64_t queued = 0;
	uint32_t counter = 0;

	for (sv_time now = 0; stream && in.len > 0 && !in.failed; now += 30 * SV_MS) {
		unsigned action = (unsigned)sv_read_uint(&in, 1);
		size_t len = (size_t)sv_read_uint(&in, 2);

		if (action % 2 == 0 && !take(stream, sv_read_span(&in, len), len, action))
			break;
		if (action % 2 &&
		    sv_control_stream_queue(stream, &(struct sv_message){ action, NULL, len }))
			queued += SV_MESSAGE_HEADER + len;
		flush(stream, &counter, now);
		require(stream->delivered + stream->outbox_len == queued);
	}
	free(stream);
	return 0;
}
