#include "engine/paths/inviting.h"

#include <sodium.h>
#include <stdio.h>

#define GATHERING_PATIENCE (20 * SV_SECOND)
#define SEARCH_PATIENCE (20 * SV_SECOND)
#define PASTE_PATIENCE (15 * (60 * SV_SECOND))

#define RELAY_ADVICE                                                                               \
	"a relay is needed: start again with --via turn:SERVER at either end (see man svoice)"

_Static_assert(sizeof((struct sv_code *)0)->fingerprint == SV_FINGERPRINT_BYTES,
               "a code holds one");

struct location {
	char stun[SV_HOST_TEXT_SIZE], turn[SV_HOST_TEXT_SIZE];
	struct sv_via_servers servers;
	bool is_found;
	struct sv_error problem;
};

static bool copy_host(char copy[static SV_HOST_TEXT_SIZE], const char *text, struct sv_error *err)
{
	struct sv_host host;

	if (text && !sv_host_parse(&host, text, SV_STUN_PORT, err))
		return false;
	if (text)
		sv_host_format(copy, &host, SV_STUN_PORT);
	return true;
}

bool sv_inviting_init(struct sv_inviting *inviting, const struct sv_paths_config *config,
                      const struct sv_address *local, struct sv_transports *transports,
                      struct sv_error *err)
{
	inviting->transports = transports;
	inviting->callbacks = config->callbacks;
	inviting->own = sv_fingerprint_of(config->identity->public_key.call);
	inviting->local = *local;
	if (!copy_host(inviting->stun, config->stun, err) ||
	    !copy_host(inviting->turn, config->turn, err))
		return false;
	inviting->servers.stun.name = config->stun ? inviting->stun : NULL;
	inviting->servers.turn.name = config->turn ? inviting->turn : NULL;
	if (!config->turn)
		return true;
	if (!config->turn_user || !config->turn_password)
		return sv_fail(err, SV_EXIT_USAGE, "give its user name and password",
		               "the TURN server has no login");
	struct sv_turn_login *login = inviting->servers.login = sodium_malloc(sizeof *login);
	if (!login)
		return sv_fail_memory(err);
	snprintf(login->user, sizeof login->user, "%s", config->turn_user);
	snprintf(login->password, sizeof login->password, "%s", config->turn_password);
	return true;
}

void sv_inviting_free(struct sv_inviting *inviting)
{
	sv_task_free(inviting->locating);
	sv_via_free(&inviting->servers);
}

/* Loading libnice is slow too, the first time. */
static void locate(void *data)
{
	struct location *location = data;

	location->servers.stun.name = *location->stun ? location->stun : NULL;
	location->servers.turn.name = *location->turn ? location->turn : NULL;
	location->is_found = sv_ice_available(&location->problem) &&
	                     sv_via_locate(&location->servers, &location->problem);
}

bool sv_inviting_start(struct sv_inviting *inviting, uint64_t id, const struct sv_code *invitation,
                       bool is_attended, struct sv_error *err)
{
	struct location location = { .is_found = false };

	if (!inviting->transports->udp)
		return sv_fail(err, SV_EXIT_USAGE, "use svoice pair, and call by name",
		               "an invitation needs UDP, which cannot go through a proxy");
	if (inviting->stage != SV_INVITING_IDLE && inviting->stage != SV_INVITING_LINGERING)
		return sv_fail(err, SV_EXIT_USAGE, "end that call first",
		               "an invitation is in use");
	if (invitation && invitation->is_reply)
		return sv_fail(err, SV_EXIT_USAGE,
		               "paste it into the svoice listen --invite that is waiting for it",
		               "that is a reply, not an invitation");
	memcpy(location.stun, inviting->stun, sizeof location.stun);
	memcpy(location.turn, inviting->turn, sizeof location.turn);
	sv_task_free(inviting->locating);
	inviting->locating = sv_task_new("lookup", locate, NULL, &location, sizeof location, err);
	if (!inviting->locating)
		return false;
	sv_transports_watch_news(inviting->transports, sv_task_fd(inviting->locating));
	if (inviting->ice)
		sv_ice_stop(inviting->ice);
	inviting->stage = SV_INVITING_LOCATING;
	inviting->deadline = SV_NEVER;
	inviting->id = id;
	inviting->is_inviter = !invitation;
	inviting->is_attended = is_attended;
	inviting->waits_for_paste = false;
	if (invitation)
		inviting->theirs = *invitation;
	return true;
}

