/* A file that gets its name only once it is complete and synced, readable by its owner alone.
 *
 * Until then it has no name at all (O_TMPFILE), so no signal or crash leaves anything behind. On
 * file systems without that, such as FAT and NFS, it is a hidden ".svoice-*.part" beside the
 * target, which sv_atomic_files_abandon() removes. */
#pragma once

#include <limits.h>

#include "base/error.h"

#define SV_PART_NAME_SIZE 32

struct sv_atomic_file {
	int fd;     /* write the contents here; it can seek */
	int folder; /* this file's own descriptor, whose number is in the part name */
	const char *path;
	bool replace, skips_sync;
	char part_name[SV_PART_NAME_SIZE]; /* empty while the file has no name */
};

/* Keeps `path`. Without `replace`, an existing `path` is an error both now and at the commit, and
 * errno is then EEXIST. With it, a symbolic link is replaced, not followed. After a success, end
 * with exactly one of commit and discard. */
SV_MUST_USE bool sv_atomic_file_open(struct sv_atomic_file *file, const char *path, bool replace,
                                     struct sv_error *err);

/* The same in `folder`, a descriptor that it takes over, under the last part of `path`. This is for
 * many files at once: committing syncs nothing, so sync the file system afterwards. */
SV_MUST_USE bool sv_atomic_file_open_in(struct sv_atomic_file *file, int folder, const char *path,
                                        bool replace, struct sv_error *err);

/* Syncs the file, names it and closes it. A failure discards it. */
SV_MUST_USE bool sv_atomic_file_commit(struct sv_atomic_file *file, struct sv_error *err);
void sv_atomic_file_discard(struct sv_atomic_file *file);

/* Removes the hidden files of all threads. For the handler of a signal that ends the program. */
void sv_atomic_files_abandon(void);

/* Open, write and commit in one. */
SV_MUST_USE bool sv_atomic_file_save(const char *path, const void *bytes, size_t len, bool replace,
                                     struct sv_error *err);

/* Where writing to `path` would lead: the end of its symbolic links, which need not exist. */
SV_MUST_USE bool sv_follow_links(char target[static PATH_MAX], const char *path,
                                 struct sv_error *err);

/* Makes the folders that lead to the file `path`, for their owner alone. */
SV_MUST_USE bool sv_make_folders(const char *path, struct sv_error *err);
