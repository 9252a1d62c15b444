#include "cli/session/reply.h"

#include <stdio.h>
#include <strings.h>

#include "cli/print.h"
#include "cli/session/announce.h"
#include "cli/session/controls.h"

/* A code that a chat program broke into lines gets this long for the next one. */
#define NEXT_LINE_PATIENCE (700 * SV_MS)

struct paste {
	char text[8 * SV_CODE_TEXT_SIZE];
	sv_time complain_at;
	struct sv_error problem; /* why the text so far will not do */
};

static bool is_command(const char *line)
{
	static const char *const words[] = { "answer", "mute", "unmute", "hangup", "quit" };

	for (size_t i = 0; i < SV_COUNT(words); i++)
		if (strcasecmp(line, words[i]) == 0)
			return true;
	return false;
}

static bool answers(const struct sv_code *code, const struct sv_offer *invitation,
                    struct sv_error *err)
{
	if (!code->is_reply)
		return sv_fail(err, SV_EXIT_USAGE,
		               "they run svoice call CODE with yours, and send back what it prints",
		               "that is an invitation, not a reply");
	if (memcmp(code->invitation_id, invitation->id, sizeof invitation->id) != 0)
		return sv_fail(err, SV_EXIT_USAGE,
		               "send them this invitation's code, for a new reply",
		               "that reply is to another invitation, which is used or closed");
	return true;
}

static bool take_line(struct paste *paste, const char *line, const struct sv_offer *invitation,
                      struct sv_code *reply)
{
	bool starts_anew = strncasecmp(line, "reply ", strlen("reply ")) == 0 ||
	                   strcasestr(line, "svoice-reply-");
	size_t len = starts_anew ? 0 : strlen(paste->text);

	snprintf(paste->text + len, sizeof paste->text - len, "%s", line);
	enum sv_code_verdict verdict = sv_code_read(reply, paste->text, &paste->problem);

	if (verdict == SV_CODE_GOOD && answers(reply, invitation, &paste->problem))
		return true;
	if (verdict != SV_CODE_UNFINISHED || strlen(paste->text) == sizeof paste->text - 1)
		paste->text[0] = '\0';
	paste->complain_at = sv_now() + NEXT_LINE_PATIENCE;
	return false;
}

static void prompt(void)
{
	sv_say(sv_console_is_terminal() ? "Paste their reply here, and press Enter."
	                                : "Waiting for \"reply CODE\" on standard input.");
}

bool sv_reply_await(struct sv_session *session, const struct sv_offer *invitation, sv_time deadline,
                    struct sv_code *reply, struct sv_error *err)
{
	struct paste paste = { .complain_at = SV_NEVER };
	struct sv_input input;

	for (prompt(); sv_now() < deadline;) {
		while ((input = sv_console_next()).kind != SV_INPUT_NONE) {
			if (input.kind != SV_INPUT_LINE || is_command(input.line))
				sv_controls_obey(session, &input);
			else if (*input.line && take_line(&paste, input.line, invitation, reply))
				return true;
		}
		if (session->should_quit || sv_console_has_ended())
			break;
		if (sv_now() >= paste.complain_at) {
			sv_announce_problem(&paste.problem);
			paste.complain_at = SV_NEVER;
			prompt();
		}
		sv_console_wait(-1, SV_MIN(deadline, paste.complain_at));
	}
	if (paste.complain_at != SV_NEVER)
		return *err = paste.problem, false;
	if (sv_console_has_ended())
		return sv_fail(err, SV_EXIT_USAGE,
		               "run it on a terminal, or with a pipe or FIFO as input",
		               "standard input ended before the reply came");
	return sv_fail(err, SV_EXIT_NETWORK, "start again with a new invitation",
	               "no reply came in 15 minutes");
}
