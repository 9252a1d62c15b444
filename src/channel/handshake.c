#include "channel/handshake.h"

#include <sodium.h>

#include "channel/words.h"
#include "crypto/sha256/hkdf.h"

struct tokens {
	size_t count;
	enum sv_noise_token at[6];
};

#define TOKENS(...)                                                                                \
	{                                                                                          \
		sizeof((enum sv_noise_token[]){ __VA_ARGS__ }) / sizeof(enum sv_noise_token),      \
		{                                                                                  \
			__VA_ARGS__                                                                \
		}                                                                                  \
	}

static const struct pattern {
	const char *name;
	unsigned protocol;
	enum sv_datagram_type hello_type;
	const struct sv_kem *kem;
	struct tokens hello, reply, confirm;
} patterns[] = {
	[SV_PATTERN_V1] = {
		"Noise_XXhfs_25519+NTRUHPS2048677_AESGCM_SHA256", 1, SV_TYPE_HELLO, &sv_kem_ntru,
		TOKENS(SV_NOISE_E, SV_NOISE_E1),
		TOKENS(SV_NOISE_E, SV_NOISE_EE, SV_NOISE_EKEM1, SV_NOISE_S, SV_NOISE_ES),
		TOKENS(SV_NOISE_S, SV_NOISE_SE),
	},
	[SV_PATTERN_FIRST_CONTACT] = {
		"Noise_XXhfs_25519+MLKEM768_AESGCM_SHA256", 2, SV_TYPE_FIRST_HELLO, &sv_kem_mlkem,
		TOKENS(SV_NOISE_E, SV_NOISE_E1),
		TOKENS(SV_NOISE_E, SV_NOISE_EE, SV_NOISE_EKEM1, SV_NOISE_S, SV_NOISE_ES),
		TOKENS(SV_NOISE_S, SV_NOISE_SE),
	},
	[SV_PATTERN_PAIRING] = {
		"svoice_pairing_25519+MLKEM768_AESGCM_SHA256", 2, SV_TYPE_FIRST_HELLO, &sv_kem_mlkem,
		TOKENS(SV_NOISE_E, SV_NOISE_E1),
		TOKENS(SV_NOISE_E, SV_NOISE_EE, SV_NOISE_PSK, SV_NOISE_EKEM1, SV_NOISE_S, SV_NOISE_ES),
		TOKENS(SV_NOISE_S, SV_NOISE_SE),
	},
	/* The REPLY ends in `skem` if the listener has pinned the caller. */
	[SV_PATTERN_SAVED] = {
		"svoice_saved_25519+MLKEM768_AESGCM_SHA256", 2, SV_TYPE_HELLO, &sv_kem_mlkem,
		TOKENS(SV_NOISE_E, SV_NOISE_SKEM, SV_NOISE_ES, SV_NOISE_E1, SV_NOISE_S, SV_NOISE_SS),
		TOKENS(SV_NOISE_E, SV_NOISE_EE, SV_NOISE_EKEM1, SV_NOISE_SE),
		{ 0 },
	},
};

unsigned sv_pattern_protocol(enum sv_pattern_id pattern)
{
	return patterns[pattern].protocol;
}

enum sv_datagram_type sv_pattern_hello_type(enum sv_pattern_id pattern)
{
	return patterns[pattern].hello_type;
}

unsigned sv_highest_protocol(const struct sv_identity *identity)
{
	return identity->public_key.has_v2_keys ? SV_PROTOCOL_MAX : 1;
}

uint32_t sv_random_id(void)
{
	uint8_t bytes[4];

	randombytes_buf(bytes, sizeof bytes);
	return sv_load_be32(bytes) & SV_ID_MASK;
}

/* Messages */

static bool write_tokens(struct sv_noise *noise, const struct tokens *tokens, struct sv_writer *out)
{
	for (size_t i = 0; i < tokens->count; i++)
		if (!sv_noise_write_token(noise, tokens->at[i], out))
			return false;
	return true;
}

static bool read_tokens(struct sv_noise *noise, const struct tokens *tokens, struct sv_reader *in)
{
	for (size_t i = 0; i < tokens->count; i++)
		if (!sv_noise_read_token(noise, tokens->at[i], in))
			return false;
	return true;
}

static bool write_payload(struct sv_noise *noise, const struct sv_writer *fields,
                          struct sv_writer *out)
{
	return !fields->failed && sv_noise_write_payload(noise, fields->bytes, fields->len, out);
}

