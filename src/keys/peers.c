/* The list in memory; peers_file.c reads and changes the file. */
#include "keys/peers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "crypto/sha256/sha256.h"
#include "keys/peer_line.h"

#define PROBLEMS_MAX 10000
#define ID_BYTES SV_SHA256_LEN

enum id_kind {
	BY_NAME,
	BY_CALL_KEY,
	BY_HASH,
	ID_KINDS
};

/* The index is a sorted run of these for each kind, each as long as the list. */
struct sv_peers_index {
	uint8_t id[ID_BYTES];
	size_t rank; /* among equal ids */
	const struct sv_peer *peer;
};

/* Doubles an array whenever its count reaches a power of two. NULL if memory is short. */
static void *with_room(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : reallocarray(array, count ? 2 * count : 1, size);
}

static bool add_peer(struct sv_peers *list, const struct sv_peer *peer, struct sv_error *err)
{
	if (list->count == SV_PEERS_MAX)
		return sv_fail(err, SV_EXIT_FAILURE, "remove those that you no longer need",
		               "the peer list has over %d peers", SV_PEERS_MAX);
	struct sv_peer *peers = with_room(list->peers, list->count, sizeof *peers);

	if (!peers)
		return sv_fail_memory(err);
	list->peers = peers;
	peers[list->count++] = *peer;
	return true;
}

static bool add_problem(struct sv_peers *list, const struct sv_peer *about, const char *reason,
                        struct sv_error *err)
{
	if (list->problem_count == PROBLEMS_MAX)
		return sv_fail(err, SV_EXIT_FAILURE, "restore it from a backup, or move it away",
		               "the peer list has over %d lines that cannot be read", PROBLEMS_MAX);
	struct sv_peers_problem *problems =
		with_room(list->problems, list->problem_count, sizeof *problems);

	if (!problems)
		return sv_fail_memory(err);
	list->problems = problems;
	problems += list->problem_count++;
	*problems = (struct sv_peers_problem){ .line = about->line, .reason = reason };
	memcpy(problems->name, about->name, sizeof problems->name);
	return true;
}

static int compare(size_t a, size_t b)
{
	return (a > b) - (a < b);
}

static int by_line(const void *a, const void *b)
{
	return compare(((const struct sv_peer *)a)->line, ((const struct sv_peer *)b)->line);
}

static int by_name(const void *a, const void *b)
{
	int order =
		strcasecmp(((const struct sv_peer *)a)->name, ((const struct sv_peer *)b)->name);

	return order ? order : by_line(a, b);
}

static int problem_by_line(const void *a, const void *b)
{
	return compare(((const struct sv_peers_problem *)a)->line,
	               ((const struct sv_peers_problem *)b)->line);
}

/* A name stands for one person: the first. */
static bool set_aside_namesakes(struct sv_peers *list, struct sv_error *err)
{
	size_t kept = 1;

	if (list->count < 2)
		return true;
	qsort(list->peers, list->count, sizeof *list->peers, by_name);
	for (size_t i = 1; i < list->count; i++) {
		const struct sv_peer *peer = &list->peers[i];

		if (strcasecmp(peer->name, list->peers[kept - 1].name) != 0)
			memmove(&list->peers[kept++], peer, sizeof *peer);
		else if (!add_problem(list, peer, "an earlier line has the same name", err))
			return false;
	}
	list->count = kept;
	qsort(list->peers, list->count, sizeof *list->peers, by_line);
	if (list->problems)
		qsort(list->problems, list->problem_count, sizeof *list->problems, problem_by_line);
	return true;
}

/* The same for every way of writing a name. False if it can be no name. */
static bool name_id(uint8_t id[static ID_BYTES], const char *name)
{
	char plain[3 * SV_PEER_NAME_SIZE];

	if (!*name || !sv_text_nfc(plain, sizeof plain, name))
		return false;
	for (char *at = plain; *at; at++)
		if (*at >= 'A' && *at <= 'Z')
			*at += 'a' - 'A';
	sv_sha256(id, plain, strlen(plain));
	return true;
}

static int by_id(const void *a, const void *b)
{
	const struct sv_peers_index *first = a, *second = b;
	int order = memcmp(first->id, second->id, ID_BYTES);

	return order ? order : compare(first->rank, second->rank);
}

static struct sv_peers_index *run_of(const struct sv_peers *list, size_t kind)
{
	return list->index + kind * list->count;
}

