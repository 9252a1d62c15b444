#include "cli/files/tree.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/io.h"

#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

bool sv_tree_open(struct sv_tree *tree, const char *name, bool makes, struct sv_error *err)
{
	*tree = (struct sv_tree){ .fd = -1, .name = name };
	if (makes && mkdir(name, S_IRWXU) != 0 && errno != EEXIST)
		return sv_fail_errno(err, "make the folder", name);
	tree->fd = open(name, FOLDER_FLAGS);
	if (tree->fd < 0 && errno == ENOTDIR)
		return sv_fail(err, SV_EXIT_USAGE, "a folder goes to a folder: name one with -o",
		               "%s is not a folder", name);
	return (tree->fd >= 0 && fstat(tree->fd, &tree->status) == 0) ||
	       sv_fail_errno(err, "open", name);
}

void sv_tree_close(struct sv_tree *tree)
{
	if (tree->name && tree->fd >= 0)
		close(tree->fd);
	tree->fd = -1;
}

static size_t prefix_len(const struct sv_tree *tree)
{
	size_t len = strlen(tree->name);

	return len + (tree->name[len - 1] != '/');
}

struct sv_tree_path sv_tree_path(const struct sv_tree *tree, const char *path, const char *suffix)
{
	struct sv_tree_path place;

	snprintf(place.text, sizeof place.text, "%.*s/%s%s", (int)prefix_len(tree) - 1, tree->name,
	         path, suffix);
	return place;
}

bool sv_tree_is_within(const struct sv_tree *tree, const struct sv_tree *outer)
{
	struct stat status = tree->status, below = { 0 };
	char up[PATH_MAX] = "..";

	for (size_t len = 2; !sv_same_file(&status, &outer->status); len += 3) {
		below = status;
		if (len + 4 > sizeof up || fstatat(tree->fd, up, &status, 0) != 0 ||
		    sv_same_file(&status, &below))
			return false;
		memcpy(up + len, "/..", 4);
	}
	return true;
}

/* Opens the folder whose path is the first `len` bytes of `path`. -1, with errno, on failure. */
static int open_folder(const struct sv_tree *tree, const char *path, size_t len, bool makes)
{
	int folder = openat(tree->fd, ".", FOLDER_FLAGS);

	for (size_t at = 0, step; folder >= 0 && at < len; at += step + 1) {
		char name[PATH_MAX];

		step = SV_MIN(strcspn(path + at, "/"), len - at);
		snprintf(name, sizeof name, "%.*s", (int)step, path + at);

		int next = openat(folder, name, FOLDER_FLAGS | O_NOFOLLOW);
		if (next < 0 && errno == ENOENT && makes &&
		    (mkdirat(folder, name, S_IRWXU) == 0 || errno == EEXIST))
			next = openat(folder, name, FOLDER_FLAGS | O_NOFOLLOW);

		int code = errno;
		close(folder);
		errno = code;
		folder = next;
	}
	return folder;
}

static int open_parent(const struct sv_tree *tree, const char *path, bool makes, const char **name)
{
	const char *slash = strrchr(path, '/');

	*name = slash ? slash + 1 : path;
	return open_folder(tree, path, slash ? (size_t)(slash - path) : 0, makes);
}

static bool fail_to_reach(const char *action, const char *place, struct sv_error *err)
{
	if (errno != ENOTDIR && errno != ELOOP)
		return sv_fail_errno(err, action, place);
	return sv_fail(err, SV_EXIT_FAILURE, "move that away: links in a folder are not followed",
	               "cannot %s %s: a link or a file is in the way", action, place);
}

static void tell_failure(const struct sv_tree *tree, const struct sv_tree_walk *walk,
                         const char *path)
{
	struct sv_tree_path place = sv_tree_path(tree, path, "");
	struct sv_error err;

	fail_to_reach("read", place.text, &err);
	walk->failure(walk->context, place.text, &err);
}

static bool add_entry(const struct sv_tree *tree, struct sv_manifest *list, char *path,
                      const struct stat *status, const struct sv_tree_walk *walk,
                      struct sv_error *err)
{
	struct sv_member member = { .type = SV_MEMBER_FOLDER, .path = path };

