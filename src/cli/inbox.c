#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/files/batch.h"
#include "cli/files/play.h"
#include "cli/files/units.h"
#include "cli/identity.h"
#include "cli/messages.h"
#include "cli/print.h"

struct listed {
	struct sv_message message;
	const struct sv_peer *sender; /* NULL if no longer saved */
	char fingerprint[SV_SIGNER_TEXT_SIZE];
	bool is_new;
};

struct inbox {
	struct sv_messages messages;
	char folder[PATH_MAX + 8];
	struct listed *list; /* the oldest first */
	size_t count, new_count;
};

static const char *sender_of(const struct listed *listed)
{
	return listed->sender ? listed->sender->name : listed->fingerprint;
}

static bool examine(struct listed *listed, const struct sv_messages *messages, struct sv_error *err)
{
	const struct sv_message_store *store = &messages->mailbox.store;
	struct sv_message *message = &listed->message;
	size_t len;
	uint8_t *bytes = sv_message_load(message->path, &len, err);
	bool ok = bytes && sv_message_verify(message, store, bytes, len, message->path, err);

	free(bytes);
	if (!ok)
		return false;
	listed->sender = sv_peers_find_call_key(&messages->peers, message->signer.call);
	if (listed->sender && !sv_signer_is(&message->signer, &listed->sender->key)) {
		listed->sender = NULL;
		message->signer.call_is_proven = false;
	}
	sv_signer_text(listed->fingerprint, &message->signer);
	listed->is_new = sv_inbox_mark_listed(store, &message->id);
	return true;
}

static int is_encrypted(const struct dirent *entry)
{
	return sv_stem_len(entry->d_name) > 0;
}

static bool read_inbox(struct inbox *inbox, struct sv_error *err)
{
	struct dirent **entries = NULL;
	struct sv_error problem;
	int count = scandir(inbox->folder, &entries, is_encrypted, alphasort);

	if (count < 0)
		return errno == ENOENT || sv_fail_errno(err, "read", inbox->folder);
	inbox->list = calloc((size_t)count + 1, sizeof *inbox->list);
	for (int i = 0; i < count; i++) {
		struct listed *listed = inbox->list ? &inbox->list[inbox->count] : NULL;

		if (listed && snprintf(listed->message.path, PATH_MAX, "%s/%s", inbox->folder,
		                       entries[i]->d_name) < PATH_MAX) {
			if (examine(listed, &inbox->messages, &problem))
				inbox->new_count += inbox->list[inbox->count++].is_new;
			else
				sv_warn("%s", problem.cause);
		}
		free(entries[i]);
	}
	free((void *)entries);
	return inbox->list || sv_fail_memory(err);
}

static void print_message(const struct inbox *inbox, size_t index)
{
	const struct listed *listed = &inbox->list[index];
	const struct sv_message *message = &listed->message;

	if (inbox->messages.is_json) {
		struct sv_json json =
			sv_messages_begin_json("message", listed->sender, listed->fingerprint);

		sv_json_string(&json, "file", message->path);
		sv_json_number(&json, "seconds", message->seconds);
		sv_json_string(&json, "date", sv_utc_date_text(message->date).text);
		sv_json_bool(&json, "new", listed->is_new);
		sv_json_end(&json);
		return;
	}
	printf("%3zu  %s  %5s  from ", index + 1, sv_date_text(message->date).text,
	       sv_clock_text(message->seconds + 0.5).text);
	sv_write_escaped(stdout, sender_of(listed));
	puts(listed->is_new ? "  (new)" : "");
}

static void print_outgoing(const struct sv_messages *messages, const struct sv_peer *peer,
                           const struct sv_outgoing *message)
{
	if (messages->is_json) {
		sv_messages_print_sent(peer, message, &messages->mailbox.store);
		return;
	}
	printf("     %s         to ", sv_date_text(message->date).text);
	sv_write_escaped(stdout, peer->name);
	puts(message->is_delivered ? ": arrived" : ": waiting");
}

/* That a message has arrived is told once. */
static bool list_outbox(const struct sv_messages *messages, struct sv_error *err)
{
	const struct sv_message_store *store = &messages->mailbox.store;
	struct sv_outbox outbox;
	bool ok = sv_outbox_list(&outbox, store, err);
	size_t stranded = 0;

	for (size_t i = 0; i < outbox.count; i++) {
		const struct sv_outgoing *message = &outbox.messages[i];
		size_t at = 0;

		while (at < messages->peers.count &&
		       !sv_outgoing_is_for(message, store, &messages->peers.peers[at]))
			at++;
		if (at == messages->peers.count) {
			stranded += !message->is_delivered;
			continue;
		}
		print_outgoing(messages, &messages->peers.peers[at], message);
		if (message->is_delivered)
			sv_outbox_remove(store, message);
	}
	if (stranded)
		sv_warn("%zu of your messages cannot be sent, since the peer was removed or a key "
		        "has changed; the copies are in %s/outbox",
		        stranded, store->folder);
	free(outbox.messages);
	return ok;
}

