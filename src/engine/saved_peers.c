#include "engine/saved_peers.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/inotify.h>
#include <unistd.h>

#include "engine/settings.h"
#include "net/address.h"

#define STRINGIFY(text) #text
#define PORT_SUFFIX(port) ":" STRINGIFY(port)

/* Too long for a name, so that a longer one is not cut down to another's. */
#define LISTED_NAME_SIZE ((size_t)2 * SV_PEER_NAME_SIZE)

/* Takes the first of `*names`, which have commas between, and gives its peer or NULL. */
static const struct sv_peer *next_listed(const struct sv_peers *list, const char **names,
                                         char name[static LISTED_NAME_SIZE])
{
	size_t len = strcspn(*names, ", ");

	snprintf(name, LISTED_NAME_SIZE, "%.*s", (int)len, *names);
	*names += len + strspn(*names + len, ", ");
	return sv_peers_find_name(list, name);
}

bool sv_saved_peers_answer_anyone(const struct sv_saved_peers *saved)
{
	return saved->auto_answer && strcmp(saved->auto_answer, SV_ANYONE) == 0;
}

enum sv_standing sv_saved_peers_standing(const struct sv_saved_peers *saved,
                                         const uint8_t call_key[static SV_X25519_BYTES])
{
	const char *names = sv_saved_peers_answer_anyone(saved) ? NULL : saved->auto_answer;
	char name[LISTED_NAME_SIZE];

	while (names && *names) {
		const struct sv_peer *peer = next_listed(&saved->list, &names, name);

		if (peer && memcmp(peer->key.call, call_key, SV_X25519_BYTES) == 0)
			return SV_NAMED;
	}
	return sv_peers_find_call_key(&saved->list, call_key) ? SV_SAVED : SV_STRANGER;
}

static bool check_auto_answer(const struct sv_saved_peers *saved, struct sv_error *err)
{
	const char *names = saved->auto_answer;
	char name[LISTED_NAME_SIZE];

	if (!names || sv_saved_peers_answer_anyone(saved))
		return true;
	do {
		if (!next_listed(&saved->list, &names, name))
			return sv_fail(err, SV_EXIT_USAGE,
			               "svoice peers lists the names; pair, verify a call or use "
			               "svoice peers add to save one; or answer \"anyone\"",
			               "cannot auto-answer: there is no saved peer named \"%s\"",
			               name);
	} while (*names);
	return true;
}

/* Drops the default port and the brackets that only it needed. No name is resolved: that would
 * tell the resolver of every saved peer. */
static void normalise(char plain[static SV_PEER_ADDRESS_SIZE], const char *address)
{
	static const char suffix[] = PORT_SUFFIX(SV_DEFAULT_PORT);
	const char *colon = strrchr(address, ':');
	size_t len = strlen(address);

	if (colon && strcmp(colon, suffix) == 0 &&
	    (*address == '[' || colon == strchr(address, ':')))
		len -= strlen(suffix);
	if (len >= 2 && address[0] == '[' && address[len - 1] == ']')
		address++, len -= 2;
	snprintf(plain, SV_PEER_ADDRESS_SIZE, "%.*s", (int)len, address);
}

static bool is_same_address(const char *a, const char *b)
{
	char plain_a[SV_PEER_ADDRESS_SIZE], plain_b[SV_PEER_ADDRESS_SIZE];

	normalise(plain_a, a);
	normalise(plain_b, b);
	return *a && strcasecmp(plain_a, plain_b) == 0;
}

const struct sv_peer *sv_saved_peers_other_at(const struct sv_saved_peers *saved,
                                              const struct sv_public_key *key, const char *dialled,
                                              const char *reached)
{
	const struct sv_peer *other = NULL;

	for (size_t i = 0; i < saved->list.count; i++) {
		const struct sv_peer *peer = &saved->list.peers[i];

		if (!is_same_address(peer->address, dialled) &&
		    !is_same_address(peer->address, reached))
			continue;
		if (sv_public_key_same_person(&peer->key, key))
			return NULL;
		other = peer;
	}
	return other;
}

/* Strangers can have the file looked at, so it is parsed only when it has changed. */
static bool take_version(struct sv_saved_peers *saved)
{
	struct stat now, before = saved->version;

	if (!saved->path || stat(saved->path, &now) != 0)
		memset(&now, 0, sizeof now);
	saved->version = now;
	return now.st_ino != before.st_ino || now.st_size != before.st_size ||
	       now.st_ctim.tv_sec != before.st_ctim.tv_sec ||
	       now.st_ctim.tv_nsec != before.st_ctim.tv_nsec;
}

