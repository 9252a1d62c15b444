/* The list in memory; peers_file.c reads and changes the file. */
#include "keys/peers.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "keys/peer_line.h"

#define PROBLEMS_MAX 10000

/* Doubles an array whenever its count reaches a power of two. NULL if memory is short. */
static void *with_room(void *array, size_t count, size_t size)
{
	return count & (count - 1) ? array : reallocarray(array, count ? 2 * count : 1, size);
}

static bool add_peer(struct sv_peers *list, const struct sv_peer *peer, struct sv_error *err)
{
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
	return set_aside_namesakes(list, err);
}

void sv_peers_free(struct sv_peers *list)
{
	free(list->peers);
	free(list->problems);
	memset(list, 0, sizeof *list);
}

const struct sv_peer *sv_peers_find_name(const struct sv_peers *list, const char *name)
{
	for (size_t i = 0; i < list->count; i++)
		if (strcasecmp(list->peers[i].name, name) == 0)
			return &list->peers[i];
	return NULL;
}

const struct sv_peer *sv_peers_find_key(const struct sv_peers *list,
                                        const struct sv_public_key *key)
{
	for (size_t i = 0; i < list->count; i++)
		if (sv_public_key_same_person(&list->peers[i].key, key))
			return &list->peers[i];
	return NULL;
}

const struct sv_peers_problem *sv_peers_find_problem(const struct sv_peers *list, const char *name)
{
	for (size_t i = 0; i < list->problem_count; i++)
		if (*name && strcasecmp(list->problems[i].name, name) == 0)
			return &list->problems[i];
	return NULL;
}

bool sv_peer_name_check(const char *name, struct sv_error *err)
{
	const char *problem = sv_peer_name_problem(name);

	return !problem || sv_fail(err, SV_EXIT_USAGE, "choose one word, such as ada or ada-laptop",
	                           "\"%.200s\" cannot name a peer: %s", name, problem);
}
