/* Both versions of the protocol in numbers: layouts, time-outs and limits. See docs/protocol.md. */
#pragma once

#include "base/bytes.h"
#include "base/clock.h"
#include "base/fields.h"
#include "net/path.h"

#define SV_PROTOCOL_MAX 2
#define SV_MAGIC "svc"

/* A datagram's first byte. None is STUN's or TURN's, which may share the port. */
enum sv_datagram_type {
	SV_TYPE_HELLO = 0xf1, /* of version 1, or to a saved peer in version 2 */
	SV_TYPE_REPLY_V1 = 0xf2,
	SV_TYPE_CONFIRM = 0xf3,
	SV_TYPE_COOKIE = 0xf4,
	SV_TYPE_VERSION = 0xf5,
	SV_TYPE_CONTROL = 0xf6,
	SV_TYPE_VOICE = 0xf7,
	SV_TYPE_FIRST_HELLO = 0xf8, /* a type of its own, which 1.0 drops without a word */
	SV_TYPE_REPLY = 0xf9,
	SV_TYPE_KEY_HINT = 0xfa,
};

enum {
	/* A HELLO and the version reply start: type, magic, version, caller's id. */
	SV_PREAMBLE_BYTES = 8,
	/* All others start: type, receiver's id. Control and voice packets add a counter. */
	SV_ADDRESSED_BYTES = 4,
	SV_HEADER_BYTES = 8,
	SV_ID_BYTES = 3,
	SV_ID_MASK = 0xffffff,

	SV_COOKIE_BYTES = 16,
	SV_SHORT_COOKIE_BYTES = 8, /* what version 2 has room to show of it */
	SV_SECRET_BYTES = 32,
	SV_TAG_BYTES = 16,
	SV_INBAND_BYTES = 2,

	/* The least for a HELLO's Noise message: more than the REPLY, so nothing is amplified. */
	SV_HELLO_V1_MIN = 1096,
	SV_HELLO_V2_MIN = 1280,
	SV_CONFIRM_V2_MIN = 192, /* so that its length does not show the terms */
	SV_NOISE_MESSAGE_MAX = 3072,
	SV_UNITS = 8, /* a HELLO or REPLY is so many equal units, and a part carries some */

	/* Version 2 can be set up on a path that takes no more. */
	SV_SMALL_DATAGRAM_MAX = 700,
	SV_SEGMENT_MAX = 640,
	SV_SEGMENT_WINDOW = 8,
	SV_PROBE_BYTES = 8,

	SV_EPOCH_LENGTH = 4096, /* counters, with frames of 22.5 ms */
	SV_EPOCHS_AHEAD = 2,
};

enum sv_field_type {
	SV_FIELD_PADDING,
	SV_FIELD_VERSIONS,
	SV_FIELD_ID,
	SV_FIELD_COMMITMENT,
	SV_FIELD_RANDOM,
	SV_FIELD_PUBLIC_KEY,
	SV_FIELD_FORMAT,
	SV_FIELD_SUITE,
	SV_FIELD_MIRROR,
	SV_FIELD_OPENING,
	SV_FIELD_FRAME_KEY,
	SV_FIELD_REASON,
	SV_FIELD_TYPES_V1,
	SV_FIELD_MUSIC_FORMAT = SV_FIELD_TYPES_V1,
	SV_FIELD_MUSIC,
	SV_FIELD_GROUP,
	SV_FIELD_SAVED_KEY,
	SV_FIELD_CIPHERTEXT,
	SV_FIELD_RESPONSE,
	SV_FIELD_TYPES,
};

/* The first byte of a control packet's plaintext. Version 1 has the first two, and then puts a
 * message's type here. */
enum sv_control_kind {
	SV_CONTROL_ACK,
	SV_CONTROL_END,
	SV_CONTROL_POLL,
	SV_CONTROL_SEGMENT,
	SV_CONTROL_PROBE,
	SV_CONTROL_PROOF,
};

