/* The input is the plaintext of an index of messages, which is sealed so that what lies behind the
 * tag is reached. What is read is within the limits, and comes back from being written. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "engine/message_index.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint8_t key[SV_MESSAGE_INDEX_KEY];
	uint8_t sealed[SV_MESSAGE_INDEX_BYTES] = { 0 };
	uint8_t plain[sizeof sealed - crypto_secretbox_NONCEBYTES - crypto_secretbox_MACBYTES] = {
		0
	};

	if (size == 0 || size > sizeof plain || sodium_init() < 0)
		return 0;
	memcpy(plain, data, size);
	crypto_secretbox_easy(sealed + crypto_secretbox_NONCEBYTES, plain, sizeof plain, sealed,
	                      key);

	struct sv_message_index index = sv_message_index_open(sealed, sizeof sealed, key);
	for (size_t i = 0; i < index.count; i++)
		if (index.entries[i].len == 0 || index.entries[i].len > SV_MESSAGE_BYTES_MAX)
			abort();
	sv_message_index_seal(sealed, &index, key);

	struct sv_message_index again = sv_message_index_open(sealed, sizeof sealed, key);
	if (!sv_message_index_equal(&index, &again) || sv_message_index_open(data, size, key).count)
		abort();
	return 0;
}
