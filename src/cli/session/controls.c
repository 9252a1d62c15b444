#include "cli/session/controls.h"

#include "cli/folder.h"
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "cli/print.h"
#include "cli/session/announce.h"
#include "cli/session/life.h"

#define COMMANDS "the commands are answer, mute, unmute, verify NAME, reply CODE, hangup and quit"

static bool answer(struct sv_session *session, const char *operand, struct sv_error *err)
{
	(void)operand;
	if (session->call.stage == SV_CALL_STAGE_RINGING && session->call.is_incoming)
		sv_line_answer(session->line, session->call.number);
	else if (session->call.stage != SV_CALL_STAGE_TALKING)
		return sv_fail(err, SV_EXIT_USAGE, "wait for the ring",
		               "there is no call to answer");
	return true;
}

static bool set_mute(struct sv_session *session, bool is_muted)
{
	session->call.is_muted = is_muted;
	sv_life_apply_mute(session);
	sv_announce_mute(is_muted);
	return true;
}

static bool mute(struct sv_session *session, const char *operand, struct sv_error *err)
{
	(void)operand, (void)err;
	return set_mute(session, true);
}

static bool unmute(struct sv_session *session, const char *operand, struct sv_error *err)
{
	(void)operand, (void)err;
	return set_mute(session, false);
}

static bool give_name(struct sv_session *session, struct sv_party party, const char *name,
                      struct sv_error *err)
{
	struct sv_party *present = &session->call.party;
	bool saves = session->settings.saves;

	if (!sv_peer_name_check(name, err) ||
	    (saves &&
	     !sv_folder_save_peer(&(struct sv_peer_change){ .name = name,
	                                                    .key = &party.key,
	                                                    .address = session->plan.dialled,
	                                                    .mode = SV_SAVE_ADD_KEYS },
	                          err)))
		return false;
	party.trust = SV_TRUST_VERIFIED;
	snprintf(party.name, sizeof party.name, "%s", name);
	if (sv_public_key_same_person(&party.key, &present->key)) {
		party.address = present->address;
		*present = party;
	}
	sv_announce_verified(&party, saves);
	return true;
}

static bool verify(struct sv_session *session, const char *name, struct sv_error *err)
{
	if (session->call.stage != SV_CALL_STAGE_TALKING)
		return sv_fail(err, SV_EXIT_USAGE, "verify during a call, once the words agree",
		               "there is nobody to verify");
	return give_name(session, session->call.party, name, err);
}

static bool reply(struct sv_session *session, const char *code, struct sv_error *err)
{
	(void)code;
	return sv_fail(err, SV_EXIT_USAGE, "make a new one with svoice listen --invite", "%s",
	               session->plan.is_invited
	                       ? "the invitation has been used: it is good for one call"
	                       : "there is no open invitation to reply to");
}

static bool hang_up(struct sv_session *session, const char *operand, struct sv_error *err)
{
	(void)operand, (void)err;
	if (session->call.stage != SV_CALL_STAGE_IDLE)
		sv_life_hang_up(session);
	else if (!session->line) /* an invitation is under way */
		session->should_quit = true;
	return true;
}

static void stop_naming(struct sv_session *session)
{
	session->is_naming = false;
	sv_console_want_keys(true);
}

static bool quit(struct sv_session *session, const char *operand, struct sv_error *err)
{
	if (session->is_naming) {
		stop_naming(session);
		sv_say("%s", "");
	}
	session->should_quit = true;
	return hang_up(session, operand, err);
}

static bool obey_line(struct sv_session *session, const char *line, struct sv_error *err)
{
	static const struct {
		const char *word;
		bool has_operand;
		bool (*act)(struct sv_session *session, const char *operand, struct sv_error *err);
	} commands[] = {
		{ "answer", false, answer }, { "mute", false, mute },  { "unmute", false, unmute },
		{ "verify", true, verify },  { "reply", true, reply }, { "hangup", false, hang_up },
		{ "quit", false, quit },
	};
	size_t len = strcspn(line, " \t");
	const char *operand = line + len + strspn(line + len, " \t");

	for (size_t i = 0; i < SV_COUNT(commands); i++)
		if (len == strlen(commands[i].word) &&
		    strncasecmp(line, commands[i].word, len) == 0 &&
		    commands[i].has_operand == (*operand != '\0'))
			return commands[i].act(session, operand, err);
	return !*line || sv_fail(err, SV_EXIT_USAGE, COMMANDS, "cannot obey \"%.80s\"", line);
}

void sv_controls_ask_name(const struct sv_session *session)
{
	sv_print_hide_footer();
	if (!sv_public_key_same_person(&session->unnamed.key, &session->call.party.key))
		sv_say("First name the earlier caller, whose words you confirmed.");
	fputs("Their name (or nothing, if the words differ): ", stderr);
	fflush(stderr);
}

static void take_name(struct sv_session *session, const char *name)
{
	struct sv_error problem;

	if (*name && !give_name(session, session->unnamed, name, &problem)) {
		sv_announce_problem(&problem);
		sv_controls_ask_name(session);
		return;
	}
	stop_naming(session);
}

static const char *command_of_key(const struct sv_call_state *call, char key)
{
	switch (tolower((unsigned char)key)) {
	case 'a':
		return call->stage == SV_CALL_STAGE_RINGING && call->is_incoming ? "answer" : "";
	case 'm':
	case ' ':
		return call->is_muted ? "unmute" : "mute";
	case 'h':
		return "hangup";
	case 'q':
		return "quit";
	default:
		return "";
	}
}

void sv_controls_obey(struct sv_session *session, const struct sv_input *input)
{
	const struct sv_call_state *call = &session->call;
	const char *line = input->kind == SV_INPUT_STOP  ? "quit"
	                   : input->kind == SV_INPUT_KEY ? command_of_key(call, input->key)
	                                                 : input->line;
	struct sv_error problem;

	if (input->kind == SV_INPUT_LINE && session->is_naming) {
		take_name(session, line);
	} else if (input->kind == SV_INPUT_KEY && tolower((unsigned char)input->key) == 'v' &&
	           call->stage == SV_CALL_STAGE_TALKING && call->party.trust != SV_TRUST_VERIFIED) {
		session->is_naming = true;
		session->unnamed = call->party;
		sv_console_want_keys(false);
		sv_controls_ask_name(session);
	} else if (!obey_line(session, line, &problem)) {
		sv_announce_problem(&problem);
	}
}
