#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/clock.h"
#include "base/io.h"
#include "keys/peer_line.h"
#include "keys/text_file.h"

#define HEADING                                                                                    \
	"# Saved svoice peers, one a line: NAME [HOST[:PORT]] KEY. You may edit this file.\n"

#define LOCK_PATIENCE (5 * SV_SECOND)
#define LOCK_RETRY_MICROSECONDS 10000

/* A change on its way into the list. One without a key removes the name. */
struct edit {
	const struct sv_peer_change *change;
	struct sv_peers list;
	const struct sv_peer *named; /* NULL if the name is new */
	const char *line_end;
	FILE *out;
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

bool sv_peers_load(struct sv_peers *list, const char *path, struct sv_error *err)
{
	char *text;

	memset(list, 0, sizeof *list);
	if (!path || !*path)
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

static bool fail_taken(const char *name, struct sv_error *err)
{
	sv_error_advise(err, "choose another name, or first run: svoice peers remove %s", name);
	return false;
}

/* Brings the key in `line` up to date, as far as the change allows. */
static bool update_key(struct sv_peer_line *line, const struct sv_peer_change *change,
                       struct sv_error *err)
{
	enum sv_key_match match = sv_public_key_compare(&line->peer.key, change->key);
	bool differs = match == SV_KEYS_CONFLICT || match == SV_KEYS_OTHER_PERSON;
	const char *name = line->peer.name;
	const struct sv_key_list saved = line->list;

	if (match == SV_KEYS_OTHER_PERSON && change->mode != SV_SAVE_REPLACE_KEYS) {
		sv_error_set(err, SV_EXIT_AUTH, "", "%s is already saved, with another key", name);
		return fail_taken(name, err);
	}
	if (differs && change->mode != SV_SAVE_REPLACE_KEYS) {
		sv_error_set(
			err, SV_EXIT_AUTH, "",
			"%s is saved with this call key but other keys beside it, so one of the "
			"two has been altered",
			name);
		sv_error_advise(err,
		                "compare the words in a call; or, if you are sure of this one, "
		                "first run: svoice peers remove %s",
		                name);
		return false;
	}
	if (change->mode == SV_SAVE_KEEP_KEYS)
		return true;
	if (differs || match == SV_KEYS_MORE)
		line->list.len = sv_public_key_encode(line->list.bytes, change->key, 2);
	return ((differs || sv_key_list_add_unknown(&line->list, &saved)) &&
	        (!change->source || sv_key_list_add_unknown(&line->list, change->source))) ||
	       sv_fail(err, SV_EXIT_FAILURE, "remove the peer first",
	               "the keys of %s are too long to save together", name);
}

/* The server comes first, as a comment of its own; then whatever else was there. */
static void write_comment(FILE *out, const struct sv_peer_line *line)
{
	const char *start = line->comment.start, *end = start + line->comment.len;
	const char *tag = line->server.len ? line->server.start : end,
		   *rest = tag + line->server.len;

	if (*line->peer.server)
		fprintf(out, " # " SV_PEER_SERVER_TAG "%s", line->peer.server);
	while (rest < end && (*rest == ' ' || *rest == '#'))
		rest++;
	if (start + strspn(start, "# ") < tag)
		fprintf(out, " %.*s", (int)(tag - start), start);
	if (rest < end)
		fprintf(out, " # %.*s", (int)(end - rest), rest);
}

static void write_line(const struct edit *edit, struct sv_peer_line *line)
{
	const struct sv_peer *peer = &line->peer;
	char key[SV_ARMOUR_SIZE(SV_PUBLIC_KEY_PREFIX, SV_ARMOUR_LIST_MAX)];

	sv_armour_write(key, SV_PUBLIC_KEY_PREFIX, &line->list);
	fprintf(edit->out, "%s %s%s%s", peer->name, peer->address, *peer->address ? " " : "", key);
	write_comment(edit->out, line);
	fputs(edit->line_end, edit->out);
}

static bool write_named(const struct edit *edit, struct sv_peer_line *line, struct sv_error *err)
{
	const struct sv_peer_change *change = edit->change;

	if (!update_key(line, change, err))
		return false;
	if (change->address)
		snprintf(line->peer.address, sizeof line->peer.address, "%s", change->address);
	if (change->server)
		snprintf(line->peer.server, sizeof line->peer.server, "%s", change->server);
	write_line(edit, line);
	return true;
}

/* A second name for someone starts from the keys that are saved under the first. */
static bool write_new(const struct edit *edit, struct sv_error *err)
{
	const struct sv_peer_change *change = edit->change;
	const struct sv_peer *twin = sv_peers_find_key(&edit->list, change->key);
	const struct sv_peers_problem *problem = sv_peers_find_problem(&edit->list, change->name);
	struct sv_peer_line line = { .comment = { "", 0 },
		                     .peer.key = twin ? twin->key : *change->key };

	if (problem) {
		sv_error_set(err, SV_EXIT_FAILURE, "",
		             "%s is on line %zu of the peer list, which cannot be read: %s",
		             change->name, problem->line, problem->reason);
		return fail_taken(change->name, err);
	}
	if (edit->list.count == SV_PEERS_MAX)
		return sv_fail(err, SV_EXIT_FAILURE, "remove peers that you no longer need",
		               "the peer list is full");
	snprintf(line.peer.name, sizeof line.peer.name, "%s", change->name);
	line.list.len = sv_public_key_encode(line.list.bytes, &line.peer.key, 2);
	return write_named(edit, &line, err);
}

/* Another name of the same person. It is left as it is unless its keys change. */
static bool write_twin(const struct edit *edit, struct sv_peer_line *line, struct sv_error *err)
{
	const struct sv_key_list saved = line->list;

	if (!update_key(line, edit->change, err))
		return false;
	if (saved.len == line->list.len && memcmp(saved.bytes, line->list.bytes, saved.len) == 0)
		fwrite(line->whole.start, 1, line->whole.len, edit->out);
	else
		write_line(edit, line);
	return true;
}

static bool write_with_peer(const struct edit *edit, const char *text, struct sv_error *err)
{
	struct sv_peer_line line;
	bool ok = true, is_line_open = false;

	for (size_t number = 1; ok && sv_peer_line_next(&line, &text); number++) {
		if (edit->named && number == edit->named->line)
			ok = write_named(edit, &line, err);
		else if (!line.is_blank && !line.problem &&
		         sv_public_key_same_person(&line.peer.key, edit->change->key))
			ok = write_twin(edit, &line, err);
		else
			fwrite(line.whole.start, 1, line.whole.len, edit->out);
		is_line_open = !strchr("\r\n", text[-1]);
	}
	if (!ok || edit->named)
		return ok;
	fputs(is_line_open ? edit->line_end : "", edit->out);
	return write_new(edit, err);
}

static bool write_without_peer(const struct edit *edit, const char *text, struct sv_error *err)
{
	const struct sv_peers_problem *problem =
		sv_peers_find_problem(&edit->list, edit->change->name);
	struct sv_peer_line line;

	if (!edit->named && !problem)
		return fail_unknown(edit->change->name, err);
	while (sv_peer_line_next(&line, &text))
		if (strcasecmp(line.peer.name, edit->named ? edit->named->name : problem->name) !=
		    0)
			fwrite(line.whole.start, 1, line.whole.len, edit->out);
	return true;
}

static bool save_edited(struct edit *edit, const char *path, const char *text, struct sv_error *err)
{
	char *edited = NULL;
	size_t len = 0;

	edit->named = sv_peers_find_name(&edit->list, edit->change->name);
	edit->line_end = strstr(text, "\r\n") ? "\r\n" : "\n";
	edit->out = open_memstream(&edited, &len);
	if (!edit->out)
		return sv_fail_memory(err);
	bool ok = (edit->change->key ? write_with_peer : write_without_peer)(edit, text, err);
	bool is_whole = !ferror(edit->out);

	if (fclose(edit->out) != 0 || !is_whole)
		ok = sv_fail_memory(err);
	if (ok && len > SV_PEERS_FILE_BYTES_MAX)
		ok = sv_fail(err, SV_EXIT_FAILURE, "remove peers that you no longer need",
		             "%s is full", path);
	ok = ok && sv_atomic_file_save(path, edited, len, true, err);
	free(edited);
	return ok;
}

static bool apply(const struct sv_peer_change *change, const char *path, struct sv_error *err)
{
	struct edit edit = { .change = change };
	char *text;
	bool ok = read_text(&text, path, err) &&
	          sv_peers_parse(&edit.list, text ? text : HEADING, err) &&
	          save_edited(&edit, path, text ? text : HEADING, err);

	sv_peers_free(&edit.list);
	sodium_free(text);
	return ok;
}

static sv_time last_change(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 ? status.st_mtim.tv_sec * SV_SECOND + status.st_mtim.tv_nsec
	                                : 0;
}

/* While the list keeps changing, the lock is passing along a queue and is not stuck. */
static bool wait_for_lock(int lock, const char *lock_path, const char *path, struct sv_error *err)
{
	sv_time seen = last_change(path), deadline = sv_now() + LOCK_PATIENCE;

	while (flock(lock, LOCK_EX | LOCK_NB) != 0) {
		if (errno != EWOULDBLOCK && errno != EINTR)
			return sv_fail_errno(err, "lock", lock_path);
		if (last_change(path) != seen)
			seen = last_change(path), deadline = sv_now() + LOCK_PATIENCE;
		if (sv_now() > deadline)
			return sv_fail(err, SV_EXIT_FAILURE, "end that program, and try again",
			               "cannot change the peer list: another program holds %s",
			               lock_path);
		usleep(LOCK_RETRY_MICROSECONDS);
	}
	return true;
}

/* The lock has a file of its own, since the list is replaced at each change. It lies beside the
 * list itself, which several people's links may lead to. */
static bool apply_locked(const struct sv_peer_change *change, const char *path,
                         struct sv_error *err)
{
	char target[PATH_MAX], lock_path[PATH_MAX + sizeof ".lock"];

	if (!sv_follow_links(target, path, err))
		return false;
	snprintf(lock_path, sizeof lock_path, "%s.lock", target);
	int lock = open(lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

	if (lock < 0)
		return sv_fail_errno(err, "change", target);
	bool ok = wait_for_lock(lock, lock_path, target, err) && apply(change, target, err);

	close(lock);
	return ok;
}

bool sv_peers_save(const char *path, const struct sv_peer_change *change, struct sv_error *err)
{
	const char *address = change->address;
	const char *problem = address && *address ? sv_peer_address_problem(address) : NULL;
	struct sv_peer_change checked = *change;
	char server_text[SV_SERVER_TEXT_SIZE];
	struct sv_server server;

	if (!path || !*path)
		return sv_fail(err, SV_EXIT_FAILURE, "give svoice a home folder",
		               "there is no peer list to save in");
	if (problem)
		return sv_fail(err, SV_EXIT_USAGE,
		               "write it like example.org, 192.0.2.7:7864 or [2001:db8::7]:7864",
		               "cannot save \"%.300s\": %s", address, problem);
	if (change->server && *change->server) {
		if (!sv_server_parse(&server, change->server, err))
			return false;
		checked.server = sv_server_format(server_text, &server);
	}
	return sv_peer_name_check(change->name, err) && sv_make_folders(path, err) &&
	       apply_locked(&checked, path, err);
}

bool sv_peers_remove(const char *path, const char *name, struct sv_error *err)
{
	if (access(path, F_OK) != 0 && errno == ENOENT)
		return fail_unknown(name, err);
	return apply_locked(&(struct sv_peer_change){ .name = name }, path, err);
}
