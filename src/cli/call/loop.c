#include "cli/call/loop.h"

#include <stdio.h>
#include <unistd.h>

#include "cli/call/announce.h"
#include "cli/call/confinement.h"
#include "cli/call/console.h"
#include "cli/call/controls.h"
#include "cli/call/describe.h"
#include "cli/call/display.h"
#include "cli/call/signals.h"
#include "cli/folder.h"
#include "cli/messages.h"
#include "cli/print.h"
#include "cli/spool.h"
#include "engine/settings.h"
#include "keys/used_codes.h"

#define REDIAL_DELAY_MIN SV_SECOND
#define REDIAL_DELAY_MAX (15 * SV_SECOND)
#define DRAIN_PATIENCE (300 * SV_MS) /* after a signal, for output that is blocked */

bool sv_call_loop_init(struct sv_call_loop *loop, const struct sv_args *args, struct sv_error *err)
{
	loop->args = args;
	loop->redial_at = loop->reply_due_at = SV_NEVER;
	sv_announce_for(&loop->settings);
	return sv_call_settings_read(&loop->settings, args, sv_args_has(args, "mirror"), err);
}

bool sv_call_loop_open(struct sv_call_loop *loop, const struct sv_args *args, struct sv_error *err)
{
	struct svoice_config *config = &loop->settings.endpoint;
	bool is_input_standard = config->input_file && strcmp(config->input_file, "-") == 0;
	struct svoice_error error;

	if (is_input_standard)
		config->flags |= SVOICE_ONCE;
	if (is_input_standard || !isatty(STDIN_FILENO))
		config->flags |= SVOICE_UNATTENDED;
	return sv_call_settings_open_keys(&loop->settings, args, err) &&
	       ((loop->endpoint = svoice_open(config, &error)) || sv_error_import(err, &error)) &&
	       (!loop->listens || sv_confinement_enter(config, err)) &&
	       sv_console_open(!is_input_standard, err) && sv_spool_start(err);
}

static bool dial(struct sv_call_loop *loop, struct sv_error *err)
{
	struct svoice_error error;

	loop->redial_at = SV_NEVER;
	loop->is_busy = svoice_dial(loop->endpoint, loop->targets, loop->target_count, &error);
	return loop->is_busy || sv_error_import(err, &error);
}

/* Not after a refusal, a failed check or a fault at this end, which calling again cannot mend. */
static bool is_worth_redialling(const struct svoice_event *event)
{
	return event->reason == SVOICE_BUSY || event->reason == SVOICE_FULL ||
	       event->reason == SVOICE_UNREACHABLE || event->reason == SVOICE_NO_ANSWER ||
	       event->reason == SVOICE_TIMED_OUT || event->reason == SVOICE_NOT_HEARD;
}

static bool went_unanswered(const struct sv_call_loop *loop, const struct svoice_event *event)
{
	return loop->target_count == 1 && event->peer->state != SVOICE_TALKING &&
	       (event->reason == SVOICE_NO_ANSWER || event->reason == SVOICE_UNREACHABLE ||
	        event->reason == SVOICE_BUSY || event->reason == SVOICE_DECLINED);
}

static void on_ended(struct sv_call_loop *loop, const struct svoice_event *event)
{
	bool is_missed = sv_is_missed_call(event);
	bool is_once = loop->settings.endpoint.flags & SVOICE_ONCE;
	struct sv_error failure;

	if (loop->redials && !loop->should_quit && is_worth_redialling(event)) {
		loop->redial_delay = event->peer->state == SVOICE_TALKING
		                             ? REDIAL_DELAY_MIN
		                             : SV_CLAMP(2 * loop->redial_delay, REDIAL_DELAY_MIN,
		                                        REDIAL_DELAY_MAX);
		loop->redial_at = sv_now() + loop->redial_delay;
	} else {
		/* --once waits for a call that its user took or declined, not a stranger's ring. */
		loop->should_quit |= !loop->listens || loop->is_inviting ||
		                     (is_once && event->peer->is_incoming && !is_missed);
	}
	if (loop->should_quit && went_unanswered(loop, event))
		snprintf(loop->unanswered, sizeof loop->unanswered, "%.*s",
		         (int)strcspn(loop->targets[0], "@"), loop->targets[0]);
	if (!event->error || is_missed)
		return;
	sv_error_import(&failure, event->error);
	if (!loop->should_quit)
		sv_announce_problem(&failure);
	else if (loop->failure.status == SV_EXIT_OK)
		loop->failure = failure;
}