static bool read_payload(struct sv_handshake *handshake, struct sv_handshake_payload *payload,
                         struct sv_reader *in)
{
	struct sv_writer plain = sv_writer_of(payload->bytes, sizeof payload->bytes);

	if (!sv_noise_read_payload(&handshake->noise, in, &plain))
		return false;
	payload->fields =
		sv_fields_of(patterns[handshake->pattern].protocol, plain.bytes, plain.len);
	return true;
}

/* Brings the message that `out` has begun to whole units, and to at least `least` bytes. */
static void put_padding(struct sv_writer *fields, const struct sv_noise *noise,
                        const struct sv_writer *out, size_t least)
{
	size_t len = out->len + fields->len + SV_FIELD_HEADER + sv_noise_tag_bytes(noise);
	size_t padded = (SV_MAX(len, least) + SV_UNITS - 1) / SV_UNITS * SV_UNITS;

	sv_write_field(fields, SV_FIELD_PADDING, NULL, padded - len);
}

static void put_versions(struct sv_writer *fields, const struct sv_identity *identity)
{
	static const uint8_t versions[SV_PROTOCOL_MAX] = { 1, 2 };

	sv_write_field(fields, SV_FIELD_VERSIONS, versions, sv_highest_protocol(identity));
}

static bool take_versions(struct sv_handshake *handshake, const struct sv_fields *fields)
{
	const struct sv_field *list = &fields->at[SV_FIELD_VERSIONS];

	if (!fields->understood || !list->value)
		return false;
	for (unsigned version = 1; version <= sv_highest_protocol(handshake->noise.identity);
	     version++)
		if (memchr(list->value, (int)version, list->len))
			handshake->common_version = version;
	return memchr(list->value, (int)patterns[handshake->pattern].protocol, list->len) != NULL;
}

void sv_hello_mac_key(uint8_t key[static SV_SECRET_BYTES], enum sv_pattern_id pattern,
                      const struct sv_public_key *listener, const uint8_t *psk)
{
	static const char label[] = "svoice 2 hello";
	struct sv_sha256 hash;

	sv_sha256_init(&hash);
	sv_sha256_update(&hash, label, sizeof label - 1);
	if (pattern == SV_PATTERN_PAIRING)
		sv_sha256_update(&hash, psk, SV_SECRET_BYTES);
	if (pattern == SV_PATTERN_SAVED) {
		sv_sha256_update(&hash, listener->call, sizeof listener->call);
		sv_sha256_update(&hash, listener->call_mlkem, sizeof listener->call_mlkem);
	}
	sv_sha256_final(&hash, key);
	sv_wipe(&hash, sizeof hash);
}

static void start(struct sv_handshake *handshake, bool initiator,
                  const struct sv_identity *identity, const struct sv_public_key *listener,
                  const uint8_t *psk)
{
	const struct pattern *pattern = &patterns[handshake->pattern];
	struct sv_noise *noise = &handshake->noise;
	uint8_t preamble[SV_PREAMBLE_BYTES];
	struct sv_writer prologue = sv_writer_of(preamble, sizeof preamble);

	sv_write_preamble(&prologue, pattern->hello_type, pattern->protocol,
	                  initiator ? handshake->own_id : handshake->peer_id);
	sv_noise_start(noise, pattern->name, pattern->kem, initiator, identity);
	sv_noise_mix_hash(noise, prologue.bytes, prologue.len);
	if (handshake->pattern == SV_PATTERN_SAVED)
		sv_noise_mix_hash(noise, listener->call, sizeof listener->call);
	if (handshake->pattern == SV_PATTERN_PAIRING)
		memcpy(noise->psk, psk, sizeof noise->psk);
}

static void derive_reply_mac_key(struct sv_handshake *handshake)
{
	static const char label[] = "svoice 2 reply";
	const struct sv_noise *noise = &handshake->noise;

	sv_hkdf(handshake->reply_mac_key, SV_SECRET_BYTES, noise->hash, sizeof noise->hash,
	        noise->chain, sizeof noise->chain, label, sizeof label - 1);
}

