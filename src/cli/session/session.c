#include "cli/session/session.h"

#include "cli/print.h"
#include "cli/session/announce.h"
#include "cli/session/console.h"
#include "cli/session/controls.h"
#include "cli/session/display.h"
#include "cli/session/life.h"

#define DIAL_PATIENCE (20 * SV_SECOND)

bool sv_session_open(struct sv_session *session, struct sv_error *err)
{
	const struct sv_settings *settings = &session->settings;
	bool is_input_standard = settings->input && strcmp(settings->input, "-") == 0;

	session->hang_up_at = session->give_up_at = SV_NEVER;
	session->call.is_muted = settings->starts_muted;
	session->plan.serves_once |= is_input_standard;
	return (session->identity = sv_settings_identity(settings, err)) &&
	       sv_media_open(&session->media, settings, session->plan.mirrors, err) &&
	       sv_console_open(!is_input_standard, err);
}

bool sv_session_open_voice(struct sv_session *session, struct sv_error *err)
{
	struct sv_voice_config config = session->settings.voice;

	return sv_media_hooks(&session->media, &config.hooks, err) &&
	       (session->voice = sv_voice_open(&config, err));
}

void sv_session_close_voice(struct sv_session *session)
{
	sv_line_disconnect(session->line);
	session->stream = NULL;
	sv_voice_close(session->voice);
	session->voice = NULL;
}

bool sv_session_connect(struct sv_session *session, struct sv_transport *transport,
                        struct sv_error *err)
{
	const struct sv_plan *plan = &session->plan;
	struct sv_line_config config = { .identity = session->identity,
		                         .listens = plan->listens,
		                         .preferences = session->settings.preferences,
		                         .only_peer = plan->expects_peer ? &plan->peer : NULL };

	config.preferences.mirror = plan->mirrors;
	config.transport = session->transport =
		sv_settings_impair(&session->settings, transport, err);
	return session->transport && (session->line = sv_line_open(&config, err));
}

static void begin(struct sv_session *session)
{
	const struct sv_plan *plan = &session->plan;
	struct sv_call_state *call = &session->call;

	sv_console_want_keys(true);
	if (plan->listens) {
		session->give_up_at = plan->is_invited ? sv_now() + DIAL_PATIENCE : SV_NEVER;
		return;
	}
	sv_announce_calling(plan->whom);
	call->stage = SV_CALL_STAGE_DIALLING;
	call->began_at = sv_now();
	call->number = sv_line_dial(session->line, &plan->targets, DIAL_PATIENCE);
}

static bool is_done(const struct sv_session *session)
{
	return session->should_quit && session->call.stage == SV_CALL_STAGE_IDLE &&
	       !session->is_naming;
}

static void take_events(struct sv_session *session)
{
	struct sv_line_event event;

	while (!is_done(session) && sv_line_next_event(session->line, &event))
		sv_life_take_event(session, &event);
}

static void wait_for_more(struct sv_session *session)
{
	sv_time now = sv_now(), deadline = SV_MIN(session->hang_up_at, session->give_up_at);

	if (session->call.stage != SV_CALL_STAGE_IDLE)
		deadline = SV_MIN(deadline, now + SV_DISPLAY_INTERVAL);
	if (sv_print_is_live() && !session->settings.json && !session->is_naming &&
	    !sv_console_is_in_background())
		sv_display_draw(&session->call, sv_console_is_terminal(), now);
	sv_console_wait(sv_line_fd(session->line), deadline);
}

bool sv_session_run(struct sv_session *session, struct sv_error *err)
{
	struct sv_input input;

	for (begin(session); !is_done(session);) {
		wait_for_more(session);
		take_events(session);
		while ((input = sv_console_next()).kind != SV_INPUT_NONE)
			sv_controls_obey(session, &input);
		sv_life_tend(session);
	}
	*err = session->failure;
	return err->status == SV_EXIT_OK;
}

bool sv_session_close(struct sv_session *session, bool ok, struct sv_error *err)
{
	struct sv_error late_failure;

	sv_console_close();
	sv_session_close_voice(session);
	sv_line_close(session->line);
	sv_transport_close(session->transport);
	sv_identity_free(session->identity);
	if (!sv_media_close(&session->media, &late_failure)) {
		if (!ok)
			sv_announce_problem(err);
		*err = late_failure;
		ok = false;
	}
	sv_settings_free(&session->settings);
	if (!ok) {
		sv_announce_problem(err);
		err->cause[0] = '\0';
	}
	return ok;
}
