#include "channel/handshake.h"

#include <sodium.h>

#include "channel/agreement.h"
#include "crypto/sha256/hkdf.h"

#define MESSAGE1_NOISE_OFFSET (SV_PREAMBLE_BYTES + SV_COOKIE_BYTES)

struct pattern {
	size_t count;
	enum sv_noise_token tokens[5];
};

static const struct pattern first = { 2, { SV_NOISE_E, SV_NOISE_E1 } };
static const struct pattern second = {
	5, { SV_NOISE_E, SV_NOISE_EE, SV_NOISE_EKEM1, SV_NOISE_S, SV_NOISE_ES }
};
static const struct pattern third = { 2, { SV_NOISE_S, SV_NOISE_SE } };

static const uint8_t versions[] = { SV_PROTOCOL_VERSION };

static bool write_message(struct sv_noise *noise, const struct pattern *pattern,
                          struct sv_message *out, size_t offset, const uint8_t *payload,
                          const uint8_t *payload_end)
{
	uint8_t *end = out->bytes + offset;

	for (size_t i = 0; i < pattern->count; i++)
		if (!sv_noise_write_token(noise, pattern->tokens[i], &end))
			return false;
	sv_noise_write_payload(noise, payload, (size_t)(payload_end - payload), &end);
	out->len = (size_t)(end - out->bytes);
	return true;
}

static bool read_message(struct sv_noise *noise, const struct pattern *pattern,
                         struct sv_payload *payload, const uint8_t *bytes, size_t len)
{
	struct sv_noise_input in = { bytes, len };
	size_t payload_len;

	for (size_t i = 0; i < pattern->count; i++)
		if (!sv_noise_read_token(noise, pattern->tokens[i], &in))
			return false;
	if (!sv_noise_read_payload(noise, &in, payload->bytes, &payload_len))
		return false;
	payload->understood =
		sv_fields_parse(payload->fields, SV_FIELD_TYPES, payload->bytes, payload_len);
	return true;
}

static bool speaks_our_version(const struct sv_payload *payload)
{
	const struct sv_field *list = &payload->fields[SV_FIELD_VERSIONS];

	return payload->understood && list->value &&
	       memchr(list->value, SV_PROTOCOL_VERSION, list->len);
}

uint32_t sv_random_id(void)
{
	uint8_t bytes[4];

	randombytes_buf(bytes, sizeof bytes);
	return sv_load_be32(bytes) & SV_ID_MASK;
}

void sv_message1_write(struct sv_noise *noise, struct sv_message *out,
                       const struct sv_identity *identity, uint32_t caller_id)
{
	uint8_t payload[SV_MESSAGE1_BYTES - MESSAGE1_NOISE_OFFSET - SV_X25519_BYTES -
	                SV_NTRU_PUBLIC_BYTES];
	uint8_t *end = sv_field_put(payload, SV_FIELD_VERSIONS, versions, sizeof versions);
	size_t padding = sizeof payload - (size_t)(end - payload) - SV_FIELD_HEADER;

	end = sv_field_put(end, SV_FIELD_PADDING, NULL, padding);
	sv_put_preamble(out->bytes, SV_TYPE_MESSAGE1, caller_id);
	memset(out->bytes + SV_PREAMBLE_BYTES, 0, SV_COOKIE_BYTES);
	sv_noise_start(noise, SV_PROTOCOL_NAME, true, identity, out->bytes, SV_PREAMBLE_BYTES);
	/* With no key of the peer's in it, this message cannot fail. */
	(void)write_message(noise, &first, out, MESSAGE1_NOISE_OFFSET, payload, end);
}

bool sv_message1_read(struct sv_noise *noise, const struct sv_identity *identity,
                      const uint8_t *bytes, size_t len)
{
	struct sv_payload payload;

	sv_noise_start(noise, SV_PROTOCOL_NAME, false, identity, bytes, SV_PREAMBLE_BYTES);
	return read_message(noise, &first, &payload, bytes + MESSAGE1_NOISE_OFFSET,
	                    len - MESSAGE1_NOISE_OFFSET) &&
	       speaks_our_version(&payload);
}

