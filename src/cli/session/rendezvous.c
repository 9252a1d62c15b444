#include "cli/session/rendezvous.h"

#include <stdio.h>

#include "cli/print.h"
#include "cli/session/announce.h"
#include "cli/session/controls.h"
#include "cli/session/reply.h"
#include "net/ice.h"

#define GATHERING_PATIENCE (20 * SV_SECOND)
#define SEARCH_PATIENCE (20 * SV_SECOND)
#define PASTE_PATIENCE (15 * (60 * SV_SECOND))

#define RELAY_ADVICE                                                                               \
	"a relay is needed: start again with --via turn:SERVER at either end (see man svoice)"

_Static_assert(sizeof((struct sv_code *)0)->fingerprint == SV_FINGERPRINT_BYTES,
               "a code holds one");

struct rendezvous {
	struct sv_session *session;
	const struct sv_servers *servers;
	struct sv_ice *ice;
};

/* False at the deadline, or if the user gives up. */
static bool wait_for(struct rendezvous *meeting, enum sv_ice_state state, sv_time patience)
{
	sv_time deadline = sv_now() + patience;
	struct sv_input input;

	while (sv_ice_state(meeting->ice) < state) {
		if (sv_now() >= deadline || meeting->session->should_quit)
			return false;
		sv_console_wait(meeting->ice->news_fd, deadline);
		/* A reply that comes early is left for its turn. */
		while (state == SV_ICE_CONNECTED &&
		       (input = sv_console_next()).kind != SV_INPUT_NONE)
			sv_controls_obey(meeting->session, &input);
	}
	return true;
}

static bool gather(struct rendezvous *meeting, struct sv_error *err)
{
	const struct sv_servers *servers = meeting->servers;
	const struct sv_offer *offer = &meeting->ice->offer;

	if (!wait_for(meeting, SV_ICE_OFFERING, GATHERING_PATIENCE) || !offer->candidate_count)
		return sv_fail(err, SV_EXIT_NETWORK, "check the network, and the servers in --via",
		               "cannot find an address at which this machine can be reached");
	if (servers->turn.name && !sv_offer_has(offer, SV_CANDIDATE_RELAYED))
		return sv_fail(err, SV_EXIT_AUTH,
		               "check the user name and password in the TURN credentials, and the "
		               "server's quota",
		               "the TURN server %s refused the login", servers->turn.name);
	if (!servers->stun.name && !servers->turn.name)
		sv_say("Without --via this code works only on your own network, or at a public "
		       "address.");
	return true;
}

/* Completes `code` with who and where we are. */
static void show_code(const struct rendezvous *meeting, struct sv_code code)
{
	struct sv_fingerprint own = sv_fingerprint_of(meeting->session->identity->public_key.call);
	char text[SV_CODE_TEXT_SIZE];
	struct sv_json json;

	memcpy(code.fingerprint, own.bytes, sizeof code.fingerprint);
	code.offer = meeting->ice->offer;
	sv_code_write(text, &code);
	sv_say(code.is_reply ? "Send this reply back, for them to paste into their svoice:"
	                     : "Send this code to the other person, who runs: svoice call CODE");
	if (sv_announce_event(&json, code.is_reply ? "reply" : "invite")) {
		sv_json_string(&json, "code", text);
		sv_json_end(&json);
	} else {
		printf(sv_console_is_terminal() ? "\n%s\n\n" : "%s\n", text);
		fflush(stdout);
	}
}

static void announce_route(const struct sv_ice *ice)
{
	static const struct {
		const char *name, *words;
	} routes[] = {
		[SV_PATH_LOCAL] = { "local", "the local network" },
		[SV_PATH_IPV6] = { "ipv6", "direct IPv6" },
		[SV_PATH_IPV4] = { "ipv4", "direct IPv4" },
		[SV_PATH_PUNCHED] = { "punched", "direct, through a hole punched in NAT" },
		[SV_PATH_RELAYED] = { "relay", "a TURN relay, which sees only ciphertext" },
	};
	struct sv_json json;

	sv_say("Path: %s.", routes[ice->route].words);
	if (!sv_announce_event(&json, "path"))
		return;
	sv_json_string(&json, "path", routes[ice->route].name);
	sv_json_end(&json);
}

static bool fail_to_connect(const struct sv_offer *ours, const struct sv_offer *theirs,
                            struct sv_error *err)
{
	bool has_relay = sv_offer_has(ours, SV_CANDIDATE_RELAYED) ||
	                 sv_offer_has(theirs, SV_CANDIDATE_RELAYED);
	bool has_outer = sv_offer_has(ours, SV_CANDIDATE_REFLEXIVE) &&
	                 sv_offer_has(theirs, SV_CANDIDATE_REFLEXIVE);