bool sv_hello_write(struct sv_handshake *handshake, struct sv_noise_message *out,
                    const struct sv_identity *identity, const struct sv_public_key *listener,
                    const uint8_t *psk)
{
	const struct pattern *pattern = &patterns[handshake->pattern];
	struct sv_noise *noise = &handshake->noise;
	uint8_t bytes[SV_DATAGRAM_MAX];
	struct sv_writer fields = sv_writer_of(bytes, sizeof bytes);
	struct sv_writer hello = sv_writer_of(out->bytes, sizeof out->bytes);

	start(handshake, true, identity, listener, psk);
	sv_hello_mac_key(handshake->hello_mac_key, handshake->pattern, listener, psk);
	handshake->post_quantum_auth = handshake->pattern == SV_PATTERN_SAVED;
	if (handshake->post_quantum_auth) {
		memcpy(noise->remote_static, listener->call, sizeof noise->remote_static);
		noise->remote_static_kem = listener->call_mlkem;
	}
	if (!write_tokens(noise, &pattern->hello, &hello))
		return false;
	put_versions(&fields, identity);
	put_padding(&fields, noise, &hello,
	            pattern->protocol == 1 ? SV_HELLO_V1_MIN : SV_HELLO_V2_MIN);
	if (!write_payload(noise, &fields, &hello))
		return false;
	derive_reply_mac_key(handshake);
	out->len = hello.len;
	return true;
}

bool sv_hello_read(struct sv_handshake *handshake, const struct sv_noise_message *hello,
                   const struct sv_identity *identity, const uint8_t *psk)
{
	struct sv_reader in = sv_reader_of(hello->bytes, hello->len);
	struct sv_handshake_payload payload;

	start(handshake, false, identity, &identity->public_key, psk);
	if (!read_tokens(&handshake->noise, &patterns[handshake->pattern].hello, &in) ||
	    !read_payload(handshake, &payload, &in))
		return false;
	derive_reply_mac_key(handshake);
	return take_versions(handshake, &payload.fields);
}

bool sv_reply_write(struct sv_handshake *handshake, struct sv_noise_message *out,
                    const struct sv_public_key *pin)
{
	const struct pattern *pattern = &patterns[handshake->pattern];
	struct sv_noise *noise = &handshake->noise;
	uint8_t bytes[SV_DATAGRAM_MAX], id[4], commitment[SV_SECRET_BYTES];
	struct sv_writer fields = sv_writer_of(bytes, sizeof bytes);
	struct sv_writer reply = sv_writer_of(out->bytes, sizeof out->bytes);

	randombytes_buf(handshake->opening, sizeof handshake->opening);
	sv_words_commit(commitment, handshake->opening);
	sv_store_be32(id, handshake->own_id);
	put_versions(&fields, noise->identity);
	sv_write_field(&fields, SV_FIELD_ID, id + 1, SV_ID_BYTES);
	sv_write_field(&fields, SV_FIELD_COMMITMENT, commitment, sizeof commitment);

	handshake->post_quantum_auth = pin && handshake->pattern == SV_PATTERN_SAVED;
	if (handshake->post_quantum_auth) {
		noise->remote_static_kem = pin->call_mlkem;
		sv_public_key_hash(handshake->pin_hash, pin);
	}
	if (!write_tokens(noise, &pattern->reply, &reply) ||
	    (handshake->post_quantum_auth && !sv_noise_write_token(noise, SV_NOISE_SKEM, &reply)))
		return false;
	if (pattern->protocol > 1)
		put_padding(&fields, noise, &reply, 0);
	if (!write_payload(noise, &fields, &reply))
		return false;
	out->len = reply.len;
	return true;
}

bool sv_reply_read(struct sv_handshake *handshake, const struct sv_noise_message *reply)
{
	struct sv_reader in = sv_reader_of(reply->bytes, reply->len);
	struct sv_handshake_payload payload;
	uint8_t id[4] = { 0 };

	if (!read_tokens(&handshake->noise, &patterns[handshake->pattern].reply, &in))
		return false;
	bool has_skem =
		handshake->pattern == SV_PATTERN_SAVED && in.len > SV_MLKEM_CIPHERTEXT_BYTES;

	if ((has_skem && !sv_noise_read_token(&handshake->noise, SV_NOISE_SKEM, &in)) ||
	    !read_payload(handshake, &payload, &in) || !take_versions(handshake, &payload.fields) ||
	    !sv_field_copy(id + 1, SV_ID_BYTES, &payload.fields.at[SV_FIELD_ID]))
		return false;
	handshake->peer_id = sv_load_be32(id);
	return sv_field_copy(handshake->commitment, sizeof handshake->commitment,
	                     &payload.fields.at[SV_FIELD_COMMITMENT]);
}

