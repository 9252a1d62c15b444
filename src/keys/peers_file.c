#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/io.h"
#include "keys/folder.h"
#include "keys/peer_line.h"
#include "keys/text_file.h"

#define HEADING                                                                                    \
	"# Saved svoice peers, one a line: NAME [HOST[:PORT]] KEY. You may edit this file.\n"

/* The name's lines go, and `key`, unless it is NULL, takes the place of the one that counted. */
struct change {
	const char *name;
	const struct sv_public_key *key;
	const char *address;
};

/* With no file, `*text` is NULL. */
static bool read_text(char **text, const char *path, struct sv_error *err)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);

	*text = NULL;
	if (fd < 0)
		return errno == ENOENT || errno == ENOTDIR || sv_fail_errno(err, "read", path);
	*text = sv_text_file_read(fd, path, SV_PEERS_FILE_BYTES_MAX, err);
	close(fd);
	return *text != NULL;
}

bool sv_peers_load(struct sv_peers *list, struct sv_error *err)
{
	struct sv_error no_home;
	char path[PATH_MAX], *text;

	memset(list, 0, sizeof *list);
	if (!sv_folder_path(path, "peers", &no_home))
		return true;
	bool ok = read_text(&text, path, err) && (!text || sv_peers_parse(list, text, err));

	snprintf(list->path, sizeof list->path, "%s", path);
	sodium_free(text);
	return ok;
}

static bool fail_unknown(const char *name, struct sv_error *err)
{
	return sv_fail(err, SV_EXIT_FAILURE, "svoice peers lists the names",
	               "no peer is saved as \"%.200s\"", name);
}

static bool is_allowed(const struct change *change, const struct sv_peers *list,
                       struct sv_error *err)
{
	const struct sv_peer *saved = sv_peers_find_name(list, change->name);
	const struct sv_peers_problem *problem = sv_peers_find_problem(list, change->name);

	if (!change->key)
		return saved || problem || fail_unknown(change->name, err);
	if (saved ? sv_public_key_same_person(&saved->key, change->key) : !problem)
		return true;
	if (saved)
		sv_error_set(err, SV_EXIT_AUTH, "", "%s is already saved, with another key",
		             saved->name);
	else
		sv_error_set(err, SV_EXIT_FAILURE, "",
		             "%s is on line %zu of the peer list, which cannot be read: %s",
		             change->name, problem->line, problem->reason);
	sv_error_advise(err, "choose another name, or first run: svoice peers remove %s",
	                change->name);
	return false;
}

static void write_peer(FILE *out, const struct change *change, const struct sv_peer *saved,
                       struct sv_span comment, const char *line_end)
{
	const char *address = change->address ? change->address : saved ? saved->address : "";
	char key[SV_PUBLIC_KEY_TEXT_SIZE];

	sv_public_key_text(key, saved && !change->key->has_file_keys ? &saved->key : change->key);
	fprintf(out, "%s %s%s%s%s%.*s%s", saved ? saved->name : change->name, address,
	        *address ? " " : "", key, comment.len ? " " : "", (int)comment.len, comment.start,
	        line_end);
}

static void write_changed(FILE *out, const char *text, const struct sv_peer *saved,
                          const struct change *change)
{
	const char *line_end = strstr(text, "\r\n") ? "\r\n" : "\n";
	bool ends_in_line_end = !*text || strchr("\r\n", text[strlen(text) - 1]);
	struct sv_peer_line line;

	for (size_t number = 1; sv_peer_line_next(&line, &text); number++) {
		if (change->key && saved && number == saved->line)
			write_peer(out, change, saved, line.comment, line_end);
		else if (change->key || strcasecmp(line.peer.name, change->name) != 0)
			fwrite(line.whole.start, 1, line.whole.len, out);
	}
	if (change->key && !saved) {
		fputs(ends_in_line_end ? "" : line_end, out);
		write_peer(out, change, NULL, (struct sv_span){ "", 0 }, line_end);
	}
}

static bool save_changed(const char *path, const char *text, const struct sv_peer *saved,
                         const struct change *change, struct sv_error *err)
{
	char *changed = NULL;
	size_t len = 0;
	FILE *out = open_memstream(&changed, &len);

	if (!out)
		return sv_fail_memory(err);
	write_changed(out, text, saved, change);
	bool ok = !ferror(out);

	ok = (fclose(out) == 0 && ok) || sv_fail_memory(err);
	if (ok && len > SV_PEERS_FILE_BYTES_MAX)
		ok = sv_fail(err, SV_EXIT_FAILURE, "remove peers that you no longer need",
		             "%s is full", path);
	ok = ok && sv_atomic_file_save(path, changed, len, true, err);
	free(changed);
	return ok;
}

static bool apply(const struct change *change, const char *path, struct sv_error *err)
{
	struct sv_peers list = { 0 };
	char *text, target[PATH_MAX];

	/* The list may be a link into someone's collection of settings. */
	if (realpath(path, target))
		path = target;
	bool ok = read_text(&text, path, err) && sv_peers_parse(&list, text ? text : "", err) &&
	          is_allowed(change, &list, err) &&
	          save_changed(path, text ? text : HEADING, sv_peers_find_name(&list, change->name),
	                       change, err);

	sv_peers_free(&list);
	sodium_free(text);
	return ok;
}

/* The lock has a file of its own, since the list is replaced at each change. */
static bool apply_locked(const struct change *change, const char *path, struct sv_error *err)
{
	char lock_path[PATH_MAX];

	if (!sv_folder_path(lock_path, "peers.lock", err))
		return false;
	int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600), result;

	if (lock < 0)
		return sv_fail_errno(err, "change", path);
	do
		result = flock(lock, LOCK_EX);
	while (result != 0 && errno == EINTR);
	bool ok = result == 0 ? apply(change, path, err) : sv_fail_errno(err, "lock", lock_path);

	close(lock);
	return ok;
}

bool sv_peers_save(const char *name, const struct sv_public_key *key, const char *address,
                   struct sv_error *err)
{
	const char *problem = address && *address ? sv_peer_address_problem(address) : NULL;
	char path[PATH_MAX];

	if (problem)
		return sv_fail(err, SV_EXIT_USAGE,
		               "write it like example.org, 192.0.2.7:7864 or [2001:db8::7]:7864",
		               "cannot save \"%.300s\": %s", address, problem);
	return sv_peer_name_check(name, err) && sv_folder_path(path, "peers", err) &&
	       sv_folder_make(path, err) &&
	       apply_locked(&(struct change){ name, key, address }, path, err);
}

bool sv_peers_remove(const char *name, struct sv_error *err)
{
	char path[PATH_MAX];

	if (!sv_folder_path(path, "peers", err))
		return false;
	if (access(path, F_OK) != 0 && errno == ENOENT)
		return fail_unknown(name, err);
	return apply_locked(&(struct change){ .name = name }, path, err);
}