	if (S_ISREG(status->st_mode)) {
		member.type = SV_MEMBER_FILE;
		member.size = (uint64_t)status->st_size;
	} else if (!S_ISDIR(status->st_mode)) {
		walk->other(walk->context, sv_tree_path(tree, path, "").text, status->st_mode);
		return true;
	}
	return (walk->left_out && sv_same_file(status, &walk->left_out->status)) ||
	       sv_manifest_add(list, &member, err);
}

static bool list_folder(const struct sv_tree *tree, struct sv_manifest *list, const char *folder,
                        const struct sv_tree_walk *walk, struct sv_error *err)
{
	int fd = open_folder(tree, folder, strlen(folder), false);
	DIR *entries = fd < 0 ? NULL : fdopendir(fd);
	bool ok = true;

	for (const struct dirent *entry; entries && ok && (errno = 0, entry = readdir(entries));) {
		char path[SV_MEMBER_PATH_MAX + 1];
		struct stat status;

		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		errno = ENAMETOOLONG;
		if (snprintf(path, sizeof path, "%s%s%s", folder, *folder ? "/" : "",
		             entry->d_name) > SV_MEMBER_PATH_MAX ||
		    fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
			tell_failure(tree, walk, path);
		else
			ok = add_entry(tree, list, path, &status, walk, err);
	}
	if (ok && errno != 0)
		tell_failure(tree, walk, folder);
	if (entries)
		closedir(entries);
	else if (fd >= 0)
		close(fd);
	return ok;
}

bool sv_tree_list(const struct sv_tree *tree, struct sv_manifest *list,
                  const struct sv_tree_walk *walk, struct sv_error *err)
{
	bool ok = list_folder(tree, list, "", walk, err);

	for (size_t i = 0; ok && i < list->count; i++)
		if (list->members[i].type == SV_MEMBER_FOLDER)
			ok = list_folder(tree, list, list->members[i].path, walk, err);
	sv_manifest_sort(list);
	return ok;
}

int sv_tree_open_file(const struct sv_tree *tree, const char *path, const char *suffix,
                      struct stat *status, struct sv_error *err)
{
	struct sv_tree_path place = sv_tree_path(tree, path, suffix);
	const char *name;
	int folder = open_parent(tree, place.text + prefix_len(tree), false, &name);
	int fd = folder < 0 ? -1
	                    : openat(folder, name,
	                             O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
	int code = errno;

	if (fd >= 0 && (fstat(fd, status) != 0 || !S_ISREG(status->st_mode))) {
		sv_error_set(err, SV_EXIT_FAILURE, "move it away", "%s is not a file", place.text);
		close(fd);
		fd = -1;
		code = EINVAL;
	} else if (fd < 0) {
		fail_to_reach("open", place.text, err);
	}
	if (folder >= 0)
		close(folder);
	errno = code;
	return fd;
}

bool sv_tree_make_folder(const struct sv_tree *tree, const char *path, struct sv_error *err)
{
	int fd = open_folder(tree, path, strlen(path), true);

	if (fd < 0)
		return fail_to_reach("make", sv_tree_path(tree, path, "").text, err);
	close(fd);
	return true;
}

static bool may_replace(const char *path, const struct sv_protected_paths *guard,
                        struct sv_error *err)
{
	struct stat status;

	return (stat(path, &status) != 0 || sv_protected_paths_check(guard, &status, path, err)) &&
	       sv_output_check(path, SV_OUTPUT_ENCRYPTED | SV_OUTPUT_RESTORED, err);
}

bool sv_tree_create(const struct sv_tree *tree, struct sv_atomic_file *file,
                    const struct sv_tree_path *place, bool replace,
                    const struct sv_protected_paths *guard, struct sv_error *err)
{
	const char *name;

	if (replace && !may_replace(place->text, guard, err)) {
		errno = EPERM;
		return false;
	}

	int folder = open_parent(tree, place->text + prefix_len(tree), true, &name);
	if (folder < 0)
		return fail_to_reach("create", place->text, err);
	return sv_atomic_file_open_in(file, folder, place->text, replace, err);
}

bool sv_tree_sync(const struct sv_tree *tree, struct sv_error *err)
{
	return syncfs(tree->fd) == 0 || sv_fail_errno(err, "write", tree->name);
}