static void enter(struct sv_inviting *inviting, enum sv_inviting_stage stage, sv_time patience)
{
	inviting->stage = stage;
	inviting->deadline = patience == SV_NEVER ? SV_NEVER : sv_now() + patience;
}

static bool start_gathering(struct sv_inviting *inviting, struct sv_error *err)
{
	const struct location *location = sv_task_wait(inviting->locating, 0);

	if (!location)
		return true;
	if (!location->is_found)
		return *err = location->problem, false;
	inviting->servers.stun.address = location->servers.stun.address;
	inviting->servers.turn.address = location->servers.turn.address;
	sv_transports_set_ice(inviting->transports, NULL);
	inviting->ice =
		sv_ice_open(&inviting->servers, &inviting->local, inviting->is_inviter, err);
	if (!inviting->ice)
		return false;
	sv_transports_set_ice(inviting->transports, &inviting->ice->transport);
	sv_transports_watch_news(inviting->transports, inviting->ice->news_fd);
	enter(inviting, SV_INVITING_GATHERING, GATHERING_PATIENCE);
	return true;
}

static bool has_relay(const struct sv_inviting *inviting)
{
	return sv_offer_has(&inviting->ice->offer, SV_CANDIDATE_RELAYED) ||
	       sv_offer_has(&inviting->theirs.offer, SV_CANDIDATE_RELAYED);
}

/* The caller cannot tell a failed search from a reply that has not been pasted yet. Routers that
 * both change ports make failure likely but not certain, so a person is warned and given the usual
 * time, while a script, which pastes at once, is given the inviter's. Returns the warning. */
static const char *search_for_inviter(struct sv_inviting *inviting)
{
	bool is_doubtful = sv_offer_changes_ports(&inviting->ice->offer) &&
	                   sv_offer_changes_ports(&inviting->theirs.offer) && !has_relay(inviting);

	sv_ice_connect(inviting->ice, &inviting->theirs.offer);
	inviting->waits_for_paste = !is_doubtful || inviting->is_attended;
	enter(inviting, SV_INVITING_SEARCHING,
	      inviting->waits_for_paste ? PASTE_PATIENCE : SEARCH_PATIENCE + 5 * SV_SECOND);
	return is_doubtful ? "both routers change ports; if no path is found, " RELAY_ADVICE : NULL;
}

static bool show_code(struct sv_inviting *inviting, struct sv_error *err)
{
	struct sv_code code = { .is_reply = !inviting->is_inviter, .offer = inviting->ice->offer };
	char text[SV_CODE_TEXT_SIZE];
	const char *warning = NULL;

	if (*inviting->turn && !sv_offer_has(&code.offer, SV_CANDIDATE_RELAYED))
		return sv_fail(err, SV_EXIT_AUTH,
		               "check the user name and password in the TURN credentials, and the "
		               "server's quota",
		               "the TURN server %s refused the login", inviting->turn);
	memcpy(code.invitation_id, inviting->theirs.offer.id, sizeof code.invitation_id);
	memcpy(code.fingerprint, inviting->own.bytes, sizeof code.fingerprint);
	sv_code_write(text, &code);
	if (inviting->is_inviter)
		enter(inviting, SV_INVITING_AWAITING_REPLY, PASTE_PATIENCE);
	else
		warning = search_for_inviter(inviting);
	inviting->callbacks.code(inviting->callbacks.context, inviting->id, text, code.is_reply,
	                         warning);
	return true;
}