	if (has_relay)
		return sv_fail(err, SV_EXIT_NETWORK,
		               "check that the other svoice is still running, and that the relay's "
		               "ports are open",
		               "found no path to the other end, even through the relay");
	return sv_fail(
		err, SV_EXIT_NETWORK,
		has_outer ? RELAY_ADVICE
			  : "give both ends --via stun:SERVER; if that fails too, " RELAY_ADVICE,
		"found no direct path to the other end");
}

/* Yields whether that is a success: it is if the user gave up. */
static bool abandon(struct rendezvous *meeting)
{
	sv_transport_close(&meeting->ice->transport);
	return meeting->session->should_quit;
}

static bool hand_over(struct rendezvous *meeting, const struct sv_code *theirs,
                      struct sv_error *err)
{
	struct sv_session *session = meeting->session;
	struct sv_plan *plan = &session->plan;

	announce_route(meeting->ice);
	plan->expects_peer = plan->is_invited = true;
	memcpy(plan->peer.bytes, theirs->fingerprint, sizeof plan->peer.bytes);
	plan->targets = (struct sv_addresses){ { meeting->ice->peer }, 1 };
	return sv_session_connect(session, &meeting->ice->transport, err);
}

static bool begin(struct rendezvous *meeting, struct sv_servers *servers,
                  const struct sv_address *local, struct sv_error *err)
{
	return sv_servers_locate(servers, err) &&
	       (meeting->ice = sv_ice_open(servers, local, meeting->session->plan.listens, err));
}

bool sv_rendezvous_invite(struct sv_session *session, struct sv_servers *servers,
                          const struct sv_address *local, struct sv_error *err)
{
	struct rendezvous meeting = { session, servers, NULL };
	struct sv_code reply;

	if (!begin(&meeting, servers, local, err))
		return false;
	if (!gather(&meeting, err))
		return abandon(&meeting);
	show_code(&meeting, (struct sv_code){ .is_reply = false });
	if (!sv_reply_await(session, &meeting.ice->offer, sv_now() + PASTE_PATIENCE, &reply, err))
		return abandon(&meeting);
	sv_say("Looking for a path.");
	sv_console_want_keys(true);
	sv_ice_connect(meeting.ice, &reply.offer);
	if (wait_for(&meeting, SV_ICE_CONNECTED, SEARCH_PATIENCE))
		return hand_over(&meeting, &reply, err);
	fail_to_connect(&meeting.ice->offer, &reply.offer, err);
	return abandon(&meeting);
}

/* The caller cannot tell a failed search from a reply that has not been pasted yet. Routers that
 * both change ports make failure likely but not certain, so a person is warned and given the usual
 * time, while a script, which pastes at once, is given the inviter's. */
static bool await_inviter(struct rendezvous *meeting, const struct sv_offer *theirs,
                          struct sv_error *err)
{
	const struct sv_offer *ours = &meeting->ice->offer;
	bool is_doubtful = sv_offer_changes_ports(ours) && sv_offer_changes_ports(theirs) &&
	                   !sv_offer_has(ours, SV_CANDIDATE_RELAYED) &&
	                   !sv_offer_has(theirs, SV_CANDIDATE_RELAYED);

	sv_say("Waiting for them to paste it.");
	if (is_doubtful)
		sv_warn("both routers change ports; if no path is found, " RELAY_ADVICE);
	sv_console_want_keys(true);
	sv_ice_connect(meeting->ice, theirs);
	if (is_doubtful && !sv_console_is_terminal())
		return wait_for(meeting, SV_ICE_CONNECTED, SEARCH_PATIENCE + 5 * SV_SECOND) ||
		       fail_to_connect(ours, theirs, err);
	return wait_for(meeting, SV_ICE_CONNECTED, PASTE_PATIENCE) ||
	       sv_fail(err, SV_EXIT_NETWORK,
	               "ask for a new invitation; if their svoice found no path, " RELAY_ADVICE,
	               "no connection in 15 minutes: the reply was not pasted, or the invitation "
	               "was used");
}

bool sv_rendezvous_accept(struct sv_session *session, struct sv_servers *servers,
                          const struct sv_code *invitation, struct sv_error *err)
{
	struct rendezvous meeting = { session, servers, NULL };
	struct sv_code reply = { .is_reply = true };

	if (!begin(&meeting, servers, &(struct sv_address){ .port = 0 }, err))
		return false;
	if (!gather(&meeting, err))
		return abandon(&meeting);
	memcpy(reply.invitation_id, invitation->offer.id, sizeof reply.invitation_id);
	show_code(&meeting, reply);
	return await_inviter(&meeting, &invitation->offer, err)
	               ? hand_over(&meeting, invitation, err)
	               : abandon(&meeting);
}
