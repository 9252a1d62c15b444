/* An endpoint's copy of the peer list. One worker reads the file and another writes it, so that a
 * lock which some other process holds delays no ring. All but _init, _start, _stop and _free is for
 * the network thread. */
#pragma once

#include <sys/stat.h>

#include "engine/answer.h"
#include "engine/worker.h"
#include "keys/peers.h"
#include <svoice.h>

/* A change on its way to the file. */
struct sv_save {
	struct sv_save *next;
	char name[SV_PEER_NAME_SIZE];
	char address[SV_PEER_ADDRESS_SIZE]; /* empty keeps what is saved */
	const char *server;                 /* NULL does; it must outlive the save */
	struct sv_public_key key;
	enum sv_save_mode mode;
	struct svoice_peer verified; /* whom it verifies; the id is 0 if nobody */
	bool ok;
	struct sv_error error;
};

struct sv_saved_peers {
	const char *path; /* or NULL */
	const char *auto_answer;
	void *context;
	void (*reloaded)(void *context);
	void (*saved)(void *context, const struct sv_save *save);

	struct sv_peers list;
	struct sv_error problem; /* unless its status is SV_EXIT_OK, why `list` is empty */
	int watch;               /* polls readable when the file may have changed; or -1 */

	uint64_t asked, reading, read; /* tickets */
	struct sv_worker reader, writer;
	struct sv_save *saves; /* the first is with the writer if `is_saving` */
	bool is_saving;

	/* The reader's. */
	struct stat version;
	bool has_changed;
	struct sv_peers next_list;
	struct sv_error next_problem;
};

/* Takes a zeroed one with the first five members set. Reads the list, and checks the names to be
 * answered. Free it whatever the result. */
SV_MUST_USE bool sv_saved_peers_init(struct sv_saved_peers *saved, struct sv_error *err);
SV_MUST_USE bool sv_saved_peers_start(struct sv_saved_peers *saved,
                                      const struct sv_wakeup *when_done, struct sv_error *err);
void sv_saved_peers_free(struct sv_saved_peers *saved);

/* Has the file looked at again. The list is at least that fresh once the ticket is served. */
uint64_t sv_saved_peers_refresh(struct sv_saved_peers *saved);
bool sv_saved_peers_is_served(const struct sv_saved_peers *saved, uint64_t ticket);

/* Call when `watch` is readable. */
void sv_saved_peers_notice_change(struct sv_saved_peers *saved);

/* Copies `save`. False if memory is short. */
SV_MUST_USE bool sv_saved_peers_save(struct sv_saved_peers *saved, const struct sv_save *save);

void sv_saved_peers_tick(struct sv_saved_peers *saved);
bool sv_saved_peers_is_idle(const struct sv_saved_peers *saved);

bool sv_saved_peers_answer_anyone(const struct sv_saved_peers *saved);
enum sv_standing sv_saved_peers_standing(const struct sv_saved_peers *saved,
                                         const uint8_t call_key[static SV_X25519_BYTES]);

/* A saved peer other than `key` whose address is `dialled` or `reached`; NULL if there is none, or
 * if `key` is saved there too. */
const struct sv_peer *sv_saved_peers_other_at(const struct sv_saved_peers *saved,
                                              const struct sv_public_key *key, const char *dialled,
                                              const char *reached);
