#include "net/server.h"

#include <sodium.h>
#include <stdio.h>
#include <strings.h>

#include "base/bytes.h"
#include "crypto/sha256/hkdf.h"

#define TOPIC_PREFIX "sv/"
#define TOPIC_LABEL "svoice topics 1"
#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789.-_:%"

enum {
	SOCKS_PORT = 1080
};

static bool parse_hex(uint8_t *bytes, size_t len, const char *text)
{
	return strlen(text) == 2 * len &&
	       sodium_hex2bin(bytes, len, text, 2 * len, NULL, NULL, NULL) == 0;
}

bool sv_server_parse(struct sv_server *server, const char *text, struct sv_error *err)
{
	const char *slash = strstr(text, "://") ? NULL : strchr(text, '/');
	char host[2 * SV_HOST_TEXT_SIZE], *name = server->host.name;

	*server = (struct sv_server){ .has_pin = slash != NULL };
	snprintf(host, sizeof host, "%.*s", slash ? (int)(slash - text) : (int)sizeof host - 1,
	         text);
	if (!sv_host_parse(&server->host, host, SV_SERVER_PORT, err))
		return false;
	for (char *letter = name; *letter; letter++)
		if (*letter >= 'A' && *letter <= 'Z')
			*letter += 'a' - 'A';
	if (name[strspn(name, HOST_CHARACTERS)])
		return sv_fail(err, SV_EXIT_USAGE,
		               "write HOST[:PORT][/PIN], as svoice server prints it",
		               "\"%s\" cannot be the name of a server", name);
	if (slash && !parse_hex(server->pin.bytes, SV_PIN_BYTES, slash + 1))
		return sv_fail(err, SV_EXIT_USAGE, "copy all that svoice server prints",
		               "the pin of the server %s is not %d hexadecimal digits", name,
		               2 * SV_PIN_BYTES);
	return true;
}

char *sv_server_format(char text[static SV_SERVER_TEXT_SIZE], const struct sv_server *server)
{
	char *end = text + strlen(sv_host_format(text, &server->host, SV_SERVER_PORT));

	if (server->has_pin) {
		*end++ = '/';
		sodium_bin2hex(end, 2 * SV_PIN_BYTES + 1, server->pin.bytes, SV_PIN_BYTES);
	}
	return text;
}

bool sv_server_equal(const struct sv_server *a, const struct sv_server *b)
{
	return strcmp(a->host.name, b->host.name) == 0 && a->host.port == b->host.port &&
	       a->has_pin == b->has_pin &&
	       (!a->has_pin || memcmp(&a->pin, &b->pin, sizeof a->pin) == 0);
}

bool sv_proxy_parse(struct sv_host *proxy, const char *text, struct sv_error *err)
{
	/* Other programs spell it with an h to have the proxy look names up, as svoice always does.
	 */
	static const char *const schemes[] = { "socks5://", "socks5h://" };

	if (strchr(text, '@'))
		return sv_fail(err, SV_EXIT_USAGE,
		               "use a proxy that asks for none, such as Tor or ssh -D",
		               "the proxy cannot have a login");
	for (size_t i = 0; i < SV_COUNT(schemes); i++)
		if (strncasecmp(text, schemes[i], strlen(schemes[i])) == 0)
			return sv_host_parse(proxy, text + strlen(schemes[i]), SOCKS_PORT, err);
	return sv_fail(err, SV_EXIT_USAGE,
	               "write socks5://HOST:PORT; Tor is socks5://127.0.0.1:9050",
	               "the proxy cannot be \"%s\"", text);
}

bool sv_topic_key_init(struct sv_topic_key *key, const uint8_t own_secret[static 32],
                       const uint8_t own[static 32], const uint8_t peer[static 32],
                       const struct sv_server *server)
{
	if (crypto_scalarmult(key->secret, own_secret, peer) != 0)
		return false;
	/* Without the port and the pin, which may differ between two ways to one server. */
	sv_hkdf(key->secret, sizeof key->secret, TOPIC_LABEL, strlen(TOPIC_LABEL), key->secret,
	        sizeof key->secret, server->host.name, strlen(server->host.name));
	memcpy(key->own, own, sizeof key->own);
	memcpy(key->peer, peer, sizeof key->peer);
	return true;
}

struct sv_topic sv_topic_derive(const struct sv_topic_key *key, enum sv_topic_direction direction,
                                const char *purpose, uint32_t number)
{
	uint8_t mac[SV_SHA256_LEN], number_bytes[4];
	struct sv_hmac_key mac_key;
	struct sv_hmac hmac;
	struct sv_topic topic;

	sv_store_be32(number_bytes, number);
	sv_hmac_key_init(&mac_key, key->secret, sizeof key->secret);
	sv_hmac_init(&hmac, &mac_key);
	sv_hmac_update(&hmac, direction == SV_TOPIC_TO_PEER ? key->own : key->peer,
	               sizeof key->own);
	sv_hmac_update(&hmac, number_bytes, sizeof number_bytes);
	sv_hmac_update(&hmac, purpose, strlen(purpose));
	sv_hmac_final(&hmac, mac);
	sv_hmac_key_wipe(&mac_key);
	memcpy(topic.bytes, mac, sizeof topic.bytes);
	return topic;
}

struct sv_lane sv_lane_derive(const struct sv_topic_key *key, enum sv_topic_direction direction,
                              const char *purpose)
{
	struct sv_lane lane = { .topic = sv_topic_derive(key, direction, purpose, 0) };
	struct sv_topic unpublished = sv_topic_derive(key, direction, purpose, 1);

	memcpy(lane.tag_key, unpublished.bytes, sizeof lane.tag_key);
	sv_wipe(&unpublished, sizeof unpublished);
	return lane;
}

void sv_lane_tag(uint8_t tag[static SV_LANE_TAG_BYTES], const struct sv_lane *lane,
                 const uint8_t *datagram, size_t len)
{
	crypto_shorthash_siphash24(tag, datagram, len, lane->tag_key);
}

size_t sv_lane_verify(const struct sv_lane *lane, const uint8_t *message, size_t len)
{
	uint8_t tag[SV_LANE_TAG_BYTES];

	if (len < sizeof tag)
		return 0;
	len -= sizeof tag;
	sv_lane_tag(tag, lane, message, len);
	return sodium_memcmp(tag, message + len, sizeof tag) == 0 ? len : 0;
}

char *sv_topic_format(char text[static SV_TOPIC_TEXT_SIZE], const struct sv_topic *topic)
{
	char *digits = stpcpy(text, TOPIC_PREFIX);

	sodium_bin2hex(digits, 2 * sizeof topic->bytes + 1, topic->bytes, sizeof topic->bytes);
	return text;
}

bool sv_topic_parse(struct sv_topic *topic, const char *text)
{
	return strncmp(text, TOPIC_PREFIX, strlen(TOPIC_PREFIX)) == 0 &&
	       parse_hex(topic->bytes, sizeof topic->bytes, text + strlen(TOPIC_PREFIX));
}