static bool make_index(struct sv_peers *list, struct sv_error *err)
{
	list->index = calloc(ID_KINDS * list->count + 1, sizeof *list->index);
	if (!list->index)
		return sv_fail_memory(err);
	for (size_t i = 0; i < list->count; i++) {
		const struct sv_peer *peer = &list->peers[i];
		struct sv_peers_index entry = { .rank = i, .peer = peer };

		if (!name_id(entry.id, peer->name))
			return sv_fail_memory(err);
		run_of(list, BY_NAME)[i] = entry;
		entry.rank += peer->key.has_v2_keys ? 0 : list->count;
		memcpy(entry.id, peer->key.call, ID_BYTES);
		run_of(list, BY_CALL_KEY)[i] = entry;
		sv_public_key_hash(entry.id, &peer->key);
		run_of(list, BY_HASH)[i] = entry;
	}
	for (size_t kind = 0; kind < ID_KINDS; kind++)
		qsort(run_of(list, kind), list->count, sizeof *list->index, by_id);
	return true;
}

bool sv_peers_parse(struct sv_peers *list, const char *text, struct sv_error *err)
{
	struct sv_peer_line line = { 0 };

	memset(list, 0, sizeof *list);
	while (sv_peer_line_next(&line, &text)) {
		line.peer.line++;
		if (line.is_blank)
			continue;
		if (line.problem ? !add_problem(list, &line.peer, line.problem, err)
		                 : !add_peer(list, &line.peer, err))
			return false;
	}
	return set_aside_namesakes(list, err) && make_index(list, err);
}

void sv_peers_free(struct sv_peers *list)
{
	free(list->peers);
	free(list->problems);
	free(list->index);
	memset(list, 0, sizeof *list);
}

/* The `nth` peer with this id, or NULL. */
static const struct sv_peer *find(const struct sv_peers *list, enum id_kind kind,
                                  const uint8_t id[static ID_BYTES], size_t nth)
{
	if (!list->index)
		return NULL;
	const struct sv_peers_index *run = run_of(list, kind);
	size_t low = 0;

	for (size_t high = list->count; low < high;) {
		size_t middle = (low + high) / 2;

		if (memcmp(run[middle].id, id, ID_BYTES) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	low += nth;
	return low < list->count && memcmp(run[low].id, id, ID_BYTES) == 0 ? run[low].peer : NULL;
}

/* 1.0 took two forms of one name for two peers, so the form that is asked for comes first. */
const struct sv_peer *sv_peers_find_name(const struct sv_peers *list, const char *name)
{
	uint8_t id[ID_BYTES];
	const struct sv_peer *peer;

	if (!name_id(id, name))
		return NULL;
	for (size_t nth = 0; (peer = find(list, BY_NAME, id, nth)); nth++)
		if (strcasecmp(peer->name, name) == 0)
			return peer;
	return find(list, BY_NAME, id, 0);
}

const struct sv_peer *sv_peers_find_call_key(const struct sv_peers *list,
                                             const uint8_t call_key[static SV_X25519_BYTES])
{
	return find(list, BY_CALL_KEY, call_key, 0);
}

const struct sv_peer *sv_peers_find_hash(const struct sv_peers *list,
                                         const uint8_t hash[static SV_KEY_HASH_BYTES])
{
	const struct sv_peer *peer = find(list, BY_HASH, hash, 0);

	return peer && peer->key.has_v2_keys ? peer : NULL;
}

const struct sv_peers_problem *sv_peers_find_problem(const struct sv_peers *list, const char *name)
{
	uint8_t wanted[ID_BYTES], id[ID_BYTES];
	bool has_id = name_id(wanted, name);

	for (size_t i = 0; *name && i < list->problem_count; i++) {
		const char *about = list->problems[i].name;

		if (strcasecmp(about, name) == 0 ||
		    (has_id && name_id(id, about) && memcmp(id, wanted, ID_BYTES) == 0))
			return &list->problems[i];
	}
	return NULL;
}

bool sv_peer_name_check(const char *name, struct sv_error *err)
{
	const char *problem = sv_peer_name_problem(name);

	return !problem || sv_fail(err, SV_EXIT_USAGE, "choose one word, such as ada or ada-laptop",
	                           "\"%.200s\" cannot name a peer: %s", name, problem);
}
