/* Files that no output may replace, under any name: inputs, keys and earlier outputs. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

/* Zero it to begin. */
struct sv_protected_paths {
	void *tree;
	bool is_incomplete; /* memory ran out, so every file counts as guarded */
};

/* `path` may be "-" for standard input, or NULL or missing, which guards nothing. `role` is kept,
 * and completes "it is ...". */
void sv_protected_paths_add(struct sv_protected_paths *guard, const char *path, const char *role);
void sv_protected_paths_add_status(struct sv_protected_paths *guard, const struct stat *status,
                                   const char *role);

/* The role of the file with this status, or NULL if it is not guarded. */
const char *sv_protected_paths_role(const struct sv_protected_paths *guard,
                                    const struct stat *status);

void sv_protected_paths_free(struct sv_protected_paths *guard);

static inline bool sv_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* stat(2), where "-" is standard input. */
SV_MUST_USE bool sv_stat_input(const char *path, struct stat *status);