/* The messages that set up a connection. Version 1 has the first three. */
enum sv_setup_type {
	SV_SETUP_RINGING = 2,
	SV_SETUP_FRAME_KEY,
	SV_SETUP_ANSWER,
	SV_SETUP_ACCEPTED,
	SV_SETUP_CHALLENGE,
	SV_SETUP_RESPONSE,
	SV_SETUP_PUBLIC_KEY,
};

enum sv_end_code {
	SV_CODE_FAILED,
	SV_CODE_HUNG_UP,
	SV_CODE_REJECTED,
	SV_CODE_BUSY,
	SV_CODE_NO_ANSWER,
	SV_CODE_HEARD_NOTHING,
	SV_CODE_REFUSED_SUITE,
	SV_CODE_REFUSED_TERMS,
	SV_CODE_FULL, /* version 2, from here on */
	SV_CODE_REMOVED,
};

#define SV_RESEND_MIN (100 * SV_MS)
#define SV_RESEND_MAX (1250 * SV_MS) /* a full datagram takes nearly so long at 9.6 kbit/s */
#define SV_HALF_OPEN_LIFETIME (15 * SV_SECOND)
#define SV_UNREACHABLE_AFTER (8 * SV_SECOND) /* of one HELLO, repeated despite the REPLY */
#define SV_SETUP_SILENCE_MAX (10 * SV_SECOND)
#define SV_RING_MAX (60 * SV_SECOND)
#define SV_CALL_SILENCE_MAX (30 * SV_SECOND)
#define SV_DEAF_AFTER (2 * SV_SECOND)
#define SV_CLOSED_CALL_LIFETIME (30 * SV_SECOND)
#define SV_OLD_EPOCH_LIFETIME (2 * SV_SECOND)

/* A whole datagram, kept to be sent or sent again. */
struct sv_wire_datagram {
	size_t len;
	uint8_t bytes[SV_DATAGRAM_MAX];
};

/* The fields of an authentic message. They point into its plaintext. */
struct sv_fields {
	bool understood; /* else they are broken, or one is critical and unknown */
	struct sv_field at[SV_FIELD_TYPES];
};

static inline struct sv_fields sv_fields_of(unsigned protocol, const uint8_t *bytes, size_t len)
{
	struct sv_fields fields = { 0 };

	fields.understood = sv_fields_parse(
		fields.at, protocol == 1 ? SV_FIELD_TYPES_V1 : SV_FIELD_TYPES, bytes, len);
	return fields;
}

static inline void sv_write_addressed(struct sv_writer *out, enum sv_datagram_type type,
                                      uint32_t id)
{
	sv_write_uint(out, type, 1);
	sv_write_uint(out, id, SV_ID_BYTES);
}

static inline void sv_write_preamble(struct sv_writer *out, enum sv_datagram_type type,
                                     unsigned version, uint32_t caller_id)
{
	sv_write_uint(out, type, 1);
	sv_write_bytes(out, SV_MAGIC, sizeof SV_MAGIC - 1);
	sv_write_uint(out, version, 1);
	sv_write_uint(out, caller_id, SV_ID_BYTES);
}

/* These take a datagram of at least SV_HEADER_BYTES. */

static inline uint32_t sv_receiver_id(const uint8_t *datagram)
{
	return sv_load_be32(datagram) & SV_ID_MASK;
}

static inline uint32_t sv_packet_counter(const uint8_t *packet)
{
	return sv_load_be32(packet + SV_ADDRESSED_BYTES);
}

static inline bool sv_has_preamble(const uint8_t *datagram)
{
	return memcmp(datagram + 1, SV_MAGIC, sizeof SV_MAGIC - 1) == 0;
}

static inline unsigned sv_preamble_version(const uint8_t *datagram)
{
	return datagram[4];
}

static inline uint32_t sv_preamble_id(const uint8_t *datagram)
{
	return sv_load_be32(datagram + 4) & SV_ID_MASK;
}

/* What became of a datagram. */
enum sv_verdict {
	SV_TAKEN,
	SV_MALFORMED,
	SV_STRAY,
	SV_FORGED,
	SV_REPLAYED,
	SV_THROTTLED,
};
