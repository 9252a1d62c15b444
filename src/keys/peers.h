/* The saved peers: a text file of lines "NAME [HOST[:PORT]] KEY" that people may edit. */
#pragma once

#include <limits.h>

#include "keys/public_key.h"
#include "net/server.h"

/* In bytes, with the final NUL. */
#define SV_PEER_NAME_SIZE 65
#define SV_PEER_ADDRESS_SIZE 272
#define SV_PEER_SERVER_SIZE SV_SERVER_TEXT_SIZE

#define SV_PEERS_MAX 50000
#define SV_PEERS_FILE_BYTES_MAX ((size_t)64 << 20)

/* Plain data, which may be copied. */
struct sv_peer {
	char name[SV_PEER_NAME_SIZE];
	char address[SV_PEER_ADDRESS_SIZE]; /* as `svoice call` takes it, or empty */
	char server[SV_PEER_SERVER_SIZE];   /* HOST[:PORT][/PIN], or empty */
	struct sv_public_key key;           /* pinned if it has version 2 keys */
	size_t line;                        /* from 1 */
};

/* A line that could not be read. It stays in the file; tell the user of it. */
struct sv_peers_problem {
	size_t line;
	char name[SV_PEER_NAME_SIZE]; /* whom it seems to be about, or empty */
	const char *reason;
};

/* The list as it was when it was read. It never changes, so threads may share it, and it may be
 * moved by assignment. All zeroes is an empty list. */
struct sv_peers {
	char path[PATH_MAX];
	struct sv_peer *peers; /* in the file's order */
	size_t count;
	struct sv_peers_problem *problems;
	size_t problem_count;
	struct sv_peers_index *index;
};

/* Creates nothing: no file, or a `path` that is NULL or empty, is an empty list. Free `list`
 * whatever the result. */
SV_MUST_USE bool sv_peers_load(struct sv_peers *list, const char *path, struct sv_error *err);

/* The same from text. Fails only if memory is short, or past SV_PEERS_MAX or 10,000 unreadable
 * lines. */
SV_MUST_USE bool sv_peers_parse(struct sv_peers *list, const char *text, struct sv_error *err);

void sv_peers_free(struct sv_peers *list);

/* Binary searches that give a match or NULL. Names match whatever their ASCII case and Unicode
 * form. Of several names for one call key the first pinned one is found, or else the first, so a
 * second name cannot undo a pin. `hash` is that of sv_public_key_hash(). */
const struct sv_peer *sv_peers_find_name(const struct sv_peers *list, const char *name);
const struct sv_peer *sv_peers_find_call_key(const struct sv_peers *list,
                                             const uint8_t call_key[static SV_X25519_BYTES]);
const struct sv_peer *sv_peers_find_hash(const struct sv_peers *list,
                                         const uint8_t hash[static SV_KEY_HASH_BYTES]);

static inline const struct sv_peer *sv_peers_find_key(const struct sv_peers *list,
                                                      const struct sv_public_key *key)
{
	return sv_peers_find_call_key(list, key->call);
}

/* The unreadable line that seems to be about `name`, or NULL. Ask before taking a name that was
 * not found for a host's, or the check of a damaged key would be skipped in silence. */
const struct sv_peers_problem *sv_peers_find_problem(const struct sv_peers *list, const char *name);

/* Fails with SV_EXIT_USAGE, saying what a name may hold. */
SV_MUST_USE bool sv_peer_name_check(const char *name, struct sv_error *err);

/* What saving may do to the keys of a name that is already saved. Unless they are to be replaced,
 * another person's key or a conflicting one fails with SV_EXIT_AUTH and changes nothing. */
enum sv_save_mode {
	SV_SAVE_KEEP_KEYS,    /* nothing: only the address and the server change */
	SV_SAVE_ADD_KEYS,     /* add those that it lacks, which pins it: the user has verified */
	SV_SAVE_REPLACE_KEYS, /* also replace those that differ: the user has asked for just that */
};

struct sv_peer_change {
	const char *name;
	const struct sv_public_key *key;
	const char *address, *server; /* NULL keeps what is saved, and "" removes it */
	enum sv_save_mode mode;
	const struct sv_key_list *source; /* optional: the list that `key` was decoded from */
};

/* These change the file, not a loaded list: atomically, and keeping all other lines and any types
 * of key that this version does not know. They use the disk and wait up to five seconds for the
 * lock, so they are not for a thread that serves a call. Saving makes the file and its folders;
 * when it adds or replaces keys, it does so under every name that the person has. */
SV_MUST_USE bool sv_peers_save(const char *path, const struct sv_peer_change *change,
                               struct sv_error *err);
SV_MUST_USE bool sv_peers_remove(const char *path, const char *name, struct sv_error *err);
