#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/io.h"

#define OWNER_ONLY 0600
#define LINKS_MAX 40
#define NO_REPLACE 1 /* RENAME_NOREPLACE: musl has neither the name nor renameat2() */

#define DESCRIPTORS_MAX 4096 /* far more than the program ever has open */

/* A signal handler can work this name out again, so no list of unfinished files is kept. The
 * kernel's random bytes for this process keep it apart from those of other machines and runs. */
static void make_part_name(char name[static SV_PART_NAME_SIZE], int folder)
{
	const uint8_t *key = (const uint8_t *)getauxval(AT_RANDOM); /* NOLINT(*-no-int-to-ptr) */
	const int owner[] = { getpid(), folder };
	uint8_t tag[crypto_shorthash_BYTES];
	char *digits = stpcpy(name, ".svoice-");

	crypto_shorthash(tag, (const uint8_t *)owner, sizeof owner, key);
	sodium_bin2hex(digits, 2 * sizeof tag + 1, tag, sizeof tag);
	memcpy(digits + 2 * sizeof tag, ".part", sizeof ".part");
}

void sv_atomic_files_abandon(void)
{
	char name[SV_PART_NAME_SIZE];

	for (int folder = 0; folder < DESCRIPTORS_MAX; folder++) {
		make_part_name(name, folder);
		unlinkat(folder, name, 0);
	}
}

static const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static int open_folder_of(const char *path)
{
	size_t len = (size_t)(base_name(path) - path);
	char *folder = len ? strndup(path, len) : strdup(".");
	int fd = folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	free(folder);
	return fd;
}

static bool fail_to_create(const char *path, struct sv_error *err)
{
	if (errno != EEXIST)
		return sv_fail_errno(err, "create", path);
	sv_error_set(err, SV_EXIT_FAILURE, "move it away, or choose another name",
	             "%s already exists", path);
	errno = EEXIST;
	return false;
}

static bool name_is_usable(const struct sv_atomic_file *file)
{
	const char *name = base_name(file->path);
	struct stat status;

	if (fstatat(file->folder, *name ? name : ".", &status, AT_SYMLINK_NOFOLLOW) != 0)
		return errno == ENOENT;
	errno = S_ISDIR(status.st_mode) ? EISDIR : EEXIST;
	return file->replace && !S_ISDIR(status.st_mode);
}

static bool create_contents(struct sv_atomic_file *file)
{
	/* A nameless file can be given a name only through /proc. */
	if (access("/proc/self/fd", X_OK) == 0)
		file->fd = openat(file->folder, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, OWNER_ONLY);
	if (file->fd >= 0)
		return true;
	make_part_name(file->part_name, file->folder);
	file->fd = openat(file->folder, file->part_name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
	                  OWNER_ONLY);
	return file->fd >= 0;
}

bool sv_atomic_file_open_in(struct sv_atomic_file *file, int folder, const char *path, bool replace,
                            struct sv_error *err)
{
	*file = (struct sv_atomic_file){
		.fd = -1, .folder = folder, .path = path, .replace = replace, .skips_sync = true
	};
	if (folder >= 0 && name_is_usable(file) && create_contents(file))
		return true;
	sv_atomic_file_discard(file);
	return fail_to_create(path, err);
}

bool sv_atomic_file_open(struct sv_atomic_file *file, const char *path, bool replace,
                         struct sv_error *err)
{
	bool ok = sv_atomic_file_open_in(file, open_folder_of(path), path, replace, err);

	file->skips_sync = false;
	return ok;
}

static bool link_nameless(const struct sv_atomic_file *file, const char *name)
{
	char self[32];

	snprintf(self, sizeof self, "/proc/self/fd/%d", file->fd);
	return linkat(AT_FDCWD, self, file->folder, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool rename_part(const struct sv_atomic_file *file, const char *name)
{
	int folder = file->folder;

	if (!file->replace) {
		if (syscall(SYS_renameat2, folder, file->part_name, folder, name, NO_REPLACE) == 0)
			return true;
		/* NFS has links but no such rename, and some FUSE mounts have neither. */
		if (errno != EEXIST && linkat(folder, file->part_name, folder, name, 0) == 0)
			return true;
		if (errno == EEXIST || !name_is_usable(file))
			return false;
	}
	return renameat(folder, file->part_name, folder, name) == 0;
}

static bool give_name(struct sv_atomic_file *file)
{
	const char *name = base_name(file->path);

	if (file->part_name[0])
		return rename_part(file, name);
	if (link_nameless(file, name))
		return true;
	if (errno != EEXIST || !file->replace)
		return false;
	make_part_name(file->part_name, file->folder);
	return link_nameless(file, file->part_name) && rename_part(file, name);
}

/* Best effort: the file is already in place, and not every folder can be read or synced. */
static void sync_folder(int folder)
{
	int fd = openat(folder, ".", O_RDONLY | O_CLOEXEC);

	if (fd >= 0) {
		fsync(fd);
		close(fd);
	}
}

bool sv_atomic_file_commit(struct sv_atomic_file *file, struct sv_error *err)
{
	bool ok = (file->skips_sync || fsync(file->fd) == 0 ||
	           sv_fail_errno(err, "write", file->path)) &&
	          (give_name(file) || fail_to_create(file->path, err));

	if (ok && !file->skips_sync)
		sync_folder(file->folder);
	sv_atomic_file_discard(file);
	return ok;
}

void sv_atomic_file_discard(struct sv_atomic_file *file)
{
	int code = errno;

	if (file->fd >= 0)
		close(file->fd);
	if (file->part_name[0])
		unlinkat(file->folder, file->part_name, 0);
	if (file->folder >= 0)
		close(file->folder);
	*file = (struct sv_atomic_file){ .fd = -1, .folder = -1 };
	errno = code;
}

bool sv_atomic_file_save(const char *path, const void *bytes, size_t len, bool replace,
                         struct sv_error *err)
{
	struct sv_atomic_file file;

	if (!sv_atomic_file_open(&file, path, replace, err))
		return false;
	if (sv_write_full(file.fd, path, bytes, len, err))
		return sv_atomic_file_commit(&file, err);
	sv_atomic_file_discard(&file);
	return false;
}

bool sv_follow_links(char target[static PATH_MAX], const char *path, struct sv_error *err)
{
	char link[PATH_MAX];
	size_t kept = 0;

	for (int followed = 0; followed < LINKS_MAX; followed++) {
		if (kept + strlen(path) >= PATH_MAX) {
			errno = ENAMETOOLONG;
			return sv_fail_errno(err, "follow", path);
		}
		memcpy(target + kept, path, strlen(path) + 1);
		ssize_t len = readlink(target, link, sizeof link - 1);

		if (len < 0)
			return true;
		link[len] = '\0';
		path = link;
		kept = *link == '/' ? 0 : (size_t)(base_name(target) - target);
	}
	errno = ELOOP;
	return sv_fail_errno(err, "follow", target);
}

bool sv_make_folders(const char *path, struct sv_error *err)
{
	char folder[PATH_MAX];

	for (const char *end = path; *end && (end = strchr(end + 1, '/'));) {
		snprintf(folder, sizeof folder, "%.*s", (int)(end - path), path);
		if (access(folder, F_OK) != 0 && mkdir(folder, S_IRWXU) != 0 && errno != EEXIST)
			return sv_fail_errno(err, "create", folder);
	}
	return true;
}
