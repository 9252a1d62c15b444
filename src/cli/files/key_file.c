#include "cli/files/key_file.h"

#include <sodium.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "crypto/rsa/pem.h"
#include "keys/public_key.h"
#include "keys/text_file.h"

#define KEY_FILE_MAX ((size_t)1 << 20) /* a public key may come inside a whole mail */

bool sv_key_file_read(struct sv_key_file *file, const char *path, struct sv_error *err)
{
	int fd = sv_open_input(path, err);
	struct stat status;

	if (fd < 0)
		return false;
	file->name = sv_input_name(path);
	file->is_exposed = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
	                   status.st_mode & (S_IRGRP | S_IROTH);
	file->text = sv_text_file_read(fd, file->name, KEY_FILE_MAX, err);
	close(fd);
	if (!file->text)
		return false;
	file->len = strlen(file->text);
	/* A signed mail has such armour too. */
	file->is_pem =
		sv_is_pem(file->text, file->len) && !strstr(file->text, SV_PUBLIC_KEY_PREFIX);
	return true;
}

void sv_key_file_free(struct sv_key_file *file)
{
	sodium_free(file->text);
}
