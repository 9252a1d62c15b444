#include "cli/call/controls.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/text.h"
#include "cli/call/announce.h"
#include "cli/call/console.h"
#include "cli/call/describe.h"
#include "cli/print.h"
#include "keys/peers.h"

#define COMMANDS                                                                                   \
	"the commands are answer [NAME], decline [NAME], mute, unmute, verify NAME, call NAME, "   \
	"add NAME, remove NAME, volume [NAME] DB, play FILE, status, reply CODE, hangup and quit"

/* A code that a chat program broke into lines gets this long for the next one. */
#define NEXT_LINE_PATIENCE (700 * SV_MS)
#define VOLUME_STEP_DB 3
#define FINGERPRINT_PREFIX_MIN 4

enum {
	WORDS_MAX = SVOICE_PEERS_MAX + 1,
	OPERANDS_SIZE = 8192,
};

/* What follows a command's word. */
struct operands {
	const char *text;
	const char *words[WORDS_MAX];
	size_t count;
	char storage[OPERANDS_SIZE];
};

static void prompt(struct sv_call_loop *loop, enum sv_prompt wanted)
{
	loop->prompt = wanted == SV_PROMPT_NONE && loop->awaits_reply ? SV_PROMPT_REPLY : wanted;
	sv_console_want_keys(loop->prompt == SV_PROMPT_NONE);
}

/* ---- Whom a command means ---- */

size_t sv_controls_ring_count(const struct svoice_stats *stats)
{
	size_t count = 0;

	for (size_t i = 0; i < stats->peer_count; i++)
		count += stats->peers[i]->needs_answer;
	return count;
}

const struct svoice_peer *sv_controls_selected(const struct sv_call_loop *loop,
                                               const struct svoice_stats *stats)
{
	const struct svoice_peer *best = NULL;

	for (size_t i = 0; i < stats->peer_count; i++) {
		const struct svoice_peer *peer = stats->peers[i];

		if (peer->state != SVOICE_TALKING)
			continue;
		if (peer->id == loop->selected)
			return peer;
		if (!best || (sv_party_needs_words(peer) && !sv_party_needs_words(best)))
			best = peer;
	}
	return best;
}

static bool is_known_as(const struct svoice_peer *peer, const char *who)
{
	char name[SV_PEER_NAME_SIZE];
	size_t len = strlen(who);

	return (sv_text_nfc(name, sizeof name, who) &&
	        strcasecmp(*peer->name ? peer->name : peer->label, name) == 0) ||
	       strcmp(peer->label, who) == 0 ||
	       (len >= FINGERPRINT_PREFIX_MIN && strncasecmp(peer->fingerprint, who, len) == 0);
}

/* A host can give anyone any name, so a match must be the only one. */
static const struct svoice_peer *find_peer(const struct svoice_stats *stats, const char *who,
                                           struct sv_error *err)
{
	const struct svoice_peer *found = NULL;
	size_t matches = 0;

	for (size_t i = 0; i < stats->peer_count; i++)
		if (is_known_as(stats->peers[i], who) && !matches++)
			found = stats->peers[i];
	if (matches == 1)
		return found;
	sv_error_set(err, SV_EXIT_USAGE, "give a name, or the start of a fingerprint",
	             matches ? "more than one in the call is known as \"%.80s\""
	                     : "nobody in the call is known as \"%.80s\"",
	             who);
	return NULL;
}

/* Of several who ring, none is meant until the user says which. */
static const struct svoice_peer *find_caller(const struct sv_call_loop *loop,
                                             const struct svoice_stats *stats, const char *who,
                                             struct sv_error *err)
{
	size_t rings = sv_controls_ring_count(stats);

