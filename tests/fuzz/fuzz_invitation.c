/* Reads the input as a pasted code, and again as the body inside a good envelope, which mutations
 * would seldom get past the checksum. What is read must write and read back the same. */
#include <stdlib.h>

#include "base/bytes.h"
#include "crypto/sha256/sha256.h"
#include "net/invitation.h"

enum {
	BODY_MAX = 512
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_code(const char *text)
{
	char once[SV_CODE_TEXT_SIZE], twice[SV_CODE_TEXT_SIZE];
	struct sv_code code;
	struct sv_error err;

	sv_code_is_meant(text);
	if (sv_code_read(&code, text, &err) != SV_CODE_GOOD)
		return;
	sv_offer_changes_ports(&code.offer);
	sv_code_write(once, &code);
	if (sv_code_read(&code, once, &err) != SV_CODE_GOOD)
		abort();
	sv_code_write(twice, &code);
	if (strcmp(once, twice) != 0)
		abort();
}

static void read_body(const uint8_t *body, size_t len)
{
	uint8_t bytes[2 + BODY_MAX + SV_SHA256_LEN] = { 0 };
	char text[2 * sizeof bytes] = "svoice-invite-", *end = text + strlen(text);

	sv_store_be16(bytes, (uint16_t)(2 + len + 4));
	memcpy(bytes + 2, body, len);
	sv_sha256(bytes + 2 + len, bytes, 2 + len);
	for (size_t bit = 0; bit < 8 * (2 + len + 4); bit += 5)
		*end++ = "abcdefghijklmnopqrstuvwxyz234567"[sv_load_be16(bytes + bit / 8) >>
		                                                    (11 - bit % 8) &
		                                            31];
	read_code(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	read_code(text);
	free(text);
	read_body(data, SV_MIN(size, BODY_MAX));
	return 0;
}