static void run_read(void *argument)
{
	struct sv_saved_peers *saved = argument;

	saved->has_changed = take_version(saved) || saved->next_problem.status != SV_EXIT_OK;
	if (!saved->has_changed)
		return;
	saved->next_problem.status = SV_EXIT_OK;
	if (sv_peers_load(&saved->next_list, saved->path, &saved->next_problem))
		return;
	sv_peers_free(&saved->next_list);
	memset(&saved->next_list, 0, sizeof saved->next_list);
}

static void tend_reader(struct sv_saved_peers *saved)
{
	if (!sv_worker_is_idle(&saved->reader))
		return;
	saved->read = saved->reading;
	if (saved->has_changed) {
		saved->has_changed = false;
		sv_peers_free(&saved->list);
		saved->list = saved->next_list;
		saved->problem = saved->next_problem;
		saved->reloaded(saved->context);
	}
	if (saved->asked > saved->read) {
		saved->reading = saved->asked;
		sv_worker_run(&saved->reader, run_read, saved);
	}
}

static void run_save(void *argument)
{
	struct sv_saved_peers *saved = argument;
	struct sv_save *save = saved->saves;
	struct sv_peer_change change = { .name = save->name,
		                         .key = &save->key,
		                         .address = *save->address ? save->address : NULL,
		                         .server = save->server,
		                         .mode = save->mode };

	save->ok = sv_peers_save(saved->path, &change, &save->error);
}

static void tend_writer(struct sv_saved_peers *saved)
{
	if (!sv_worker_is_idle(&saved->writer))
		return;
	if (saved->is_saving) {
		struct sv_save *done = saved->saves;

		saved->saves = done->next;
		saved->saved(saved->context, done);
		free(done);
		sv_saved_peers_refresh(saved);
	}
	saved->is_saving = saved->saves != NULL;
	if (saved->is_saving)
		sv_worker_run(&saved->writer, run_save, saved);
}

void sv_saved_peers_tick(struct sv_saved_peers *saved)
{
	tend_writer(saved);
	tend_reader(saved);
}

bool sv_saved_peers_save(struct sv_saved_peers *saved, const struct sv_save *save)
{
	struct sv_save **end = &saved->saves;

	while (*end)
		end = &(*end)->next;
	if (!(*end = malloc(sizeof **end)))
		return false;
	**end = *save;
	(*end)->next = NULL;
	return true;
}

uint64_t sv_saved_peers_refresh(struct sv_saved_peers *saved)
{
	return saved->asked = saved->reading + 1;
}

bool sv_saved_peers_is_served(const struct sv_saved_peers *saved, uint64_t ticket)
{
	return saved->read >= ticket;
}

void sv_saved_peers_notice_change(struct sv_saved_peers *saved)
{
	char events[4096];

	if (read(saved->watch, events, sizeof events) > 0)
		sv_saved_peers_refresh(saved);
}

bool sv_saved_peers_is_idle(const struct sv_saved_peers *saved)
{
	return !saved->saves && saved->read >= saved->asked;
}

bool sv_saved_peers_init(struct sv_saved_peers *saved, struct sv_error *err)
{
	saved->watch = -1;
	take_version(saved);
	return sv_peers_load(&saved->list, saved->path, err) && check_auto_answer(saved, err);
}

/* Only for promptness, as when a listener should learn of a pairing: each ring and each dial looks
 * at the file anyway. It is replaced rather than rewritten, so its folder is what is watched. */
static void watch_folder_of(int watch, char *path)
{
	if (path)
		inotify_add_watch(watch, dirname(path), IN_MOVED_TO | IN_CLOSE_WRITE | IN_DELETE);
	free(path);
}

bool sv_saved_peers_start(struct sv_saved_peers *saved, const struct sv_wakeup *when_done,
                          struct sv_error *err)
{
	if (saved->path && (saved->watch = inotify_init1(IN_NONBLOCK | IN_CLOEXEC)) >= 0) {
		watch_folder_of(saved->watch, strdup(saved->path));
		watch_folder_of(saved->watch, realpath(saved->path, NULL));
	}
	return sv_worker_start(&saved->reader, "peers-read", when_done, err) &&
	       sv_worker_start(&saved->writer, "peers-write", when_done, err);
}

void sv_saved_peers_free(struct sv_saved_peers *saved)
{
	sv_worker_stop(&saved->reader);
	sv_worker_stop(&saved->writer);
	for (struct sv_save *save; (save = saved->saves); free(save))
		saved->saves = save->next;
	if (saved->has_changed)
		sv_peers_free(&saved->next_list);
	sv_peers_free(&saved->list);
	if (saved->watch > 0)
		close(saved->watch);
}