bool sv_confirm_write(struct sv_handshake *handshake, struct sv_wire_datagram *out,
                      const struct sv_terms *proposal, const struct sv_public_key *pin)
{
	const struct pattern *pattern = &patterns[handshake->pattern];
	uint8_t bytes[SV_DATAGRAM_MAX], random[SV_SECRET_BYTES];
	struct sv_writer fields = sv_writer_of(bytes, sizeof bytes);
	struct sv_writer confirm = sv_writer_of(out->bytes, sizeof out->bytes);

	randombytes_buf(random, sizeof random);
	sv_write_field(&fields, SV_FIELD_RANDOM, random, sizeof random);
	if (pattern->protocol == 1)
		sv_public_key_put(&fields, &handshake->noise.identity->public_key, 1);
	sv_terms_put_proposal(&fields, proposal, pattern->protocol);
	sv_saved_key_put(&fields, pin);
	sv_write_addressed(&confirm, SV_TYPE_CONFIRM, handshake->peer_id);
	if (!write_tokens(&handshake->noise, &pattern->confirm, &confirm))
		return false;
	if (pattern->protocol > 1)
		put_padding(&fields, &handshake->noise, &confirm, SV_CONFIRM_V2_MIN);
	if (!write_payload(&handshake->noise, &fields, &confirm))
		return false;
	out->len = confirm.len;
	return true;
}

bool sv_confirm_read(struct sv_handshake *handshake, struct sv_handshake_payload *payload,
                     const uint8_t *bytes, size_t len)
{
	struct sv_reader in = sv_reader_of(bytes, len);

	return sv_read_span(&in, SV_ADDRESSED_BYTES) &&
	       read_tokens(&handshake->noise, &patterns[handshake->pattern].confirm, &in) &&
	       read_payload(handshake, payload, &in);
}

/* Keys */

/* The hash goes in so that only one who has seen all three messages has the keys: a control
 * packet then proves that CONFIRM reached the address that it was sent to. */
static void derive(void *out, size_t len, const struct sv_handshake *handshake,
                   const uint8_t key[static 32], const char *label)
{
	sv_hkdf(out, len, handshake->noise.hash, SV_NOISE_HASH_BYTES, key, 32, label,
	        strlen(label));
}

void sv_handshake_secrets(struct sv_call_secrets *secrets, const struct sv_handshake *handshake)
{
	static const char label[] = "svoice 1 direction";
	bool initiator = handshake->noise.initiator;
	uint8_t keys[2][32];

	sv_noise_split(&handshake->noise, keys);
	derive(&secrets->sending, sizeof secrets->sending, handshake, keys[!initiator], label);
	derive(&secrets->receiving, sizeof secrets->receiving, handshake, keys[initiator], label);
	sv_wipe(keys, sizeof keys);
}

void sv_handshake_response(uint8_t response[static SV_SECRET_BYTES],
                           const struct sv_handshake *handshake,
                           const uint8_t shared[static SV_KEM_SHARED_BYTES])
{
	derive(response, SV_SECRET_BYTES, handshake, shared, "svoice 2 response");
}

void sv_public_key_put(struct sv_writer *out, const struct sv_public_key *key, unsigned protocol)
{
	uint8_t list[SV_PUBLIC_KEY_BYTES_MAX];

	sv_write_field(out, SV_FIELD_PUBLIC_KEY, list, sv_public_key_encode(list, key, protocol));
}

bool sv_public_key_take(struct sv_public_key *key, const struct sv_fields *fields,
                        const struct sv_handshake *handshake)
{
	const struct sv_field *list = &fields->at[SV_FIELD_PUBLIC_KEY];

	return list->value && sv_public_key_decode(key, list->value, list->len) &&
	       memcmp(key->call, handshake->noise.remote_static, SV_X25519_BYTES) == 0;
}

void sv_saved_key_put(struct sv_writer *out, const struct sv_public_key *pin)
{
	uint8_t hash[SV_KEY_HASH_BYTES];

	if (!pin)
		return;
	sv_public_key_hash(hash, pin);
	sv_write_field(out, SV_FIELD_SAVED_KEY, hash, sizeof hash);
}

bool sv_saved_key_is(const struct sv_fields *fields, const struct sv_public_key *key)
{
	uint8_t named[SV_KEY_HASH_BYTES], hash[SV_KEY_HASH_BYTES];

	if (!sv_field_copy(named, sizeof named, &fields->at[SV_FIELD_SAVED_KEY]))
		return false;
	sv_public_key_hash(hash, key);
	return sodium_memcmp(named, hash, sizeof hash) == 0;
}
