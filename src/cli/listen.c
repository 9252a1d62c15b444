#include "cli/commands.h"
#include "cli/identity.h"
#include "cli/print.h"
#include "cli/session/announce.h"
#include "cli/session/confinement.h"
#include "cli/session/console.h"
#include "cli/session/rendezvous.h"
#include "cli/session/target.h"
#include "cli/voice_options.h"
#include "net/ice.h"
#include "net/udp.h"

static const struct sv_option options[] = {
	{ "auto-answer", 0, "NAME,...", "answer these saved peers, or anyone, without asking" },
	{ "once", 0, NULL, "exit after one call" },
	{ "invite", 0, NULL, "make a code for one call through NAT" },
	{ "mirror", 0, NULL, "send callers their own voice back, for svoice latency HOST" },
	{ 0 },
};

static bool check_names(const char *names, const struct sv_peers *peers, struct sv_error *err)
{
	if (!names || strcmp(names, SV_ANYONE) == 0)
		return true;
	do {
		char name[SV_LISTED_NAME_SIZE];

		if (!sv_party_next_listed(peers, &names, name))
			return sv_fail(
				err, SV_EXIT_USAGE,
				"svoice peers lists the names; verify a call or use svoice peers "
				"add to save one; or write --auto-answer anyone",
				"--auto-answer: there is no saved peer named \"%s\"", name);
	} while (*names);
	return true;
}

static bool make_plan(struct sv_session *session, const struct sv_args *args, struct sv_error *err)
{
	const struct sv_settings *settings = &session->settings;
	struct sv_plan *plan = &session->plan;
	bool invites = sv_args_has(args, "invite");
	struct sv_peers peers;

	*plan = (struct sv_plan){ .listens = true,
		                  .serves_once = invites || sv_args_has(args, "once"),
		                  .mirrors = sv_args_has(args, "mirror"),
		                  .auto_answer = sv_args_value(args, "auto-answer") };
	/* A mirror has no microphone to guard, and pasting a reply is consent. */
	if (!plan->auto_answer && (plan->mirrors || invites))
		plan->auto_answer = SV_ANYONE;
	if (plan->mirrors && (settings->input || settings->output ||
	                      strcmp(settings->voice.capture, SV_DEVICE_NONE) != 0 ||
	                      strcmp(settings->voice.playback, SV_DEVICE_NONE) != 0))
		return sv_fail(err, SV_EXIT_USAGE, "leave them out",
		               "a mirror uses no devices or files");
	if (!invites && sv_args_has(args, "via"))
		return sv_fail(err, SV_EXIT_USAGE, "add --invite", "--via is for invitations");
	bool ok = sv_target_load_peers(&peers, err) && check_names(plan->auto_answer, &peers, err);

	sv_peers_free(&peers);
	return ok;
}

static bool get_ready(struct sv_session *session, struct sv_error *err)
{
	return sv_session_open(session, err) && sv_confinement_enter(&session->settings, err);
}

static bool listen_directly(struct sv_session *session, struct sv_address *local,
                            struct sv_error *err)
{
	struct sv_transport *udp = sv_udp_open(local, err);

	if (!udp)
		return false;
	if (!get_ready(session, err)) {
		sv_transport_close(udp);
		return false;
	}
	if (!sv_session_connect(session, udp, err))
		return false;
	sv_announce_listening(local, session->identity);
	if (!session->plan.auto_answer && sv_console_has_ended())
		sv_warn("nobody can answer: there is no standard input, and no --auto-answer");
	return true;
}

static bool invite(struct sv_session *session, const struct sv_args *args, struct sv_address *local,
                   struct sv_error *err)
{
	struct sv_servers servers = { .login = NULL };

	if (!args->operand_count)
		local->port =
			0; /* the code says which, so a plain listener can keep the usual one */
	bool ok = sv_ice_available(err) &&
	          sv_settings_servers(&session->settings, args, &servers, err) &&
	          get_ready(session, err) && sv_rendezvous_invite(session, &servers, local, err);

	sv_servers_free(&servers);
	return ok;
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	struct sv_session session = { .identity = NULL };
	struct sv_address local;

	sv_announce_as_json(sv_args_has(args, "json"));
	bool ok = sv_settings_read(&session.settings, args, sv_args_has(args, "mirror"), err) &&
	          make_plan(&session, args, err) &&
	          sv_address_for_listening(&local, args->operands[0], err) &&
	          (sv_args_has(args, "invite") ? invite(&session, args, &local, err)
	                                       : listen_directly(&session, &local, err)) &&
	          (session.should_quit || sv_session_run(&session, err));

	return sv_session_close(&session, ok, err);
}

const struct sv_command sv_command_listen = {
	.name = "listen",
	.operands = "[[ADDR:]PORT]",
	.operands_max = 1,
	.summary = "wait for calls",
	.details =
		"The default is UDP port 7864 on every address, IPv4 and IPv6.\n"
		"Keys: a answers, m mutes, v confirms the words, h hangs up, q quits. Without a\n"
		"terminal, standard input takes lines: answer, mute, unmute, verify NAME,\n"
		"reply CODE, hangup, quit.\n\n"
		"Examples:\n"
		"  svoice listen\n"
		"  svoice listen 9000 --auto-answer alice,bob --muted <>talk.fifo\n"
		"  svoice listen --invite --via stun:stun.example.org\n",
	.option_groups = { options, sv_device_options, sv_session_options, sv_codec_options,
	                   sv_link_options, sv_identity_options, sv_unlock_options, sv_impl_options,
	                   sv_config_options },
	.run = run,
};
