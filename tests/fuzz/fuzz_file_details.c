/* The input is a count of entries, ours among them, and a file's details, which are sealed so that
 * what lies behind the tag is reached. No signer can be accepted, since the proof is not right. */
#include <stdlib.h>
#include <string.h>

#include "support/sealed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const uint8_t key[SV_GCM_KEY], nonce[SV_GCM_NONCE];
	static struct sv_identity identity = { .call_secret = { 1 } };
	static struct sv_gcm_key gcm;
	struct sv_recipient_secret secret = { .type = SV_RECIPIENT_HYBRID, .identity = &identity };
	struct sv_entry entry = { SV_ENTRY_XWING, key, sizeof key };
	struct sv_file_details details;
	struct sv_error err;

	if (size < 2)
		return 0;

	size_t len = size - 2 + SV_GCM_TAG, count = data[0] + 1U;
	struct sv_unwrapping reader = { &entry, data[1] % count, count, &secret };
	uint8_t *sealed = malloc(len);

	sv_gcm_init(&gcm, key);
	sv_gcm_seal(&gcm, sealed, data + 2, size - 2, NULL, 0, nonce);
	if (sv_details_open(&details, sealed, len, key, &reader, "input", &err) &&
	    details.is_signed)
		abort();
	free(sealed);
	return 0;
}
