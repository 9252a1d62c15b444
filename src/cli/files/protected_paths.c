#include "cli/files/protected_paths.h"

#include <fcntl.h>
#include <search.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "cli/folder.h"
#include "keys/identity.h"
#include "keys/peer_line.h"
#include "keys/text_file.h"

#define ENCRYPTED_SUFFIX ".svx"
#define SNIFFED_BYTES 16384

static const struct {
	const char *name, *role;
} own_files[] = {
	{ SV_IDENTITY_FILE, "your secret key" },
	{ SV_PEERS_FILE, "your peer list" },
	{ SV_CONFIG_FILE, "your configuration" },
	{ SV_TURN_LOGIN_FILE, "your TURN login" },
	{ SV_USED_CODES_FILE, "your list of used invitations" },
};

/* The file that `path` leads to, as its folder and its name there. */
struct place {
	struct stat folder;
	const char *name;
	char path[PATH_MAX];
};

static bool find_place(struct place *place, const char *path)
{
	struct sv_error ignored;

	if (!sv_follow_links(place->path, path, &ignored))
		return false;
	char *slash = strrchr(place->path, '/');

	place->name = slash ? slash + 1 : place->path;
	if (slash)
		*slash = '\0';
	return stat(!slash ? "." : *place->path ? place->path : "/", &place->folder) == 0;
}

/* `status` is NULL if there is no file at `path` yet. */
static const char *role_by_place(const char *path, const struct stat *status)
{
	struct place output, own;
	struct stat own_status;
	struct sv_error no_home;
	char own_path[PATH_MAX];

	if (!status && !find_place(&output, path))
		return NULL;
	for (size_t i = 0; i < SV_COUNT(own_files); i++) {
		if (!sv_folder_path(own_path, own_files[i].name, &no_home))
			break;
		if (status ? stat(own_path, &own_status) == 0 && sv_same_file(status, &own_status)
		           : find_place(&own, own_path) && strcmp(own.name, output.name) == 0 &&
		                     sv_same_file(&own.folder, &output.folder))
			return own_files[i].role;
	}
	return NULL;
}

static const char *role_by_text(const char *text)
{
	struct sv_peer_line line;

	if (strstr(text, SV_IDENTITY_PREFIX) || strstr(text, SV_PROTECTED_IDENTITY_PREFIX) ||
	    strstr(text, "PRIVATE KEY-----"))
		return "a secret key";
	while (sv_peer_line_next(&line, &text))
		if (!line.is_blank && !line.problem)
			return "a peer list";
	return NULL;
}

static const char *role_by_contents(const char *path)
{
	char *start = sodium_malloc(SNIFFED_BYTES + 1);
	struct sv_error not_text;

	if (!start)
		return "perhaps a key: memory ran out while checking";
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t got = fd < 0 ? 0 : read(fd, start, SNIFFED_BYTES);
	size_t len = (size_t)SV_MAX(got, 0);
	char *text = sv_text_from_bytes(start, &len, path, &not_text);
	const char *role = text ? role_by_text(text) : NULL;

	sodium_free(text);
	if (fd >= 0)
		close(fd);
	return role;
}

bool sv_plaintext_name_check(const char *path, struct sv_error *err)
{
	const char *suffix = strrchr(path, '.');

	return !suffix || strcasecmp(suffix, ENCRYPTED_SUFFIX) != 0 ||
	       sv_fail(err, SV_EXIT_USAGE, "choose a name that does not end in " ENCRYPTED_SUFFIX,
	               "%s would not be encrypted, though its name says so", path);
}

bool sv_output_check(const char *path, unsigned flags, struct sv_error *err)
{
	const char *role = NULL;
	struct stat status;

	if (strcmp(path, "-") == 0)
		return true;
	if (stat(path, &status) != 0)
		role = flags & SV_OUTPUT_RESTORED ? NULL : role_by_place(path, NULL);
	else if (S_ISREG(status.st_mode) && !(role = role_by_place(path, &status)))
		role = role_by_contents(path);
	if (role)
		return sv_fail(err, SV_EXIT_FAILURE,
		               "choose another name, or move that file away first",
		               "will not write over %s: it is %s", path, role);
	return flags & SV_OUTPUT_ENCRYPTED || sv_plaintext_name_check(path, err);
}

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

bool sv_protected_paths_check(const struct sv_protected_paths *guard, const struct stat *status,
                              const char *name, struct sv_error *err)
{
	const char *role = sv_protected_paths_role(guard, status);

	return !role || sv_fail(err, SV_EXIT_FAILURE, "choose another name with -o",
	                        "will not write over %s: it is %s", name, role);
}

void sv_protected_paths_free(struct sv_protected_paths *guard)
{
	tdestroy(guard->tree, free);
}
