#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "audio/capture.h"
#include "audio/file/sound_reader.h"
#include "base/io.h"
#include "base/thread.h"
#include "cli/commands.h"
#include "cli/files/bar.h"
#include "cli/files/units.h"
#include "cli/identity.h"
#include "cli/messages.h"
#include "cli/print.h"
#include "cli/spool.h"
#include "dsp/downmix.h"
#include "file/voice_writer.h"

#define SAMPLES_MAX ((uint64_t)SV_MESSAGE_SECONDS_MAX * SV_SAMPLE_RATE)
#define FRAMES_PER_DRAWING 5
#define METER_RANGE_DB 60
#define METER_WIDTH 30
#define OFFER_PATIENCE (20 * SV_SECOND)
#define FAINT 0.003F

/* A message as it is made, encrypted as it goes into a file in memory. */
struct draft {
	struct sv_file_header header;
	struct sv_file_job job;
	struct sv_voice_writer writer;
	unsigned channel;
	uint64_t measured_samples; /* 0 if unknown */
	float sound[SV_FRAME_SAMPLES];
};

static bool open_draft(struct draft *draft, const struct sv_messages *messages,
                       const struct sv_peer *peer, struct sv_error *err)
{
	struct sv_recipient recipient = { .type = SV_RECIPIENT_HYBRID, .hybrid = peer->key };
	struct sv_file_kind kind = sv_voice_kind(SV_SUITE_DEFAULT, &SV_VOICE_FORMAT_DEFAULT);

	draft->header.author = messages->mailbox.store.identity;
	draft->header.details.purpose = SV_PURPOSE_MESSAGE;
	draft->job.out =
		(struct sv_file_end){ memfd_create("message", MFD_CLOEXEC), "the message" };
	return sv_file_header_make(&draft->header, &kind, &recipient, 1, err) &&
	       sv_voice_writer_open(&draft->writer, &draft->job, &draft->header, err);
}

static void close_draft(struct draft *draft)
{
	sv_voice_writer_close(&draft->writer);
	sv_file_header_free(&draft->header);
	if (draft->job.out.fd >= 0)
		close(draft->job.out.fd);
	sv_wipe(draft, sizeof *draft);
}

static bool read_file(struct draft *draft, const char *path, bool only_measures,
                      struct sv_error *err)
{
	struct sv_sound_reader *reader = sv_sound_reader_open(path, 1, draft->channel, err);
	size_t got = SV_FRAME_SAMPLES;
	uint64_t samples = 0;
	bool ok = reader != NULL;
	struct sv_bar bar;

	sv_bar_start(&bar, sv_input_name(path), draft->measured_samples);
	bar.hides_speed = true;
	while (ok && got == SV_FRAME_SAMPLES) {
		ok = sv_sound_reader_read(reader, draft->sound, SV_FRAME_SAMPLES, &got, err) &&
		     ((samples += got) <= SAMPLES_MAX ||
		      sv_fail(err, SV_EXIT_FAILURE,
		              "cut it in parts, or give them the result of svoice encrypt --sign "
		              "-r",
		              "%s is too long for a message: the limit is %d minutes",
		              sv_input_name(path), SV_MESSAGE_SECONDS_MAX / 60)) &&
		     (only_measures || sv_voice_writer_put(&draft->writer, draft->sound, got, err));
		if (draft->measured_samples > 0)
			sv_bar_update(&bar, samples);
	}
	sv_bar_clear(&bar);
	draft->measured_samples = samples;
	for (const char *text; ok && !only_measures && (text = sv_sound_reader_warning(reader));)
		sv_warn("%s", text);
	sv_sound_reader_close(reader);
	return ok;
}

static bool can_read_again(const char *path)
{
	struct stat status;

	return path && strcmp(path, "-") != 0 && stat(path, &status) == 0 &&
	       S_ISREG(status.st_mode);
}