bool sv_inviting_take_reply(struct sv_inviting *inviting, uint64_t id, const struct sv_code *reply,
                            struct sv_error *err)
{
	if (inviting->stage != SV_INVITING_AWAITING_REPLY || id != inviting->id)
		return sv_fail(
			err, SV_EXIT_USAGE, "make a new one: svoice listen --invite",
			"no invitation is waiting for a reply: it has been used, or is closed");
	if (!reply->is_reply)
		return sv_fail(err, SV_EXIT_USAGE,
		               "they run svoice call CODE with yours, and send back what it prints",
		               "that is an invitation, not a reply");
	if (memcmp(reply->invitation_id, inviting->ice->offer.id, sizeof reply->invitation_id) != 0)
		return sv_fail(err, SV_EXIT_USAGE,
		               "send them this invitation's code, for a new reply",
		               "that reply is to another invitation, which is used or closed");
	inviting->theirs = *reply;
	sv_ice_connect(inviting->ice, &reply->offer);
	enter(inviting, SV_INVITING_SEARCHING, SEARCH_PATIENCE);
	return true;
}

static void meet(struct sv_inviting *inviting)
{
	struct sv_path path = { .remote = inviting->ice->peer,
		                .transport = SV_TRANSPORT_ICE,
		                .kind = inviting->ice->route };
	struct sv_fingerprint peer;

	memcpy(peer.bytes, inviting->theirs.fingerprint, sizeof peer.bytes);
	enter(inviting, SV_INVITING_OVER, SV_NEVER);
	inviting->callbacks.met(inviting->callbacks.context, inviting->id, &path, &peer);
}

static bool fail_to_connect(const struct sv_inviting *inviting, struct sv_error *err)
{
	bool has_outer = sv_offer_has(&inviting->ice->offer, SV_CANDIDATE_REFLEXIVE) &&
	                 sv_offer_has(&inviting->theirs.offer, SV_CANDIDATE_REFLEXIVE);

	if (inviting->waits_for_paste)
		return sv_fail(
			err, SV_EXIT_NETWORK,
			"ask for a new invitation; if their svoice found no path, " RELAY_ADVICE,
			"no connection in 15 minutes: the reply was not pasted, or the "
			"invitation was used");
	if (has_relay(inviting))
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

static bool advance(struct sv_inviting *inviting, bool is_late, struct sv_error *err)
{
	switch (inviting->stage) {
	case SV_INVITING_LOCATING:
		return start_gathering(inviting, err);
	case SV_INVITING_GATHERING:
		if (sv_ice_state(inviting->ice) == SV_ICE_GATHERING && !is_late)
			return true;
		if (!is_late && inviting->ice->offer.candidate_count)
			return show_code(inviting, err);
		return sv_fail(err, SV_EXIT_NETWORK, "check the network, and the servers in --via",
		               "cannot find an address at which this machine can be reached");
	case SV_INVITING_AWAITING_REPLY:
		return !is_late ||
		       sv_fail(err, SV_EXIT_NETWORK, "start again with a new invitation",
		               "no reply came in 15 minutes");
	case SV_INVITING_SEARCHING:
		if (sv_ice_state(inviting->ice) != SV_ICE_CONNECTED)
			return !is_late || fail_to_connect(inviting, err);
		meet(inviting);
		return true;
	case SV_INVITING_LINGERING:
		if (is_late && inviting->ice)
			sv_ice_stop(inviting->ice);
		if (is_late)
			enter(inviting, SV_INVITING_IDLE, SV_NEVER);
		return true;
	default:
		return true;
	}
}

sv_time sv_inviting_tick(struct sv_inviting *inviting, sv_time now)
{
	struct sv_error why;

	if (inviting->stage == SV_INVITING_IDLE)
		return SV_NEVER;
	if (!advance(inviting, now >= inviting->deadline, &why)) {
		enter(inviting, SV_INVITING_OVER, SV_NEVER);
		inviting->callbacks.failed(inviting->callbacks.context, inviting->id, &why);
	}
	return inviting->deadline;
}

void sv_inviting_forget(struct sv_inviting *inviting, uint64_t id, sv_time until)
{
	if (inviting->stage == SV_INVITING_IDLE || id != inviting->id)
		return;
	inviting->stage = SV_INVITING_LINGERING;
	inviting->deadline = until;
}
