/* Two people who share a code prove it to each other, swap keys inside a connection that is keyed
 * by it, and save each other (docs/protocol.md). */
#pragma once

#include "cli/pairing/code.h"
#include "keys/identity.h"

struct sv_pairing_config {
	const struct sv_identity *identity;
	const struct sv_host *proxy; /* or NULL */
	bool is_maker;
	struct sv_pairing_code *code; /* the maker's is completed here, but for its server */

	void *context;
	void (*show)(void *context, const struct sv_pairing_code *code); /* the maker's */
	/* `may_save` is asked at the maker before the joiner saves anything. `server` is NULL on
	 * the LAN. */
	bool (*may_save)(void *context, const struct sv_public_key *peer, struct sv_error *err);
	bool (*save)(void *context, const struct sv_public_key *peer, const char *server,
	             struct sv_error *err);
};

/* Blocks, at the maker for up to ten minutes. SIGPIPE must be ignored. */
SV_MUST_USE bool sv_pair(const struct sv_pairing_config *config, struct sv_error *err);
