/* The saved peers: a text file of lines "NAME [HOST[:PORT]] KEY" that people may edit. */
#pragma once

#include <limits.h>

#include "keys/public_key.h"

/* In bytes, with the final NUL. */
#define SV_PEER_NAME_SIZE 65
#define SV_PEER_ADDRESS_SIZE 272

#define SV_PEERS_FILE_BYTES_MAX ((size_t)16 << 20)

struct sv_peer {
	char name[SV_PEER_NAME_SIZE];
	char address[SV_PEER_ADDRESS_SIZE]; /* as `svoice call` takes it, or empty */
	struct sv_public_key key;
	size_t line; /* from 1 */
};

/* A line that could not be read. It stays in the file; tell the user of it. */
struct sv_peers_problem {
	size_t line;
	char name[SV_PEER_NAME_SIZE]; /* whom it seems to be about, or empty */
	const char *reason;
};

/* The list as it was when it was read. */
struct sv_peers {
	char path[PATH_MAX];
	struct sv_peer *peers;
	size_t count;
	struct sv_peers_problem *problems;
	size_t problem_count;
};

/* Reads the user's list and creates nothing: no file, or no home, is an empty list.
 * Free `list` whatever the result. */
SV_MUST_USE bool sv_peers_load(struct sv_peers *list, struct sv_error *err);

/* The same from text. Fails only if memory is short, or past 10,000 unreadable lines. */
SV_MUST_USE bool sv_peers_parse(struct sv_peers *list, const char *text, struct sv_error *err);

void sv_peers_free(struct sv_peers *list);

/* Each gives the first match, or NULL. Names match whatever their ASCII case. */
const struct sv_peer *sv_peers_find_name(const struct sv_peers *list, const char *name);
const struct sv_peer *sv_peers_find_key(const struct sv_peers *list,
                                        const struct sv_public_key *key);

/* The unreadable line that seems to be about `name`, or NULL. Ask before taking a name that was
 * not found for a host's, or the check of a damaged key would be skipped in silence. */
const struct sv_peers_problem *sv_peers_find_problem(const struct sv_peers *list, const char *name);

/* Fails with SV_EXIT_USAGE, saying what a name may hold. */
SV_MUST_USE bool sv_peer_name_check(const char *name, struct sv_error *err);

/* These change the file, not a loaded list: under a lock, atomically, and keeping all other lines.
 *
 * Saving a known name with its own key updates the file keys, and the address unless that is
 * NULL. A name that is saved with another key is refused: it has to be removed first. */
SV_MUST_USE bool sv_peers_save(const char *name, const struct sv_public_key *key,
                               const char *address, struct sv_error *err);
SV_MUST_USE bool sv_peers_remove(const char *name, struct sv_error *err);
