/* Version 1 of the protocol in numbers: layouts, time-outs and limits. See docs/protocol.md. */
#pragma once

#include "base/bytes.h"
#include "base/clock.h"
#include "net/path.h"

#define SV_PROTOCOL_VERSION 1
#define SV_PROTOCOL_NAME "Noise_XXhfs_25519+NTRUHPS2048677_AESGCM_SHA256"
#define SV_MAGIC "svc"

/* A datagram's first byte. None is STUN's or TURN's, which may share the port. */
enum sv_datagram_type {
	SV_TYPE_MESSAGE1 = 0xf1,
	SV_TYPE_MESSAGE2 = 0xf2,
	SV_TYPE_MESSAGE3 = 0xf3,
	SV_TYPE_COOKIE = 0xf4,
	SV_TYPE_VERSION = 0xf5,
	SV_TYPE_CONTROL = 0xf6,
	SV_TYPE_VOICE = 0xf7,
};

enum {
	/* Message 1 and the version reply start: type, magic, version, caller's id. */
	SV_PREAMBLE_BYTES = 8,
	/* All others start: type, receiver's id. Control and voice packets add a counter. */
	SV_ADDRESSED_BYTES = 4,
	SV_HEADER_BYTES = 8,

	SV_COOKIE_BYTES = 16,
	SV_MESSAGE1_BYTES = 1120, /* the least; more than message 2, so nothing is amplified */
	SV_SECRET_BYTES = 32,
	SV_TAG_BYTES = 16,
	SV_INBAND_BYTES = 2,

	SV_ID_MASK = 0xffffff,
	SV_EPOCH_SHIFT = 12,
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
	SV_FIELD_TYPES,
};

enum sv_control_kind {
	SV_CONTROL_ACK,
	SV_CONTROL_END,
	/* These, and any that a later release adds, are numbered and acknowledged. */
	SV_CONTROL_RINGING,
	SV_CONTROL_KEYS,
	SV_CONTROL_ANSWER,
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
};

#define SV_RESEND_MIN (100 * SV_MS)
#define SV_RESEND_MAX SV_SECOND
#define SV_KEEPALIVE_INTERVAL (250 * SV_MS)
#define SV_HALF_OPEN_LIFETIME (15 * SV_SECOND)
#define SV_SETUP_SILENCE_MAX (10 * SV_SECOND)
#define SV_RING_MAX (60 * SV_SECOND)
#define SV_CALL_SILENCE_MAX (30 * SV_SECOND)
#define SV_DEAF_AFTER (2 * SV_SECOND)
#define SV_CLOSED_CALL_LIFETIME (30 * SV_SECOND)
#define SV_OLD_EPOCH_LIFETIME (2 * SV_SECOND)

static inline void sv_put_addressed(uint8_t *datagram, enum sv_datagram_type type, uint32_t id)
{
	sv_store_be32(datagram, (uint32_t)type << 24 | id);
}

static inline uint32_t sv_receiver_id(const uint8_t *datagram)
{
	return sv_load_be32(datagram) & SV_ID_MASK;
}

static inline uint32_t sv_packet_counter(const uint8_t *packet)
{
	return sv_load_be32(packet + SV_ADDRESSED_BYTES);
}

static inline void sv_put_preamble(uint8_t *datagram, enum sv_datagram_type type,
                                   uint32_t caller_id)
{
	datagram[0] = (uint8_t)type;
	for (size_t i = 0; i < 3; i++)
		datagram[1 + i] = (uint8_t)SV_MAGIC[i];
	sv_store_be32(datagram + 4, (uint32_t)SV_PROTOCOL_VERSION << 24 | caller_id);
}

static inline bool sv_has_preamble(const uint8_t *datagram, size_t len)
{
	return len >= SV_PREAMBLE_BYTES && memcmp(datagram + 1, SV_MAGIC, 3) == 0;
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
