/* Reads the input as a key file, and again as the list inside one, which mutations could not reach
 * past the checksum. A public key that is accepted must come back the same from its text. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "keys/armour.h"
#include "keys/identity.h"
#include "keys/text_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_keys(const char *text)
{
	char written[SV_PUBLIC_KEY_TEXT_SIZE];
	struct sv_public_key key, again;
	struct sv_error err;

	sv_identity_free(sv_identity_parse(text, "input", &err));
	if (!sv_public_key_parse(&key, text, "input", &err))
		return;
	sv_public_key_text(written, &key);
	if (!sv_public_key_parse(&again, written, "output", &err) ||
	    memcmp(&key, &again, sizeof key) != 0)
		abort();
}

static void read_file(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);
	struct sv_error err;

	if (pwrite(fd, data, size, 0) != (ssize_t)size)
		abort();
	char *text = sv_text_file_read(fd, "input", 20000, &err);

	if (text)
		read_keys(text);
	sodium_free(text);
	close(fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static char text[SV_ARMOUR_SIZE(SV_IDENTITY_PREFIX, SV_ARMOUR_LIST_MAX)];
	struct sv_key_list list = { .len = SV_MIN(size, SV_ARMOUR_LIST_MAX) };

	if (sodium_init() < 0)
		abort();
	read_file(data, size);
	memcpy(list.bytes, data, list.len);
	sv_armour_write(text, SV_PUBLIC_KEY_PREFIX, &list);
	read_keys(text);
	sv_armour_write(text, SV_IDENTITY_PREFIX, &list);
	read_keys(text);
	return 0;
}