static void remember_invitation(const struct sv_call_loop *loop)
{
	char path[PATH_MAX];
	struct sv_error no_home;

	if (loop->invitation && !(loop->settings.endpoint.flags & SVOICE_NO_SAVE) &&
	    sv_folder_path(path, SV_USED_CODES_FILE, &no_home))
		sv_used_codes_add(path, loop->invitation->offer.id);
}

static void take_event(struct sv_call_loop *loop, const struct svoice_event *event)
{
	sv_announce_event(event);
	sv_controls_take_event(loop, event);
	if (event->kind == SVOICE_EVENT_CALLING)
		remember_invitation(loop);
	if (event->kind == SVOICE_EVENT_ENDED)
		on_ended(loop, event);
	loop->is_busy = event->stats->state != SVOICE_IDLE || event->stats->is_finishing;
	if (loop->should_quit && event->stats->call)
		svoice_hang_up(loop->endpoint, event->stats->call);
}

/* The endpoint then keeps the events, and drops only those that later ones outdate. */
static bool holds_events_back(const struct sv_call_loop *loop)
{
	return !loop->should_quit &&
	       sv_spool_is_backed_up(loop->settings.json ? sv_data_stream() : sv_talk_stream());
}

static void take_events(struct sv_call_loop *loop)
{
	for (const struct svoice_event *event;
	     !holds_events_back(loop) && (event = svoice_next_event(loop->endpoint));)
		take_event(loop, event);
}

static void wait_for_more(struct sv_call_loop *loop)
{
	sv_time deadline = SV_MIN(loop->redial_at, loop->reply_due_at);
	bool is_held = holds_events_back(loop), is_drawn = sv_display_draw(loop);

	if (is_held || !is_drawn || (loop->is_busy && sv_print_is_live()))
		deadline = SV_MIN(deadline, sv_now() + SV_DISPLAY_INTERVAL);
	sv_console_wait(is_held ? -1 : svoice_fd(loop->endpoint), deadline);
}

static bool is_done(const struct sv_call_loop *loop)
{
	return loop->should_quit && !loop->is_busy && loop->prompt != SV_PROMPT_NAME &&
	       (!loop->saves_pending || loop->was_signalled);
}

bool sv_call_loop_run(struct sv_call_loop *loop, struct sv_error *err)
{
	if (loop->target_count && !dial(loop, err))
		return false;
	while (!is_done(loop)) {
		wait_for_more(loop);
		take_events(loop);
		sv_controls_run(loop);
		if (!loop->should_quit && sv_now() >= loop->redial_at && !dial(loop, err))
			return false;
	}
	*err = loop->failure;
	return err->status == SV_EXIT_OK;
}

/* Like any program it waits for a slow reader, unless it has been told to stop. */
static void drain(struct sv_call_loop *loop)
{
	while (!sv_spool_drain(sv_now() + DRAIN_PATIENCE) && !loop->was_signalled)
		loop->was_signalled = sv_signals_take() & SV_SIGNAL_STOP;
}

/* The call has failed either way, so this leaves its outcome alone. */
static void offer_message(const struct sv_call_loop *loop)
{
	const struct sv_call_settings *settings = &loop->settings;

	if (!*loop->unanswered || loop->was_signalled || settings->json ||
	    settings->endpoint.input_file || !settings->endpoint.message_folder ||
	    !sv_print_is_live() || tcgetpgrp(STDIN_FILENO) != getpgrp())
		return;
	sv_signals_release();
	sv_messages_offer(loop->args, settings->identity, loop->unanswered);
}

bool sv_call_loop_close(struct sv_call_loop *loop, bool ok, struct sv_error *err)
{
	struct svoice_error late_failure;

	sv_console_close();
	if (!svoice_close(loop->endpoint, &late_failure)) {
		if (!ok)
			sv_announce_problem(err);
		ok = sv_error_import(err, &late_failure);
	}
	if (ok && sv_spool_has_failed())
		ok = sv_fail(err, SV_EXIT_FAILURE, "check where it leads",
		             "cannot write to standard output");
	if (!ok) {
		sv_announce_problem(err);
		err->cause[0] = '\0';
	}
	offer_message(loop);
	drain(loop);
	sv_call_settings_free(&loop->settings);
	return ok;
}