	if (*who)
		return find_peer(stats, who, err);
	for (size_t i = 0; i < stats->peer_count; i++)
		if (stats->peers[i]->needs_answer &&
		    (rings == 1 || stats->peers[i]->id == loop->selected))
			return stats->peers[i];
	sv_error_set(err, SV_EXIT_USAGE,
	             rings ? "press a number first, or add a name or the start of a fingerprint"
	                   : "wait for the ring",
	             rings ? "more than one is ringing" : "there is no call to answer");
	return NULL;
}

/* A name that only the host has given must not decide whose key is saved under it. */
static const struct svoice_peer *peer_to_verify(const struct svoice_stats *stats, const char *name,
                                                struct sv_error *err)
{
	const struct svoice_peer *only = NULL, *namesake = find_peer(stats, name, err);
	size_t candidates = 0;

	for (size_t i = 0; i < stats->peer_count; i++)
		if (stats->peer_count == 1 || sv_party_needs_words(stats->peers[i]))
			only = stats->peers[i], candidates++;
	sv_error_set(err, SV_EXIT_USAGE, "write verify NAME FINGERPRINT; its start will do",
	             "cannot tell whom in the group to verify");
	return namesake && *namesake->name ? namesake : candidates == 1 ? only : NULL;
}

/* ---- Commands ---- */

static bool answer(struct sv_call_loop *loop, const struct operands *who, struct sv_error *err)
{
	const struct svoice_stats *stats = svoice_get_stats(loop->endpoint);
	const struct svoice_peer *caller = find_caller(loop, stats, who->text, err);
	bool is_answered = !who->count && !sv_controls_ring_count(stats) &&
	                   (stats->state == SVOICE_TALKING ||
	                    (stats->state == SVOICE_RINGING && stats->is_incoming));

	if (caller)
		svoice_answer(loop->endpoint, caller->id);
	return caller || is_answered;
}

static bool decline(struct sv_call_loop *loop, const struct operands *who, struct sv_error *err)
{
	const struct svoice_stats *stats = svoice_get_stats(loop->endpoint);
	const struct svoice_peer *caller = find_caller(loop, stats, who->text, err);

	if (caller ? !caller->needs_answer : !sv_controls_ring_count(stats))
		return sv_fail(err, SV_EXIT_USAGE, "hangup ends a call", "nobody%s is ringing",
		               caller ? " of that name" : "");
	if (caller)
		svoice_remove(loop->endpoint, caller->id);
	return caller != NULL;
}

static bool mute(struct sv_call_loop *loop, const struct operands *none, struct sv_error *err)
{
	(void)none, (void)err;
	svoice_mute(loop->endpoint, true);
	return true;
}

static bool unmute(struct sv_call_loop *loop, const struct operands *none, struct sv_error *err)
{
	(void)none, (void)err;
	svoice_mute(loop->endpoint, false);
	return true;
}

static bool verify(struct sv_call_loop *loop, const struct operands *operands, struct sv_error *err)
{
	const struct svoice_stats *stats = svoice_get_stats(loop->endpoint);
	bool names_whom = stats->is_group && operands->count == 2;
	const char *name = names_whom ? operands->words[0] : operands->text;
	struct svoice_error error;

	if (stats->state != SVOICE_TALKING)
		return sv_fail(err, SV_EXIT_USAGE, "verify during a call, once the words agree",
		               "there is nobody to verify");
	const struct svoice_peer *peer = names_whom ? find_peer(stats, operands->words[1], err)
	                                            : peer_to_verify(stats, name, err);

	if (!peer)
		return false;
	loop->saves_pending++;
	return svoice_verify(loop->endpoint, peer->id, name, &error) ||
	       (loop->saves_pending--, sv_error_import(err, &error));
}

static bool call(struct sv_call_loop *loop, const struct operands *operands, struct sv_error *err)
{
	struct svoice_error error;

	return svoice_dial(loop->endpoint, operands->words, operands->count, &error) ||
	       sv_error_import(err, &error);
}