/* Coding is slow, so a file that can be read twice is measured first. */
static bool take_file(struct draft *draft, const char *path, struct sv_error *err)
{
	return (!can_read_again(path) || read_file(draft, path, true, err)) &&
	       read_file(draft, path, false, err);
}

static void draw(uint64_t samples, float peak)
{
	double share = 1 + 20 * log10(fmax(peak, 1e-9)) / METER_RANGE_DB;
	char line[128], bar[METER_WIDTH + 1] = { 0 };

	for (int i = 0; i < METER_WIDTH; i++)
		bar[i] = i < share * METER_WIDTH ? '#' : '-';
	snprintf(line, sizeof line, "\r%s [%s] \033[K",
	         sv_clock_text((double)samples / SV_SAMPLE_RATE).text, bar);
	fputs(line, sv_talk_stream());
	fflush(sv_talk_stream());
}

/* Whether a line has been typed by `deadline`. A terminal that has gone away sends nothing. */
static bool await_enter(sv_time deadline, bool *is_entered, struct sv_error *err)
{
	struct pollfd keyboard = { .fd = STDIN_FILENO, .events = POLLIN };
	char line[4096];

	sv_poll_until(&keyboard, 1, deadline);
	*is_entered = keyboard.revents != 0;
	return !*is_entered || read(STDIN_FILENO, line, sizeof line) > 0 ||
	       sv_fail(err, SV_EXIT_FAILURE, "end it with Enter to send it",
	               "the message was discarded");
}

static bool record(struct draft *draft, struct sv_capture *microphone, uint64_t samples_max,
                   bool has_keyboard, bool *is_entered, struct sv_error *err)
{
	float peak = 0, highest = 0;
	bool ok = true, is_live = sv_print_is_live();

	sv_capture_start(microphone);
	for (unsigned frame = 1; ok && !*is_entered && draft->writer.samples < samples_max;
	     frame++) {
		size_t count =
			(size_t)SV_MIN(samples_max - draft->writer.samples, SV_FRAME_SAMPLES);

		sv_capture_read(microphone, draft->sound);
		for (size_t i = 0; i < count; i++)
			peak = fmaxf(peak, fabsf(draft->sound[i]));
		highest = fmaxf(highest, peak);
		ok = sv_voice_writer_put(&draft->writer, draft->sound, count, err) &&
		     (!has_keyboard || await_enter(0, is_entered, err));
		if (sv_capture_maintain(microphone) == SV_DEVICE_LOST)
			sv_warn("the microphone has stopped working, so this part is silent");
		if (is_live && frame % FRAMES_PER_DRAWING == 0) {
			draw(draft->writer.samples, peak);
			peak = 0;
		}
	}
	if (is_live)
		fputs("\r\033[K", sv_talk_stream());
	if (ok && highest < FAINT)
		sv_warn("the message is silent; try svoice devices --test");
	return ok;
}

static bool take_microphone(struct draft *draft, const struct sv_messages *messages,
                            const struct sv_peer *peer, double seconds, struct sv_error *err)
{
	struct sv_device_config config = { sv_messages_device(messages, "capture"), 1,
		                           SV_FRAME_SAMPLES, draft->channel, false };
	bool has_keyboard = tcgetpgrp(STDIN_FILENO) == getpgrp(), is_entered = false;

	if (!has_keyboard && seconds == 0)
		return sv_fail(err, SV_EXIT_USAGE, "name a FILE, or give --duration",
		               "there is no terminal on which to end the recording");

	struct sv_capture *microphone = sv_capture_open(&config, err);
	if (!microphone)
		return false;
	if (has_keyboard)
		tcflush(STDIN_FILENO, TCIFLUSH);
	sv_say("Recording for %s.%s", peer->name,
	       has_keyboard ? " Enter sends it; Ctrl-C discards it." : "");

	bool ok = record(draft, microphone,
	                 seconds > 0 ? (uint64_t)llround(seconds * SV_SAMPLE_RATE) : SAMPLES_MAX,
	                 has_keyboard, &is_entered, err);
	sv_capture_close(microphone);
	if (!ok || is_entered || seconds > 0)
		return ok;
	sv_say("That is the limit of %d minutes. Enter sends it; Ctrl-C discards it.",
	       SV_MESSAGE_SECONDS_MAX / 60);
	while (ok && !is_entered)
		ok = await_enter(SV_NEVER, &is_entered, err);
	return ok;
}

