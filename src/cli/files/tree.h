/* A folder and all that is below it. Paths are relative to it, and no link in them is followed, so
 * nothing outside is ever read or written. Threads may share a tree. */
#pragma once

#include <sys/stat.h>

#include "base/atomic_file.h"
#include "cli/files/protected_paths.h"
#include "file/manifest.h"

#define SV_MANIFEST_NAME "svoice-manifest"
#define SV_JOURNAL_NAME ".svoice-journal"

struct sv_tree {
	int fd;
	const char *name;
	struct stat status;
};

/* A place in a tree, as the user would name it. Use it as sv_tree_path(...).text. */
struct sv_tree_path {
	char text[2 * PATH_MAX];
};

/* Keeps `name`, which may itself be a link. With `makes`, a folder that is missing is made. Close
 * the tree whatever the result. */
SV_MUST_USE bool sv_tree_open(struct sv_tree *tree, const char *name, bool makes,
                              struct sv_error *err);
void sv_tree_close(struct sv_tree *tree);

struct sv_tree_path sv_tree_path(const struct sv_tree *tree, const char *path, const char *suffix);

/* Whether the tree is `outer` or lies in it. */
bool sv_tree_is_within(const struct sv_tree *tree, const struct sv_tree *outer);

struct sv_tree_walk {
	const struct sv_tree *left_out; /* or NULL */
	/* Is told of each link, device, socket and FIFO. */
	void (*other)(void *context, const char *path, mode_t mode);
	void (*failure)(void *context, const char *path, const struct sv_error *err);
	void *context;
};

/* Lists the folders and files, with their sizes. Goes on past what cannot be read. */
SV_MUST_USE bool sv_tree_list(const struct sv_tree *tree, struct sv_manifest *list,
                              const struct sv_tree_walk *walk, struct sv_error *err);

/* Opens the regular file `path` with `suffix`. -1 on failure, and errno is then ENOENT if there is
 * nothing of that name. */
SV_MUST_USE int sv_tree_open_file(const struct sv_tree *tree, const char *path, const char *suffix,
                                  struct stat *status, struct sv_error *err);

SV_MUST_USE bool sv_tree_make_folder(const struct sv_tree *tree, const char *path,
                                     struct sv_error *err);

/* Begins the file at `place`, which is kept, making the folders that lead to it. Without `replace`,
 * errno is EEXIST if there is one; with it, svoice's keys and what `guard` holds are still refused.
 * Committing it does not sync it: see sv_tree_sync(). */
SV_MUST_USE bool sv_tree_create(const struct sv_tree *tree, struct sv_atomic_file *file,
                                const struct sv_tree_path *place, bool replace,
                                const struct sv_protected_paths *guard, struct sv_error *err);

SV_MUST_USE bool sv_tree_sync(const struct sv_tree *tree, struct sv_error *err);