static bool add(struct sv_call_loop *loop, const struct operands *operands, struct sv_error *err)
{
	struct svoice_error error;

	for (size_t i = 0; i < operands->count; i++)
		if (!svoice_add(loop->endpoint, operands->words[i], &error))
			return sv_error_import(err, &error);
	return true;
}

static bool remove_peer(struct sv_call_loop *loop, const struct operands *operands,
                        struct sv_error *err)
{
	const struct svoice_peer *peer =
		find_peer(svoice_get_stats(loop->endpoint), operands->text, err);

	if (peer)
		svoice_remove(loop->endpoint, peer->id);
	return peer != NULL;
}

static bool volume(struct sv_call_loop *loop, const struct operands *operands, struct sv_error *err)
{
	const struct svoice_peer *peer = NULL;
	const char *number = operands->words[operands->count - 1];
	struct svoice_error error;
	double decibels;

	if (operands->count > 2 ||
	    !sv_parse_number(number + (*number == '+'), -1e9, 1e9, &decibels))
		return sv_fail(err, SV_EXIT_USAGE,
		               "write volume -6, or volume NAME -6, in decibels",
		               "the volume cannot be \"%.80s\"", operands->text);
	if (operands->count == 2 &&
	    !(peer = find_peer(svoice_get_stats(loop->endpoint), operands->words[0], err)))
		return false;
	return svoice_set_volume(loop->endpoint, peer ? peer->id : 0, decibels, &error) ||
	       sv_error_import(err, &error);
}

static bool play(struct sv_call_loop *loop, const struct operands *operands, struct sv_error *err)
{
	struct svoice_error error;

	return svoice_play(loop->endpoint, operands->text, &error) || sv_error_import(err, &error);
}

static bool status(struct sv_call_loop *loop, const struct operands *none, struct sv_error *err)
{
	(void)none, (void)err;
	svoice_request_status(loop->endpoint);
	return true;
}

static bool send_reply(struct sv_call_loop *loop, struct sv_error *err)
{
	struct svoice_error error;
	bool ok = svoice_reply(loop->endpoint, loop->reply, &error) || sv_error_import(err, &error);

	loop->reply[0] = '\0';
	loop->reply_due_at = SV_NEVER;
	loop->replies_pending += ok;
	return ok;
}

static bool add_to_reply(struct sv_call_loop *loop, const char *line, struct sv_error *err)
{
	size_t len = strcasestr(line, "svoice-reply-") ? 0 : strlen(loop->reply);
	struct sv_code code;

	snprintf(loop->reply + len, sizeof loop->reply - len, "%s", line);
	if (loop->is_inviting && !loop->has_invited) /* it waits for its turn */
		return true;
	loop->reply_due_at = sv_now() + NEXT_LINE_PATIENCE;
	/* Whatever else is wrong may be the text around a code, of which more is to come. */
	return (loop->awaits_reply && sv_code_read(&code, loop->reply, err) != SV_CODE_GOOD) ||
	       send_reply(loop, err);
}

static bool reply(struct sv_call_loop *loop, const struct operands *operands, struct sv_error *err)
{
	loop->reply[0] = '\0';
	return add_to_reply(loop, operands->text, err);
}

static bool hang_up(struct sv_call_loop *loop, const struct operands *none, struct sv_error *err)
{
	(void)none, (void)err;
	loop->should_quit |= !loop->listens; /* also between redials */
	svoice_hang_up(loop->endpoint, 0);
	return true;
}

static bool quit(struct sv_call_loop *loop, const struct operands *none, struct sv_error *err)
{
	loop->should_quit = true;
	loop->awaits_reply = false;
	prompt(loop, SV_PROMPT_NONE);
	return hang_up(loop, none, err);
}

