#include <stdio.h>

#include "cli/commands.h"
#include "cli/folder.h"
#include "cli/identity.h"
#include "cli/print.h"
#include "cli/session/announce.h"
#include "cli/session/rendezvous.h"
#include "cli/session/target.h"
#include "cli/voice_options.h"
#include "keys/used_codes.h"
#include "net/ice.h"
#include "net/udp.h"

enum {
	PASTED_BYTES_MAX = 8 * SV_CODE_TEXT_SIZE
};

/* A code that a chat program broke up arrives as several words. */
static void join_operands(char text[static PASTED_BYTES_MAX], const struct sv_args *args)
{
	text[0] = '\0';
	for (size_t i = 0; i < args->operand_count; i++) {
		size_t len = strlen(text);

		snprintf(text + len, PASTED_BYTES_MAX - len, "%s", args->operands[i]);
	}
}

static bool read_invitation(struct sv_code *code, const char *text, const char *used,
                            struct sv_error *err)
{
	if (sv_code_read(code, text, err) != SV_CODE_GOOD)
		return false;
	if (code->is_reply)
		return sv_fail(err, SV_EXIT_USAGE,
		               "paste it into the svoice listen --invite that is waiting for it",
		               "that is a reply, not an invitation");
	if (sv_used_codes_has(used, code->offer.id))
		return sv_fail(err, SV_EXIT_USAGE, "ask for a new one: svoice listen --invite",
		               "this invitation has been used: it is good for one call");
	return sv_ice_available(err);
}

static bool call_code(struct sv_session *session, const struct sv_args *args, const char *text,
                      struct sv_error *err)
{
	struct sv_servers servers = { .login = NULL };
	struct sv_code code;
	struct sv_error no_home;
	char used[PATH_MAX];

	(void)!sv_folder_path(used, SV_USED_CODES_FILE, &no_home);
	session->plan.whom = "the inviter";
	bool ok = read_invitation(&code, text, used, err) &&
	          sv_settings_servers(&session->settings, args, &servers, err) &&
	          sv_session_open(session, err) && sv_session_open_voice(session, err) &&
	          sv_rendezvous_accept(session, &servers, &code, err);

	sv_servers_free(&servers);
	if (!ok || session->should_quit)
		return ok;
	if (session->settings.saves)
		sv_used_codes_add(used, code.offer.id);
	return sv_session_run(session, err);
}

static bool call_address(struct sv_session *session, const struct sv_args *args,
                         struct sv_error *err)
{
	struct sv_address anywhere = { .port = 0 };
	struct sv_peers peers;

	if (args->operand_count != 1)
		return sv_fail(
			err, SV_EXIT_USAGE,
			"give one address, saved name or invitation code; svoice listen shows "
			"the other person their address",
			args->operand_count ? "call takes one peer" : "whom should svoice call?");
	if (sv_args_has(args, "via"))
		sv_warn("--via is for invitation codes; dialling directly");
	bool ok = sv_target_load_peers(&peers, err) &&
	          sv_target_find(&session->plan, args->operands[0], &peers, err) &&
	          sv_session_open(session, err) && sv_session_open_voice(session, err) &&
	          sv_session_connect(session, sv_udp_open(&anywhere, err), err) &&
	          sv_session_run(session, err);

	sv_peers_free(&peers);
	return ok;
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	struct sv_session session = { .identity = NULL };
	char text[PASTED_BYTES_MAX];

	sv_announce_as_json(sv_args_has(args, "json"));
	join_operands(text, args);
	bool ok = sv_settings_read(&session.settings, args, false, err) &&
	          (sv_code_is_meant(text) ? call_code(&session, args, text, err)
	                                  : call_address(&session, args, err));

	return sv_session_close(&session, ok, err);
}

const struct sv_command sv_command_call = {
	.name = "call",
	.operands = "HOST[:PORT] | NAME[@HOST[:PORT]] | CODE",
	.operands_max = SIZE_MAX,
	.summary = "place a call",
	.details = "NAME is a saved peer, whose key is checked. CODE is an invitation.\n"
		   "Keys: m mutes, v confirms the words, h hangs up. Without a terminal, standard\n"
		   "input takes lines: mute, unmute, verify NAME, hangup.\n\n"
		   "Examples:\n"
		   "  svoice call 192.0.2.7\n"
		   "  svoice call '[2001:db8::7]:9000' --no-echo-cancel\n"
		   "  svoice call alice --input message.wav --output reply.wav\n"
		   "  svoice call alice --bitrate 12 --frames-per-packet 3    (under 20 kbit/s)\n",
	.option_groups = { sv_device_options, sv_session_options, sv_codec_options, sv_link_options,
	                   sv_identity_options, sv_unlock_options, sv_impl_options,
	                   sv_config_options },
	.run = run,
};