static bool file_draft(struct draft *draft, const struct sv_messages *messages,
                       const struct sv_peer *peer, struct sv_outgoing *message,
                       struct sv_error *err)
{
	if (draft->writer.samples == 0)
		return sv_fail(err, SV_EXIT_FAILURE, "check what made it", "the message is empty");
	if (!sv_voice_writer_finish(&draft->writer, err))
		return false;

	size_t len = (size_t)draft->job.summary.sealed_bytes;
	uint8_t *bytes = mmap(NULL, len, PROT_READ, MAP_PRIVATE, draft->job.out.fd, 0);
	if (bytes == MAP_FAILED)
		return sv_fail_memory(err);

	bool ok = sv_outbox_add(&messages->mailbox.store, message, peer, bytes, len, err);
	munmap(bytes, len);
	return ok;
}

/* What was spoken or piped cannot be had again, so it stays in the outbox; a file can be. */
static bool deliver(struct sv_messages *messages, const struct sv_peer *peer,
                    struct sv_outgoing *message, bool is_only_copy, struct sv_error *err)
{
	struct sv_mailbox *mailbox = &messages->mailbox;

	mailbox->only_sends = true;

	bool ok = sv_mailbox_exchange(mailbox, peer, 1, err);
	message->is_delivered = sv_outbox_is_delivered(&mailbox->store, message);
	if (message->is_delivered || (ok && mailbox->servers_reached > 0))
		return true;
	if (mailbox->servers_reached > 0) {
		mailbox->problem(NULL, err);
		return true;
	}
	if (is_only_copy)
		sv_error_advise(err,
		                "the message is kept: svoice inbox or svoice listen will send it");
	else
		sv_outbox_remove(&mailbox->store, message);
	return false;
}

static void report(const struct sv_messages *messages, const struct sv_peer *peer,
                   const struct sv_outgoing *message, double seconds)
{
	if (messages->is_json)
		sv_messages_print_sent(peer, message, &messages->mailbox.store);
	if (message->is_delivered) {
		sv_say("Your message (%s) has reached %s.", sv_duration_text(seconds).text,
		       peer->name);
		sv_outbox_remove(&messages->mailbox.store, message);
	} else {
		sv_say("Your message (%s) is waiting on the server for %s; svoice inbox shows when "
		       "it "
		       "has arrived.",
		       sv_duration_text(seconds).text, peer->name);
	}
}

/* A receipt that has not been read yet may make room. */
static bool check_room(struct sv_messages *messages, const struct sv_peer *peer,
                       struct sv_error *err)
{
	struct sv_mailbox *mailbox = &messages->mailbox;

	mailbox->only_sends = true;
	return sv_outbox_check_room(&mailbox->store, peer, err) ||
	       (sv_mailbox_exchange(mailbox, peer, 1, err) &&
	        sv_outbox_check_room(&mailbox->store, peer, err));
}

bool sv_messages_send(struct sv_messages *messages, const struct sv_peer *peer, const char *path,
                      double seconds, struct sv_error *err)
{
	const struct sv_args *args = messages->args;
	struct draft draft = { .job.out.fd = -1 };
	struct sv_outgoing message;
	bool ok = sv_args_count(path ? args : sv_config_source(&messages->config, args, "channel"),
	                        "channel", 1, SV_DOWNMIX_CHANNELS_MAX, &draft.channel, err) &&
	          check_room(messages, peer, err) && open_draft(&draft, messages, peer, err) &&
	          (path ? take_file(&draft, path, err)
	                : take_microphone(&draft, messages, peer, seconds, err)) &&
	          file_draft(&draft, messages, peer, &message, err) &&
	          deliver(messages, peer, &message, !can_read_again(path), err);

	if (ok)
		report(messages, peer, &message, draft.job.summary.seconds);
	close_draft(&draft);
	return ok;
}

