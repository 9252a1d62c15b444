/* The meeting point: how one is named, and the topics that two people share on it. No I/O. */
#pragma once

#include "net/address.h"

#define SV_SERVER_PORT 8883
#define SV_SERVER_NONE "none"
#define SV_PIN_BYTES 20
#define SV_SERVER_TEXT_SIZE (SV_HOST_TEXT_SIZE + 1 + 2 * SV_PIN_BYTES)
#define SV_TOPIC_TEXT_SIZE 36

/* No message on a server is larger. */
#define SV_SERVER_MESSAGE_MAX (65 * 1024)

/* A datagram of this one byte tells a listener to look for voice messages or receipts. */
#define SV_MAIL_NOTICE 0x4d

/* The start of the SHA-256 of a certificate's public key (its SubjectPublicKeyInfo). */
struct sv_pin {
	uint8_t bytes[SV_PIN_BYTES];
};

struct sv_server {
	struct sv_host host; /* in lower case */
	bool has_pin;        /* without one, the system's authorities must vouch for `host` */
	struct sv_pin pin;
};

/* Reads HOST[:PORT][/PIN]. */
SV_MUST_USE bool sv_server_parse(struct sv_server *server, const char *text, struct sv_error *err);

/* Writes that, the same for equal servers, and returns `text`. */
char *sv_server_format(char text[static SV_SERVER_TEXT_SIZE], const struct sv_server *server);

bool sv_server_equal(const struct sv_server *a, const struct sv_server *b);

/* Reads socks5://HOST[:PORT]. */
SV_MUST_USE bool sv_proxy_parse(struct sv_host *proxy, const char *text, struct sv_error *err);

struct sv_topic {
	uint8_t bytes[16];
};

/* What two people's topics on one server are derived from. Wipe it. */
struct sv_topic_key {
	uint8_t secret[32];
	uint8_t own[32], peer[32];
};

/* From our X25519 call key and the peer's. False if the peer's key is not a usable one. */
SV_MUST_USE bool sv_topic_key_init(struct sv_topic_key *key, const uint8_t own_secret[static 32],
                                   const uint8_t own[static 32], const uint8_t peer[static 32],
                                   const struct sv_server *server);

enum sv_topic_direction {
	SV_TOPIC_TO_PEER,
	SV_TOPIC_FROM_PEER,
};

/* Our topic to the peer is the peer's topic from us. `purpose` is a short constant, and `number`
 * tells apart several topics of one purpose. */
struct sv_topic sv_topic_derive(const struct sv_topic_key *key, enum sv_topic_direction direction,
                                const char *purpose, uint32_t number);

/* "sv/" and 32 hexadecimal digits. Returns `text`. */
char *sv_topic_format(char text[static SV_TOPIC_TEXT_SIZE], const struct sv_topic *topic);
SV_MUST_USE bool sv_topic_parse(struct sv_topic *topic, const char *text);

/* A server knows the topics, so each datagram on them ends in a tag that it cannot make. Otherwise
 * it could call a listener that nobody else can reach. */
#define SV_LANE_TAG_BYTES 8

/* One direction of a path. Wipe it. */
struct sv_lane {
	struct sv_topic topic;
	uint8_t tag_key[16];
};

struct sv_lane sv_lane_derive(const struct sv_topic_key *key, enum sv_topic_direction direction,
                              const char *purpose);

void sv_lane_tag(uint8_t tag[static SV_LANE_TAG_BYTES], const struct sv_lane *lane,
                 const uint8_t *datagram, size_t len);

/* The length of the datagram that starts `message`, or 0 unless its tag follows. */
size_t sv_lane_verify(const struct sv_lane *lane, const uint8_t *message, size_t len);

static inline bool sv_topic_equal(const struct sv_topic *a, const struct sv_topic *b)
{
	return memcmp(a, b, sizeof *a) == 0;
}
