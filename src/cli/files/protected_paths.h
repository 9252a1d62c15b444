/* Files that no output may replace, under any name: inputs, keys and earlier outputs. */
#pragma once

#include <sys/stat.h>

#include "base/error.h"

/* Flags that say what is to be written. */
enum {
	SV_OUTPUT_PLAIN = 0,
	SV_OUTPUT_ENCRYPTED = 1, /* its name may end in .svx */
	SV_OUTPUT_RESTORED = 2, /* perhaps a backup: it may become a missing file of svoice's own */
};

/* The guard that every writer passes before it creates or replaces a file that the user named,
 * --force or not. It refuses svoice's own files (there yet or not, by any link), a secret key or
 * peer list of any name, and plaintext under a name that ends in .svx. "-" passes. Any thread may
 * call it. */
SV_MUST_USE bool sv_output_check(const char *path, unsigned flags, struct sv_error *err);

/* The last of those tests alone. */
SV_MUST_USE bool sv_plaintext_name_check(const char *path, struct sv_error *err);

/* Those of one run. Zero it to begin. */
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

/* Refuses to let the file `name` be written over, if it has a role. */
SV_MUST_USE bool sv_protected_paths_check(const struct sv_protected_paths *guard,
                                          const struct stat *status, const char *name,
                                          struct sv_error *err);

void sv_protected_paths_free(struct sv_protected_paths *guard);

static inline bool sv_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* stat(2), where "-" is standard input. */
SV_MUST_USE bool sv_stat_input(const char *path, struct stat *status);
