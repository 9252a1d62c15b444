/* Reads the input as an encrypted file's header. Salvage goes on past a wrong checksum, which lets
 * mutations reach the entries. */
#include <stdlib.h>
#include <unistd.h>

#include "base/bytes.h"
#include "support/sealed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool is_cheap_to_stretch(const struct sv_entry *entry)
{
	return entry->type == SV_RECIPIENT_PASSPHRASE && sv_load_be32(entry->body + 16) <= 64;
}

static void read_header(const uint8_t *data, size_t size, bool salvaging)
{
	static struct sv_identity identity = { .file_x25519_secret = { 1 } };
	struct sv_recipient_secret key = { .type = SV_RECIPIENT_HYBRID, .identity = &identity };
	struct sv_recipient_secret passphrase = { .type = SV_RECIPIENT_PASSPHRASE,
		                                  .passphrase = cheap_passphrase() };
	struct sv_file_end in = { memory_file(data, size), "input" };
	struct sv_file_header header = { 0 };
	struct sv_error err;

	if (sv_file_header_read(&header, &in, salvaging, &err)) {
		const struct sv_recipient_secret *secret =
			is_cheap_to_stretch(&header.entries[0]) ? &passphrase : &key;

		if (header.len > size || (header.is_damaged && !salvaging))
			abort();
		if (sv_file_header_unlock(&header, secret, "input", &err) == SV_UNLOCKED &&
		    !header.keys)
			abort();
	}
	sv_file_header_free(&header);
	close(in.fd);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	read_header(data, size, false);
	read_header(data, size, true);
	return 0;
}
