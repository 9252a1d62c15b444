#include <stdio.h>
#include <strings.h>

#include "cli/call/loop.h"
#include "cli/commands.h"
#include "cli/folder.h"
#include "cli/identity.h"
#include "cli/print.h"
#include "cli/voice_options.h"
#include "engine/dial.h"
#include "keys/used_codes.h"

enum {
	PASTED_BYTES_MAX = 8 * SV_CODE_TEXT_SIZE
};

static const struct sv_option options[] = {
	{ "redial", 0, NULL, "call a saved peer again until someone hangs up" },
	{ 0 },
};

/* An invitation, as the command line has it and as the endpoint takes it. */
struct invitation {
	char pasted[PASTED_BYTES_MAX];
	struct sv_code code;
	char target[SV_PEER_NAME_SIZE * 2 + SV_CODE_TEXT_SIZE];
	const char *targets[1];
};

/* A code that a chat program broke up arrives as several words. */
static void join_operands(char text[static PASTED_BYTES_MAX], const struct sv_args *args)
{
	text[0] = '\0';
	for (size_t i = 0; i < args->operand_count; i++) {
		size_t len = strlen(text);

		snprintf(text + len, PASTED_BYTES_MAX - len, i ? " %s" : "%s", args->operands[i]);
	}
}

/* The length of the NAME in "NAME CODE" or "NAME@CODE". Other text before a code is a chat's. */
static int name_len(const char *text, const struct sv_peers *peers)
{
	size_t len = strcspn(text, " @");
	char name[2 * SV_PEER_NAME_SIZE];
	struct sv_error not_a_name;

	snprintf(name, sizeof name, "%.*s", (int)len, text);
	if (!text[len] || !sv_code_is_meant(text + len))
		return 0;
	bool is_alone = text[len] == '@' || strncasecmp(text + len, " svoice-", 8) == 0;

	return sv_peers_find_name(peers, name) || sv_peers_find_problem(peers, name) ||
	                       (is_alone && sv_peer_name_check(name, &not_a_name))
	               ? (int)strlen(name)
	               : 0;
}

static bool read_invitation(struct sv_call_loop *loop, struct invitation *invitation,
                            const struct sv_peers *peers, struct sv_error *err)
{
	int len = name_len(invitation->pasted, peers);
	char used[PATH_MAX], code[SV_CODE_TEXT_SIZE];
	struct sv_error no_home;

	if (sv_code_read(&invitation->code, invitation->pasted + len, err) != SV_CODE_GOOD)
		return false;
	if (!invitation->code.is_reply && sv_folder_path(used, SV_USED_CODES_FILE, &no_home) &&
	    sv_used_codes_has(used, invitation->code.offer.id))
		return sv_fail(err, SV_EXIT_USAGE, "ask for a new one: svoice listen --invite",
		               "this invitation has been used: it is good for one call");
	sv_code_write(code, &invitation->code);
	snprintf(invitation->target, sizeof invitation->target, "%.*s%s%s", len, invitation->pasted,
	         len ? "@" : "", code);
	invitation->targets[0] = invitation->target;
	loop->invitation = &invitation->code;
	loop->targets = invitation->targets;
	loop->target_count = 1;
	return true;
}

/* The endpoint would say the same, but only after a passphrase was typed and files were opened. */
static bool check_targets(const struct sv_call_loop *loop, const struct sv_peers *peers,
                          struct sv_error *err)
{
	struct sv_target target;

	if (!loop->target_count)
		return sv_fail(err, SV_EXIT_USAGE,
		               "give a saved name, an address or an invitation code; svoice listen "
		               "shows the other person their address",
		               "whom should svoice call?");
	if (loop->target_count > SVOICE_PEERS_MAX)
		return sv_fail(err, SV_EXIT_USAGE, "name seven peers at most",
		               "a call has eight people at most");
	for (size_t i = 0; i < loop->target_count; i++) {
		if (!sv_target_parse(&target, loop->targets[i], peers, err))
			return false;
		/* Or whoever next had the address could answer, and hear the microphone. */
		if (loop->redials && (!target.has_key || target.is_invitation))
			return sv_fail(err, SV_EXIT_USAGE,
			               "save them first, with svoice pair or by verifying a call",
			               "--redial is for saved peers, called by name");
	}
	return true;
}

static bool choose_targets(struct sv_call_loop *loop, const struct sv_args *args,
                           struct invitation *invitation, struct sv_error *err)
{
	struct sv_peers peers;

	loop->targets = args->operands;
	loop->target_count = args->operand_count;
	loop->redials = sv_args_has(args, "redial");
	join_operands(invitation->pasted, args);
	bool is_invited = sv_code_is_meant(invitation->pasted);
	bool ok = sv_folder_load_peers(&peers, err) &&
	          (!is_invited || (read_invitation(loop, invitation, &peers, err) &&
	                           sv_call_settings_read_via(&loop->settings, args, err))) &&
	          check_targets(loop, &peers, err);

	if (ok && !is_invited && sv_args_has(args, "via"))
		sv_warn("--via is for invitation codes; dialling directly");
	sv_peers_free(&peers);
	return ok;
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	struct sv_call_loop loop = { .endpoint = NULL };
	struct invitation invitation;
	bool ok = sv_call_loop_init(&loop, args, err) &&
	          choose_targets(&loop, args, &invitation, err) &&
	          sv_call_loop_open(&loop, args, err) && sv_call_loop_run(&loop, err);

	return sv_call_loop_close(&loop, ok, err);
}

const struct sv_command sv_command_call = {
	.name = "call",
	.operands = "NAME[@HOST[:PORT]]... | HOST[:PORT]... | [NAME] CODE",
	.operands_max = SIZE_MAX,
	.summary = "place a call",
	.details =
		"NAME is a saved peer, whose key is checked; up to seven make a group. CODE is an\n"
		"invitation.\n"
		"Keys: m mutes, v confirms the words, h hangs up, : takes a command. Without a\n"
		"terminal, standard input takes commands as lines: mute, unmute, verify NAME,\n"
		"add NAME, remove NAME, volume [NAME] DB, play FILE, status, hangup.\n\n"
		"Examples:\n"
		"  svoice call alice\n"
		"  svoice call ann ben cat\n"
		"  svoice call '[2001:db8::7]:9000' --no-echo-cancel\n"
		"  svoice call alice --input message.wav --output reply.wav\n",
	.option_groups = { options, sv_device_options, sv_call_options, sv_codec_options,
	                   sv_link_options, sv_identity_options, sv_unlock_options, sv_impl_options,
	                   sv_config_options },
	.run = run,
};
