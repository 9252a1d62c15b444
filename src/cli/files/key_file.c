#include "cli/files/key_file.h"

#include <sodium.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

static bool read_text(struct sv_key_file *file, int fd, const char *name, struct sv_error *err)
{
	struct stat status;

	file->is_regular = fstat(fd, &status) == 0 && S_ISREG(status.st_mode);
	file->is_exposed = file->is_regular && status.st_mode & (S_IRGRP | S_IROTH);
	if (!sv_read_full(fd, name, file->text, SV_KEY_FILE_MAX + 1, &file->len, err))
		return false;
	file->text[file->len] = '\0';
	return file->len <= SV_KEY_FILE_MAX ||
	       sv_fail(err, SV_EXIT_FAILURE, "check the order of the arguments",
	               "%s is too large to be a key", name);
}

struct sv_key_file *sv_key_file_read(const char *path, struct sv_error *err)
{
	int fd = sv_open_input(path, err);

	if (fd < 0)
		return NULL;

	struct sv_key_file *file = sodium_malloc(sizeof *file);
	bool ok = file ? read_text(file, fd, sv_input_name(path), err) : sv_fail_memory(err);
	close(fd);
	if (ok)
		return file;
	sodium_free(file);
	return NULL;
}

void sv_key_file_free(struct sv_key_file *file)
{
	sodium_free(file);
}
