/* GCM in two passes, for any kernel that has a GHASH. */
#include "base/bytes.h"
#include "crypto/gcm/kernels.h"

enum {
	TAG_COUNTER = 1,
	FIRST_DATA_COUNTER = 2,
};

static void apply_stream(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                         const uint8_t *nonce, uint32_t first)
{
	uint8_t counter[SV_AES_BLOCK];

	__builtin_memcpy(counter, nonce, SV_GCM_NONCE);
	sv_store_be32(counter + SV_GCM_NONCE, first);
	sv_aes_ctr(&key->aes, out, in, len, counter);
}

static void absorb_padded(const struct sv_gcm_key *key, uint8_t *state, const uint8_t *data,
                          size_t len)
{
	uint8_t last[SV_AES_BLOCK] = { 0 };
	size_t rest = len % SV_AES_BLOCK;

	if (len >= SV_AES_BLOCK)
		key->kernel->ghash(key, state, data, len / SV_AES_BLOCK);
	if (rest) {
		__builtin_memcpy(last, data + len - rest, rest);
		key->kernel->ghash(key, state, last, 1);
	}
}

static void compute_tag(const struct sv_gcm_key *key, uint8_t *tag, const uint8_t *ciphertext,
                        size_t len, const uint8_t *header, size_t header_len, const uint8_t *nonce)
{
	uint8_t lengths[SV_AES_BLOCK];

	sv_store_be64(lengths, 8 * (uint64_t)header_len);
	sv_store_be64(lengths + 8, 8 * (uint64_t)len);
	__builtin_memset(tag, 0, SV_GCM_TAG);
	absorb_padded(key, tag, header, header_len);
	absorb_padded(key, tag, ciphertext, len);
	key->kernel->ghash(key, tag, lengths, 1);
	apply_stream(key, tag, tag, SV_GCM_TAG, nonce, TAG_COUNTER);
}

void sv_gcm_generic_seal(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                         const uint8_t *header, size_t header_len, const uint8_t *nonce)
{
	apply_stream(key, out, in, len, nonce, FIRST_DATA_COUNTER);
	compute_tag(key, out + len, out, len, header, header_len, nonce);
}

bool sv_gcm_generic_open(const struct sv_gcm_key *key, uint8_t *out, const uint8_t *in, size_t len,
                         const uint8_t *header, size_t header_len, const uint8_t *nonce)
{
	uint8_t tag[SV_GCM_TAG];

	compute_tag(key, tag, in, len, header, header_len, nonce);
	uint64_t difference = (sv_load_le64(tag) ^ sv_load_le64(in + len)) |
	                      (sv_load_le64(tag + 8) ^ sv_load_le64(in + len + 8));

	sv_wipe(tag, sizeof tag);
	if (!sv_gcm_verdict(sv_gcm_tags_match(difference), out, len))
		return false;
	apply_stream(key, out, in, len, nonce, FIRST_DATA_COUNTER);
	return true;
}
