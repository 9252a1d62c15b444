#include "cli/session/party.h"

#include <stdio.h>
#include <strings.h>

#define STRINGIFY(text) #text
#define PORT_SUFFIX(port) ":" STRINGIFY(port)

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
	return strcasecmp(plain_a, plain_b) == 0;
}

/* Several people may share a machine, so any of them is welcome at its address. */
static const struct sv_peer *other_peer_at(const struct sv_peers *peers,
                                           const struct sv_party *party, const char *dialled)
{
	char reached[SV_ADDRESS_TEXT_MAX];
	const struct sv_peer *other = NULL;

	sv_address_format(reached, &party->address, SV_DEFAULT_PORT);
	for (const struct sv_peer *peer = peers->peers; peer < peers->peers + peers->count;
	     peer++) {
		if (!is_same_address(peer->address, dialled) &&
		    !is_same_address(peer->address, reached))
			continue;
		if (sv_public_key_same_person(&peer->key, &party->key))
			return NULL;
		other = peer;
	}
	return other;
}

struct sv_party sv_party_identify(const struct sv_peers *peers, const struct sv_public_key *key,
                                  const struct sv_address *address, const char *dialled)
{
	struct sv_party party = { .key = *key, .address = *address, .trust = SV_TRUST_NEW };
	const struct sv_peer *known = sv_peers_find_key(peers, key);
	const struct sv_peer *other =
		dialled && peers->count ? other_peer_at(peers, &party, dialled) : NULL;

	sv_public_key_fingerprint_text(party.fingerprint, key);
	if (other) {
		party.trust = SV_TRUST_CHANGED;
		memcpy(party.expected, other->name, sizeof party.expected);
	}
	if (known) {
		party.trust = SV_TRUST_VERIFIED;
		memcpy(party.name, known->name, sizeof party.name);
	}
	return party;
}

const struct sv_peer *sv_party_next_listed(const struct sv_peers *peers, const char **names,
                                           char name[static SV_LISTED_NAME_SIZE])
{
	size_t len = strcspn(*names, ", ");

	snprintf(name, (size_t)SV_LISTED_NAME_SIZE, "%.*s", (int)len, *names);
	*names += len + strspn(*names + len, ", ");
	return sv_peers_find_name(peers, name);
}

const char *sv_trust_name(enum sv_trust trust)
{
	static const char *const names[] = { [SV_TRUST_NEW] = "new",
		                             [SV_TRUST_VERIFIED] = "verified",
		                             [SV_TRUST_CHANGED] = "changed" };

	return names[trust];
}
