#include "cli/session/target.h"

#include <stdio.h>

#include "cli/folder.h"
#include "cli/print.h"

bool sv_target_load_peers(struct sv_peers *peers, struct sv_error *err)
{
	if (!sv_folder_load_peers(peers, err))
		return false;
	for (size_t i = 0; i < peers->problem_count; i++)
		sv_warn("%s, line %zu: %s", peers->path, peers->problems[i].line,
		        peers->problems[i].reason);
	sv_folder_warn_of_doubtful_peers(peers);
	return true;
}

static bool dial_peer(struct sv_plan *plan, const struct sv_peer *peer, const char *address,
                      struct sv_error *err)
{
	plan->whom = plan->saved_name = peer->name;
	plan->dialled = address ? address : peer->address;
	plan->should_save_address = !*peer->address;
	plan->expects_peer = true;
	plan->peer = sv_fingerprint_of(peer->key.call);
	if (*plan->dialled)
		return sv_address_resolve(&plan->targets, plan->dialled, SV_DEFAULT_PORT, err);
	sv_error_set(err, SV_EXIT_USAGE, "", "no address is saved for %s", peer->name);
	sv_error_advise(err, "give one, and it will be kept: svoice call %s@HOST[:PORT]",
	                peer->name);
	return false;
}

bool sv_target_find(struct sv_plan *plan, const char *text, const struct sv_peers *peers,
                    struct sv_error *err)
{
	const char *at = sv_peers_find_name(peers, text) ? NULL : strrchr(text, '@');
	char name[2 * SV_PEER_NAME_SIZE];

	snprintf(name, sizeof name, "%.*s", at ? (int)(at - text) : (int)sizeof name - 1, text);
	const struct sv_peer *peer = sv_peers_find_name(peers, name);
	const struct sv_peers_problem *problem = sv_peers_find_problem(peers, name);

	if (peer)
		return dial_peer(plan, peer, at ? at + 1 : NULL, err);
	if (problem)
		return sv_fail(err, SV_EXIT_FAILURE, "mend that line, or remove the peer",
		               "cannot check the key of %s: line %zu of %s cannot be read", name,
		               problem->line, peers->path);
	if (at)
		return sv_fail(err, SV_EXIT_USAGE,
		               "svoice peers lists them; or give the address alone",
		               "there is no saved peer named \"%s\"", name);
	plan->whom = plan->dialled = text;
	if (sv_address_resolve(&plan->targets, text, SV_DEFAULT_PORT, err))
		return true;
	if (err->status == SV_EXIT_NETWORK && !strpbrk(text, ".:"))
		sv_error_set(err, SV_EXIT_NETWORK,
		             "svoice peers lists the saved names; or use an IP address",
		             "\"%s\" is neither a saved peer nor a host that can be found", text);
	return false;
}