/* Nobody may be at the terminal, so the question does not wait for ever. */
static bool wants_to_leave_one(const struct sv_peer *peer)
{
	struct pollfd keyboard = { .fd = STDIN_FILENO, .events = POLLIN };
	char line[4096] = "";

	tcflush(STDIN_FILENO, TCIFLUSH);
	sv_say("Leave a message for %s? Type y and Enter to record one, or Enter to quit.",
	       peer->name);
	sv_poll_until(&keyboard, 1, sv_now() + OFFER_PATIENCE);
	if (keyboard.revents)
		(void)!read(STDIN_FILENO, line, sizeof line - 1);
	return strcasecmp(line, "y\n") == 0 || strcasecmp(line, "yes\n") == 0;
}

void sv_messages_offer(const struct sv_args *args, const struct sv_identity *identity,
                       const char *name)
{
	struct sv_messages messages;
	struct sv_error err;
	const struct sv_peer *peer = sv_messages_open(&messages, args, &err)
	                                     ? sv_messages_addressee(&messages, name, &err)
	                                     : NULL;

	messages.mailbox.store.identity = identity;
	if (peer && wants_to_leave_one(peer) && !sv_messages_send(&messages, peer, NULL, 0, &err))
		sv_report(&err);
	sv_messages_close(&messages);
}

static bool check_operands(const struct sv_args *args, double *seconds, struct sv_error *err)
{
	if (args->operand_count == 0)
		return sv_fail(err, SV_EXIT_USAGE, "name a saved peer: svoice send NAME [FILE]",
		               "whom is the message for?");
	if (args->operand_count == 2 && sv_args_has(args, "duration"))
		return sv_fail(err, SV_EXIT_USAGE, "give one of them",
		               "--duration is for the microphone, and cannot go with a file");
	return sv_args_number(args, "duration", 0.1, SV_MESSAGE_SECONDS_MAX, seconds, err);
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	const char *path = args->operand_count == 2 ? args->operands[1] : NULL;
	struct sv_identity *identity = NULL;
	const struct sv_peer *peer = NULL;
	struct sv_messages messages;
	double seconds = 0;

	if (sv_messages_open(&messages, args, err) && check_operands(args, &seconds, err))
		peer = sv_messages_addressee(&messages, args->operands[0], err);
	if (peer)
		identity = sv_cli_identity(args, SV_NEED_EXISTING, err);
	messages.mailbox.store.identity = identity;

	bool ok = identity && sv_messages_send(&messages, peer, path, seconds, err);
	sv_identity_free(identity);
	sv_messages_close(&messages);
	return ok;
}

static const struct sv_option options[] = {
	{ "device", 0, "NAME", "the ALSA device to record from (see svoice devices)" },
	{ "channel", 0, "N", "take only this channel of the microphone or file, from 1" },
	{ "duration", 0, "SECONDS", "record for this long, and send" },
	{ 0 },
};

const struct sv_command sv_command_send = {
	.name = "send",
	.operands = "NAME [FILE]",
	.operands_max = 2,
	.summary = "leave a voice message",
	.details =
		"With no FILE it records until Enter. The message is signed and encrypted, and\n"
		"waits on the server that you share with NAME. It lasts up to 10 minutes, and up\n"
		"to 16 can wait for one peer.\n\n"
		"Examples:\n"
		"  svoice send alice\n"
		"  svoice send alice memo.m4a\n",
	.option_groups = { options, sv_mailbox_options, sv_identity_options, sv_unlock_options,
	                   sv_config_options },
	.run = run,
};