static const struct command {
	const char *word;
	bool has_operands;
	bool (*act)(struct sv_call_loop *loop, const struct operands *operands,
	            struct sv_error *err);
} commands[] = {
	{ "answer", false, answer },  { "decline", false, decline },   { "mute", false, mute },
	{ "unmute", false, unmute },  { "verify", true, verify },      { "call", true, call },
	{ "add", true, add },         { "remove", true, remove_peer }, { "volume", true, volume },
	{ "play", true, play },       { "status", false, status },     { "reply", true, reply },
	{ "hangup", false, hang_up }, { "quit", false, quit },         { "answer", true, answer },
	{ "decline", true, decline },
};

static const struct command *parse(const char *line, struct operands *operands)
{
	size_t len = strcspn(line, " \t");
	char *rest = operands->storage;

	operands->text = line + len + strspn(line + len, " \t");
	snprintf(operands->storage, sizeof operands->storage, "%s", operands->text);
	for (operands->count = 0; operands->count < WORDS_MAX; operands->count++)
		if (!(operands->words[operands->count] = strtok_r(rest, " \t", &rest)))
			break;
	for (size_t i = 0; i < SV_COUNT(commands); i++)
		if (len == strlen(commands[i].word) &&
		    strncasecmp(line, commands[i].word, len) == 0 &&
		    commands[i].has_operands == (operands->count > 0))
			return &commands[i];
	return NULL;
}

static bool obey_line(struct sv_call_loop *loop, const char *line, struct sv_error *err)
{
	struct operands operands;
	const struct command *command = parse(line, &operands);

	/* Pasted text may begin with any word. */
	if (loop->awaits_reply && *line &&
	    (!command || (command->has_operands && command->act != reply)))
		return add_to_reply(loop, line, err);
	if (command)
		return command->act(loop, &operands, err);
	return !*line || sv_fail(err, SV_EXIT_USAGE, COMMANDS, "cannot obey \"%.80s\"", line);
}

/* As from `echo -n mute`. No command without operands is the start of another. */
static bool obey_unfinished(struct sv_call_loop *loop, const struct sv_input *input,
                            struct sv_error *err)
{
	struct operands operands;
	const struct command *command = parse(input->line, &operands);
	bool is_whole = command && !command->has_operands;

	if (!is_whole && !input->is_stale)
		return true;
	sv_console_drop_line();
	return is_whole || !*input->line || loop->awaits_reply
	               ? obey_line(loop, input->line, err)
	               : sv_fail(err, SV_EXIT_USAGE, "end each command with a newline",
	                         "ignored the unfinished line \"%.80s\"", input->line);
}

/* ---- A terminal ---- */

static void doubt(struct sv_call_loop *loop)
{
	const struct svoice_stats *stats = svoice_get_stats(loop->endpoint);

	loop->doubted = loop->named;
	sv_warn("THE WORDS DIFFER: someone may be in the middle, and hear all that is said");
	if (stats->state != SVOICE_TALKING)
		return;
	svoice_mute(loop->endpoint, true);
	sv_say("You are muted. Press h to hang up, and try from another network.");
}

static bool take_name(struct sv_call_loop *loop, const char *name, struct sv_error *err)
{
	struct svoice_error error;

	if (*name && !svoice_verify(loop->endpoint, loop->named, name, &error))
		return sv_error_import(err, &error);
	if (*name)
		loop->saves_pending++;
	else
		doubt(loop);
	prompt(loop, SV_PROMPT_NONE);
	return true;
}

static bool obey_peer_key(struct sv_call_loop *loop, const struct svoice_peer *peer, int key,
                          struct sv_error *err)
{
	struct svoice_error error;

	if (key == 'v' && sv_party_needs_words(peer)) {
		loop->named = peer->id;
		prompt(loop, SV_PROMPT_NAME);
	} else if (key == '+' || key == '=' || key == '-') {
		return svoice_set_volume(loop->endpoint, peer->id,
		                         peer->volume_db +
		                                 (key == '-' ? -VOLUME_STEP_DB : VOLUME_STEP_DB),
		                         &error) ||
		       sv_error_import(err, &error);
	}
	return true;
}

