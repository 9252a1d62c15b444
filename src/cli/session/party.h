/* Who is at the other end, as far as the saved peers tell. */
#pragma once

#include "keys/peers.h"
#include "net/address.h"

enum sv_trust {
	SV_TRUST_NEW,
	SV_TRUST_VERIFIED,
	SV_TRUST_CHANGED, /* an unknown key, at the address of a saved peer */
};

struct sv_party {
	struct sv_public_key key;
	char fingerprint[SV_FINGERPRINT_TEXT_SIZE];
	struct sv_address address;
	enum sv_trust trust;
	char name[SV_PEER_NAME_SIZE];     /* if verified */
	char expected[SV_PEER_NAME_SIZE]; /* whom we had saved at this address, if it is another */
};

/* `dialled` is the address as the user gave it, or NULL if we did not dial one: incoming calls are
 * matched by key alone. */
struct sv_party sv_party_identify(const struct sv_peers *peers, const struct sv_public_key *key,
                                  const struct sv_address *address, const char *dialled);

/* Too long for a name, so that a longer one is not cut down to another's. */
#define SV_LISTED_NAME_SIZE (2 * SV_PEER_NAME_SIZE)

/* Takes the first of `*names`, which have commas between, into `name`. Gives its peer, or NULL. */
const struct sv_peer *sv_party_next_listed(const struct sv_peers *peers, const char **names,
                                           char name[static SV_LISTED_NAME_SIZE]);

/* As JSON spells it. */
const char *sv_trust_name(enum sv_trust trust);
