#include "cli/files/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"

#define FLUSH_EVERY (32 << 20)
#define PIPE_BYTES (1 << 20)

static bool fail_exists(const char *path, const struct sv_output_rules *rules, struct sv_error *err)
{
	return sv_fail(err, SV_EXIT_FAILURE, rules->exists_remedy, "%s already exists", path);
}

static bool check_stream(const struct sv_output *output, const struct sv_output_rules *rules,
                         struct sv_error *err)
{
	if (isatty(output->end.fd))
		return sv_fail(err, SV_EXIT_USAGE, rules->terminal_remedy,
		               "will not write %s to a terminal", rules->contents);
	fcntl(output->end.fd, F_SETPIPE_SZ, PIPE_BYTES);
	return true;
}

static bool open_standard(struct sv_output *output, const struct sv_output_rules *rules,
                          struct sv_error *err)
{
	if (rules->json)
		return sv_fail(err, SV_EXIT_USAGE, "name an output file with -o",
		               "--json and the %s cannot share standard output", rules->contents);
	output->kind = SV_OUTPUT_STANDARD;
	output->end = (struct sv_file_end){ STDOUT_FILENO, "standard output" };
	return check_stream(output, rules, err);
}

static bool open_special(struct sv_output *output, const char *path, const struct stat *status,
                         const struct sv_output_rules *rules, struct sv_error *err)
{
	if (S_ISBLK(status->st_mode) && !rules->force)
		return fail_exists(path, rules, err);
	output->end = (struct sv_file_end){ open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY), path };
	if (output->end.fd < 0)
		return sv_fail_errno(err, "open", path);
	output->kind = SV_OUTPUT_SPECIAL;
	return check_stream(output, rules, err);
}

static bool open_file(struct sv_output *output, const char *path,
                      const struct sv_output_rules *rules, struct sv_error *err)
{
	/* FILE.svx.svx does decrypt to an encrypted file. */
	unsigned flags = !rules->is_plaintext ? SV_OUTPUT_ENCRYPTED
	                 : rules->is_named    ? SV_OUTPUT_RESTORED
	                                      : SV_OUTPUT_RESTORED | SV_OUTPUT_ENCRYPTED;

	if (!sv_output_check(path, flags, err))
		return false;
	if (!sv_atomic_file_open(&output->file, path, rules->force, err))
		return errno == EEXIST && fail_exists(path, rules, err);
	output->kind = SV_OUTPUT_FILE;
	output->end = (struct sv_file_end){ output->file.fd, path };
	return true;
}

bool sv_output_open(struct sv_output *output, const char *path, const struct sv_output_rules *rules,
                    struct sv_error *err)
{
	struct stat status, standard;
	bool is_dash = strcmp(path, "-") == 0;
	const char *name = is_dash ? "standard output" : path;

	output->guard = rules->guard;
	if ((is_dash ? fstat(STDOUT_FILENO, &status) : stat(path, &status)) != 0)
		return is_dash ? sv_fail_errno(err, "write", name)
		               : open_file(output, path, rules, err);
	if (!sv_protected_paths_check(output->guard, &status, name, err))
		return false;
	if (is_dash)
		return open_standard(output, rules, err);
	if (!rules->is_named)
		return open_file(output, path, rules, err);
	/* /dev/stdout is a link, which must not be replaced even when it leads to a file. */
	if (!S_ISCHR(status.st_mode) && fstat(STDOUT_FILENO, &standard) == 0 &&
	    sv_same_file(&status, &standard))
		return open_standard(output, rules, err);
	return S_ISREG(status.st_mode) ? open_file(output, path, rules, err)
	                               : open_special(output, path, &status, rules, err);
}

void sv_output_keep_up(struct sv_output *output, uint64_t bytes_done)
{
	if (output->kind != SV_OUTPUT_FILE || bytes_done < output->flushed_at + FLUSH_EVERY)
		return;
	output->flushed_at = bytes_done;
	sync_file_range(output->end.fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

bool sv_output_commit(struct sv_output *output, struct sv_error *err)
{
	struct stat status;

	/* Pipes and most devices cannot be synced, and need not be. */
	if (output->kind == SV_OUTPUT_SPECIAL && fsync(output->end.fd) != 0 && errno == EIO)
		return sv_fail_errno(err, "write", output->end.name);
	if (output->kind != SV_OUTPUT_FILE)
		return true;
	if (stat(output->end.name, &status) == 0 &&
	    !sv_protected_paths_check(output->guard, &status, output->end.name, err))
		return false;
	output->kind = SV_OUTPUT_NONE;
	return sv_atomic_file_commit(&output->file, err);
}

void sv_output_close(struct sv_output *output)
{
	if (output->kind == SV_OUTPUT_FILE)
		sv_atomic_file_discard(&output->file);
	if (output->kind == SV_OUTPUT_SPECIAL)
		close(output->end.fd);
	output->kind = SV_OUTPUT_NONE;
}

void sv_output_die_if_unread(const struct sv_output *output)
{
	struct pollfd pipe_end = { .fd = STDOUT_FILENO };

	if (output->kind == SV_OUTPUT_STANDARD && poll(&pipe_end, 1, 0) == 1 &&
	    pipe_end.revents & POLLERR)
		raise(SIGPIPE);
}
