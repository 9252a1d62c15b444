#include "crypto/cpace.h"

#include <sodium.h>

#define DOMAIN "CPaceRistretto255"
#define KEY_DOMAIN DOMAIN "_ISK"

enum {
	HASH_BLOCK_BYTES = 128
};

/* Each string follows its length, which below 128 is one byte. */
static void hash_strings(uint8_t digest[static crypto_hash_sha512_BYTES],
                         const struct sv_cpace_string *strings, size_t count)
{
	crypto_hash_sha512_state hash;

	crypto_hash_sha512_init(&hash);
	for (size_t i = 0; i < count; i++) {
		if (strings[i].len > SV_CPACE_STRING_MAX)
			__builtin_trap();
		crypto_hash_sha512_update(&hash, &(uint8_t){ (uint8_t)strings[i].len }, 1);
		crypto_hash_sha512_update(&hash, strings[i].bytes, strings[i].len);
	}
	crypto_hash_sha512_final(&hash, digest);
	sv_wipe(&hash, sizeof hash);
}

bool sv_cpace_share(uint8_t share[static SV_CPACE_SHARE_BYTES],
                    const uint8_t scalar[static SV_CPACE_SCALAR_BYTES],
                    struct sv_cpace_string password, struct sv_cpace_string context,
                    struct sv_cpace_string session)
{
	static const uint8_t zeroes[HASH_BLOCK_BYTES];
	/* The padding keeps what an attacker chooses out of the block that holds the password. */
	size_t used = 1 + (sizeof DOMAIN - 1) + 1 + password.len + 1;
	const struct sv_cpace_string strings[] = {
		{ DOMAIN, sizeof DOMAIN - 1 },
		password,
		{ zeroes, HASH_BLOCK_BYTES - SV_MIN(used, HASH_BLOCK_BYTES) },
		context,
		session,
	};
	uint8_t digest[crypto_hash_sha512_BYTES], generator[crypto_core_ristretto255_BYTES];

	hash_strings(digest, strings, SV_COUNT(strings));
	crypto_core_ristretto255_from_hash(generator, digest);
	bool ok = crypto_scalarmult_ristretto255(share, scalar, generator) == 0;

	sv_wipe(digest, sizeof digest);
	sv_wipe(generator, sizeof generator);
	return ok;
}

bool sv_cpace_key(uint8_t key[static SV_CPACE_KEY_BYTES],
                  const uint8_t scalar[static SV_CPACE_SCALAR_BYTES], bool is_initiator,
                  const struct sv_cpace_message *initiator,
                  const struct sv_cpace_message *responder, struct sv_cpace_string session)
{
	uint8_t shared[crypto_core_ristretto255_BYTES];

	if (crypto_scalarmult_ristretto255(shared, scalar,
	                                   (is_initiator ? responder : initiator)->share) != 0)
		return false;
	const struct sv_cpace_string strings[] = {
		{ KEY_DOMAIN, sizeof KEY_DOMAIN - 1 },
		session,
		{ shared, sizeof shared },
		{ initiator->share, sizeof initiator->share },
		initiator->associated,
		{ responder->share, sizeof responder->share },
		responder->associated,
	};

	hash_strings(key, strings, SV_COUNT(strings));
	sv_wipe(shared, sizeof shared);
	return true;
}
