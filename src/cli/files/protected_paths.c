#include "cli/files/protected_paths.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct guarded {
	dev_t device;
	ino_t inode;
	const char *role;
};

static int compare(const void *a, const void *b)
{
	const struct guarded *first = a, *second = b;

	if (first->device != second->device)
		return first->device < second->device ? -1 : 1;
	return (first->inode > second->inode) - (first->inode < second->inode);
}

bool sv_stat_input(const char *path, struct stat *status)
{
	return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

void sv_protected_paths_add_status(struct sv_protected_paths *guard, const struct stat *status,
                                   const char *role)
{
	/* A terminal, a socket or /dev/null may well be both read and written. */
	if (S_ISCHR(status->st_mode) || S_ISSOCK(status->st_mode) ||
	    sv_protected_paths_role(guard, status))
		return;

	struct guarded *file = malloc(sizeof *file);
	if (file)
		*file = (struct guarded){ status->st_dev, status->st_ino, role };
	if (!file || !tsearch(file, &guard->tree, compare)) {
		free(file);
		guard->is_incomplete = true;
	}
}

void sv_protected_paths_add(struct sv_protected_paths *guard, const char *path, const char *role)
{
	struct stat status;

	if (path && sv_stat_input(path, &status))
		sv_protected_paths_add_status(guard, &status, role);
}

const char *sv_protected_paths_role(const struct sv_protected_paths *guard,
                                    const struct stat *status)
{
	struct guarded wanted = { .device = status->st_dev, .inode = status->st_ino };
	const struct guarded *const *found = tfind(&wanted, &guard->tree, compare);

	if (found)
		return (*found)->role;
	return guard->is_incomplete ? "perhaps an input: memory ran out while checking" : NULL;
}

void sv_protected_paths_free(struct sv_protected_paths *guard)
{
	tdestroy(guard->tree, free);
}