static bool obey_key(struct sv_call_loop *loop, int key, struct sv_error *err)
{
	const struct svoice_stats *stats = svoice_get_stats(loop->endpoint);
	const struct svoice_peer *selected = sv_controls_selected(loop, stats);

	if (key == 'm' || key == ' ')
		return (stats->is_muted ? unmute : mute)(loop, NULL, err);
	if (key == 'h' || key == 'q')
		return (key == 'h' ? hang_up : quit)(loop, NULL, err);
	if ((key == 'a' || key == 'd') && sv_controls_ring_count(stats))
		return (key == 'a' ? answer : decline)(loop, &(struct operands){ .text = "" }, err);
	if (key == ':')
		prompt(loop, SV_PROMPT_COMMAND);
	else if (key >= '1' && (size_t)(key - '1') < stats->peer_count)
		loop->selected = stats->peers[key - '1']->id;
	else if (selected)
		return obey_peer_key(loop, selected, key, err);
	return true;
}

static bool obey(struct sv_call_loop *loop, const struct sv_input *input, struct sv_error *err)
{
	switch (input->kind) {
	case SV_INPUT_STOP:
		loop->was_signalled = true;
		return quit(loop, NULL, err);
	case SV_INPUT_KEY:
		return obey_key(loop, tolower((unsigned char)input->key), err);
	case SV_INPUT_UNFINISHED:
		return obey_unfinished(loop, input, err);
	case SV_INPUT_LINE:
		if (loop->prompt == SV_PROMPT_NAME)
			return take_name(loop, input->line, err);
		prompt(loop, SV_PROMPT_NONE);
		return obey_line(loop, input->line, err);
	default:
		prompt(loop, SV_PROMPT_NONE);
		return true;
	}
}

static bool tend_reply(struct sv_call_loop *loop, struct sv_error *err)
{
	bool has_ended = sv_console_has_ended();

	if (*loop->reply && loop->has_invited && (has_ended || sv_now() >= loop->reply_due_at))
		return send_reply(loop, err);
	if (!loop->awaits_reply || !has_ended || loop->replies_pending)
		return true;
	sv_error_set(&loop->failure, SV_EXIT_USAGE,
	             "run it on a terminal, or with a pipe or FIFO as input",
	             "standard input ended before the reply came");
	return quit(loop, NULL, err);
}

void sv_controls_run(struct sv_call_loop *loop)
{
	struct sv_error problem;

	for (struct sv_input input; (input = sv_console_next()).kind != SV_INPUT_NONE;)
		if (!obey(loop, &input, &problem))
			sv_announce_problem(&problem);
	if (!tend_reply(loop, &problem))
		sv_announce_problem(&problem);
}

void sv_controls_take_event(struct sv_call_loop *loop, const struct svoice_event *event)
{
	enum svoice_event_kind kind = event->kind;
	bool is_save_failed = kind == SVOICE_EVENT_ERROR && event->peer;

	if (loop->saves_pending && (kind == SVOICE_EVENT_VERIFIED || is_save_failed))
		loop->saves_pending--;
	if (is_save_failed && event->peer->id == loop->named && loop->prompt == SV_PROMPT_NONE &&
	    !loop->was_signalled)
		prompt(loop, SV_PROMPT_NAME);
	if (loop->replies_pending && kind == SVOICE_EVENT_ERROR)
		loop->replies_pending--;
	if (kind == SVOICE_EVENT_INVITATION ||
	    (loop->awaits_reply &&
	     (kind == SVOICE_EVENT_REPLY_TAKEN || kind == SVOICE_EVENT_ENDED))) {
		loop->has_invited = true;
		loop->reply_due_at = *loop->reply ? 0 : SV_NEVER;
		loop->awaits_reply = kind == SVOICE_EVENT_INVITATION;
		prompt(loop, SV_PROMPT_NONE);
	}
}