static void play(const struct inbox *inbox, const struct listed *listed)
{
	struct sv_recipient_secret secret = { .type = SV_RECIPIENT_HYBRID,
		                              .identity = inbox->messages.mailbox.store.identity };
	struct sv_error err = { SV_EXIT_AUTH, "it has changed since it was listed", "" };
	struct sv_task task;

	sv_say("From %s, %s:", sender_of(listed), sv_date_text(listed->message.date).text);
	if (!sv_task_open(&task, listed->message.path, &err) ||
	    !sv_file_header_read(&task.header, &task.job.in, false, &err) ||
	    sv_file_header_unlock(&task.header, &secret, task.input, &err) != SV_UNLOCKED ||
	    !sv_play(&task, sv_messages_device(&inbox->messages, "playback"), 0, &err))
		sv_report(&err);
	sv_task_close(&task);
}

static void play_new(struct inbox *inbox)
{
	for (size_t i = 0; i < inbox->count; i++) {
		if (inbox->list[i].is_new)
			play(inbox, &inbox->list[i]);
		inbox->list[i].is_new = false;
	}
	inbox->new_count = 0;
}

static void act_on_number(struct inbox *inbox, char *answer)
{
	bool deletes = *answer == 'd';
	struct sv_error err;
	double number;

	if (!sv_parse_number(sv_trim(answer + deletes), 1, (double)inbox->count, &number)) {
		sv_say("The messages have the numbers 1 to %zu.", inbox->count);
		return;
	}

	struct listed *listed = &inbox->list[(size_t)number - 1];
	inbox->new_count -= listed->is_new;
	listed->is_new = false;
	if (!deletes) {
		play(inbox, listed);
	} else if (unlink(listed->message.path) == 0) {
		sv_say("Deleted message %zu, from %s.", (size_t)number, sender_of(listed));
	} else {
		sv_error_from_errno(&err, "delete", listed->message.path);
		sv_report(&err);
	}
}

static void offer_to_play(struct inbox *inbox)
{
	char line[64];

	for (;;) {
		fprintf(stderr, "%sA number plays, d and a number deletes, %s quits: ",
		        inbox->new_count ? "Enter plays what is new. " : "",
		        inbox->new_count ? "q" : "Enter");
		fflush(stderr);
		if (!fgets(line, sizeof line, stdin)) {
			fputc('\n', stderr);
			return;
		}
		line[strcspn(line, "\n")] = '\0';

		char *answer = sv_trim(line);
		if (*answer == 'q' || (!*answer && !inbox->new_count))
			return;
		if (*answer)
			act_on_number(inbox, answer);
		else
			play_new(inbox);
	}
}

static bool any_has_server(const struct sv_messages *messages)
{
	for (size_t i = 0; i < messages->peers.count; i++)
		if (sv_mailbox_has_server(&messages->mailbox, &messages->peers.peers[i]))
			return true;
	return false;
}

/* What is here already is shown even if a server is out of reach. */
static bool show(struct inbox *inbox, struct sv_error *err)
{
	struct sv_messages *messages = &inbox->messages;
	struct sv_error failure;
	bool is_fetched = sv_mailbox_exchange(&messages->mailbox, messages->peers.peers,
	                                      messages->peers.count, &failure);

	if (!is_fetched)
		sv_report(&failure);
	snprintf(inbox->folder, sizeof inbox->folder, "%s/inbox", messages->folder);
	if (!read_inbox(inbox, err))
		return false;
	for (size_t i = 0; i < inbox->count; i++)
		print_message(inbox, i);
	if (!list_outbox(messages, err))
		return false;
	fflush(stdout);
	if (inbox->count > 0)
		sv_say("%zu new; all are kept, encrypted, in %s", inbox->new_count, inbox->folder);
	else
		sv_say("No messages for you%s",
		       any_has_server(messages) ? "." : ", and you share no server with anyone.");
	if (inbox->count > 0 && !messages->is_json && isatty(STDOUT_FILENO) &&
	    tcgetpgrp(STDIN_FILENO) == getpgrp())
		offer_to_play(inbox);
	*err = (struct sv_error){ .status = is_fetched ? SV_EXIT_OK : failure.status };
	return is_fetched;
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	struct inbox inbox = { .list = NULL };
	struct sv_identity *identity = sv_messages_open(&inbox.messages, args, err)
	                                       ? sv_cli_identity(args, SV_NEED_EXISTING, err)
	                                       : NULL;

	inbox.messages.mailbox.store.identity = identity;

	bool ok = identity && show(&inbox, err);
	free(inbox.list);
	sv_identity_free(identity);
	sv_messages_close(&inbox.messages);
	return ok;
}

static const struct sv_option options[] = {
	{ "device", 0, "NAME", "the ALSA device to play on (see svoice devices)" },
	{ 0 },
};

const struct sv_command sv_command_inbox = {
	.name = "inbox",
	.operands = "",
	.summary = "fetch, list and play voice messages",
	.details =
		"It also shows whether your own messages have arrived. Messages stay encrypted;\n"
		"svoice decrypt opens them too. A running svoice listen fetches them at once.\n\n"
		"Examples:\n"
		"  svoice inbox\n"
		"  svoice inbox --json\n",
	.option_groups = { options, sv_mailbox_options, sv_identity_options, sv_unlock_options,
	                   sv_config_options },
	.run = run,
};
