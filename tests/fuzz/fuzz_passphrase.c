/* Reads the input as a passphrase file. What is accepted must be one line that could be typed. */
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "file/passphrase_text.h"
#include "support/sealed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sv_error err;

	if (sodium_init() < 0)
		abort();

	int fd = memory_file(data, size);
	struct sv_passphrase *passphrase = sv_passphrase_read(fd, "input", &err);
	if (passphrase &&
	    (passphrase->len == 0 || strcspn(passphrase->text, "\r\n") != passphrase->len))
		abort();
	sv_passphrase_free(passphrase);
	close(fd);
	return 0;
}