bool sv_message2_write(struct sv_noise *noise, struct sv_message *out, uint32_t caller_id,
                       const struct sv_greeting *greeting)
{
	uint8_t payload[64], id[4];
	uint8_t *end = sv_field_put(payload, SV_FIELD_VERSIONS, versions, sizeof versions);

	sv_store_be32(id, greeting->listener_id);
	end = sv_field_put(end, SV_FIELD_ID, id + 1, 3);
	end = sv_field_put(end, SV_FIELD_COMMITMENT, greeting->commitment, SV_SECRET_BYTES);
	sv_put_addressed(out->bytes, SV_TYPE_MESSAGE2, caller_id);
	return write_message(noise, &second, out, SV_ADDRESSED_BYTES, payload, end);
}

bool sv_message2_read(struct sv_noise *noise, struct sv_greeting *greeting, const uint8_t *bytes,
                      size_t len)
{
	struct sv_payload payload;
	uint8_t id[4] = { 0 };

	if (!read_message(noise, &second, &payload, bytes + SV_ADDRESSED_BYTES,
	                  len - SV_ADDRESSED_BYTES) ||
	    !speaks_our_version(&payload) ||
	    !sv_field_copy(id + 1, 3, &payload.fields[SV_FIELD_ID]))
		return false;
	greeting->listener_id = sv_load_be32(id);
	return sv_field_copy(greeting->commitment, SV_SECRET_BYTES,
	                     &payload.fields[SV_FIELD_COMMITMENT]);
}

bool sv_message3_write(struct sv_noise *noise, struct sv_message *out, uint32_t listener_id,
                       const struct sv_terms *proposal)
{
	uint8_t payload[SV_DATAGRAM_MAX], random[SV_SECRET_BYTES];

	randombytes_buf(random, sizeof random);
	uint8_t *end = sv_field_put(payload, SV_FIELD_RANDOM, random, sizeof random);
	end = sv_public_key_put(end, &noise->identity->public_key);
	end = sv_terms_put(end, proposal);
	sv_put_addressed(out->bytes, SV_TYPE_MESSAGE3, listener_id);
	return write_message(noise, &third, out, SV_ADDRESSED_BYTES, payload, end);
}

bool sv_message3_read(struct sv_noise *noise, struct sv_payload *payload, const uint8_t *bytes,
                      size_t len)
{
	return read_message(noise, &third, payload, bytes + SV_ADDRESSED_BYTES,
	                    len - SV_ADDRESSED_BYTES);
}

/* The hash goes in so that only one who has seen all three messages has the keys: a control
 * message then proves that message 3 reached the address that it was sent to. */
static void derive_direction(struct sv_direction_secrets *secrets, const struct sv_noise *finished,
                             const uint8_t key[static 32])
{
	static const char label[] = "svoice 1 direction";

	sv_hkdf(secrets, sizeof *secrets, finished->hash, sizeof finished->hash, key, 32, label,
	        sizeof label - 1);
}

void sv_handshake_secrets(struct sv_call_secrets *secrets, const struct sv_noise *finished)
{
	uint8_t keys[2][32];

	sv_noise_split(finished, keys);
	derive_direction(&secrets->sending, finished, keys[!finished->initiator]);
	derive_direction(&secrets->receiving, finished, keys[finished->initiator]);
	sv_wipe(keys, sizeof keys);
}

uint8_t *sv_public_key_put(uint8_t *out, const struct sv_public_key *key)
{
	uint8_t list[SV_PUBLIC_KEY_BYTES_MAX];

	return sv_field_put(out, SV_FIELD_PUBLIC_KEY, list, sv_public_key_encode(list, key, 1));
}

bool sv_public_key_take(struct sv_public_key *key, const struct sv_payload *payload,
                        const uint8_t proved[static SV_X25519_BYTES])
{
	const struct sv_field *list = &payload->fields[SV_FIELD_PUBLIC_KEY];

	return sv_public_key_decode(key, list->value, list->len) &&
	       memcmp(key->call, proved, SV_X25519_BYTES) == 0;
}
