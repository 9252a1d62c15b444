#include "engine/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/io.h"
#include "base/sound.h"

#define OPEN_FLAGS (O_WRONLY | O_CLOEXEC | O_NOCTTY)
#define NAMES_MAX 1000

static bool can_create(const char *path)
{
	char copy[PATH_MAX];

	snprintf(copy, sizeof copy, "%s", path);
	return *path && path[strlen(path) - 1] != '/' && access(dirname(copy), W_OK | X_OK) == 0;
}

bool sv_output_file_open(struct sv_output_file *file, const char *path, struct sv_error *err)
{
	bool is_standard = strcmp(path, "-") == 0;

	*file = (struct sv_output_file){ .fd = is_standard
		                                       ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
		                                       : open(path, OPEN_FLAGS) };

	bool is_new = file->fd < 0 && errno == ENOENT && can_create(path);
	const char *name = is_standard ? "standard output" : path;
	if (!is_new && (file->fd < 0 || fstat(file->fd, &file->replaceable) != 0))
		return sv_fail_errno(err, "write to", name);
	snprintf(file->wanted, sizeof file->wanted, "%s", path);
	snprintf(file->name, sizeof file->name, "%s", name);
	file->is_stream = !is_new && (is_standard || !S_ISREG(file->replaceable.st_mode));
	if (!file->is_stream)
		sv_output_file_close(file);
	return !isatty(file->fd) ||
	       sv_fail(err, SV_EXIT_USAGE, "name a file, or pipe it to a player",
	               "will not write sound to a terminal");
}

static off_t expected_size(const struct sv_output_file *file)
{
	return (off_t)sv_wav_writer_offset(file->writer.samples * file->writer.channels);
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_as_we_left_it(const struct sv_output_file *file)
{
	struct stat named, held;

	return stat(file->name, &named) == 0 && fstat(file->fd, &held) == 0 &&
	       is_same_file(&named, &held) && held.st_size == expected_size(file);
}

/* The lock lasts until we close the file. A file system without locks is no obstacle. */
static bool may_take(const struct sv_output_file *file)
{
	const struct stat *before = &file->replaceable;
	struct stat now;

	if ((flock(file->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
	    fstat(file->fd, &now) != 0 || !S_ISREG(now.st_mode))
		return false;
	return now.st_size == 0 || (is_same_file(&now, before) && now.st_size == before->st_size &&
	                            now.st_mtim.tv_sec == before->st_mtim.tv_sec &&
	                            now.st_mtim.tv_nsec == before->st_mtim.tv_nsec);
}

static void choose_name(struct sv_output_file *file, unsigned number)
{
	const char *wanted = file->wanted, *dot = strrchr(wanted, '.');
	size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - wanted) : strlen(wanted);

	if (number == 1)
		snprintf(file->name, sizeof file->name, "%s", wanted);
	else
		snprintf(file->name, sizeof file->name, "%.*s-%u%s", (int)stem, wanted, number,
		         wanted + stem);
}

static bool claim(struct sv_output_file *file, struct sv_error *err)
{
	for (unsigned number = 1; number <= NAMES_MAX; number++) {
		sv_output_file_close(file);
		choose_name(file, number);
		file->fd =
			open(file->name,
		             OPEN_FLAGS | O_CREAT | O_NONBLOCK | (number > 1 ? O_EXCL : 0), 0600);
		if (file->fd < 0 && errno != EEXIST)
			return sv_fail_errno(err, "write to", file->name);
		if (file->fd >= 0 && may_take(file))
			return ftruncate(file->fd, 0) == 0 ||
			       sv_fail_errno(err, "replace", file->name);
	}
	return sv_fail(err, SV_EXIT_FAILURE, "move some of them away",
	               "%s and the %d names after it are taken", file->wanted, NAMES_MAX - 1);
}

/* The header says "until the end" again, in case we are killed. */
static bool resume(struct sv_output_file *file, struct sv_error *err)
{
	struct sv_wav_writer header;

	if (lseek(file->fd, 0, SEEK_SET) != 0)
		return sv_fail_errno(err, "write to", file->name);
	return sv_wav_writer_attach(&header, file->fd, file->name, file->writer.channels, err) &&
	       (lseek(file->fd, 0, SEEK_END) >= 0 || sv_fail_errno(err, "write to", file->name));
}

bool sv_output_file_begin(struct sv_output_file *file, unsigned channels, struct sv_error *notice,
                          struct sv_error *err)
{
	bool had_header = file->has_header;

	if (had_header && file->is_stream)
		return true;
	if (had_header && is_as_we_left_it(file))
		return resume(file, err);
	if (!file->is_stream && !claim(file, err))
		return false;
	if (!file->is_stream && strcmp(file->name, file->wanted) != 0)
		sv_error_set(notice, SV_EXIT_FAILURE, "",
		             "%s holds another recording now, so this one goes to %s", file->wanted,
		             file->name);
	else if (had_header)
		sv_error_set(notice, SV_EXIT_FAILURE, "",
		             "%s was moved, removed or emptied, so it starts again with this call",
		             file->name);
	file->has_header = sv_wav_writer_attach(&file->writer, file->fd, file->name, channels, err);
	return file->has_header;
}

bool sv_output_file_write(struct sv_output_file *file, const float *samples, size_t count,
                          unsigned channels, struct sv_error *err)
{
	float converted[SV_CHANNELS_MAX * SV_BLOCK_MAX];

	if (channels == file->writer.channels)
		return sv_wav_writer_write(&file->writer, samples, count, err);
	for (size_t i = 0; i < count; i++) {
		if (channels == 1)
			converted[2 * i] = converted[2 * i + 1] = samples[i];
		else
			converted[i] = (samples[2 * i] + samples[2 * i + 1]) / 2;
	}

	bool ok = sv_wav_writer_write(&file->writer, converted, count, err);
	sv_wipe(converted, sizeof converted);
	return ok;
}

bool sv_output_file_end(struct sv_output_file *file, struct sv_error *err)
{
	/* A write that failed may have left part of a sample. */
	if (!file->is_stream && ftruncate(file->fd, expected_size(file)) != 0)
		return sv_fail_errno(err, "write to", file->name);
	return sv_wav_writer_finish(&file->writer, err);
}

void sv_output_file_close(struct sv_output_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
	file->has_header = false;
}
