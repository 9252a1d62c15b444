#include <stdlib.h>

#include "cli/commands.h"
#include "cli/identity.h"
#include "cli/latency_report.h"
#include "cli/print.h"
#include "cli/session/ending.h"
#include "cli/session/target.h"
#include "cli/voice_options.h"
#include "net/udp.h"

#define LOST "the probe never came back"

enum {
	SECONDS_DEFAULT = 3,
	SECONDS_MAX = 120
};

static const struct sv_option options[] = {
	{ "duration", 0, "SECONDS", "measure for this long, from 1 to 120 (default: 3)" },
	{ 0 },
};

struct setup {
	struct sv_settings settings;
	struct sv_peers peers;
	struct sv_plan target;
	struct sv_identity *identity;
	struct sv_latency_plan plan;
};

static bool is_none(const char *device)
{
	return strcmp(device, SV_DEVICE_NONE) == 0;
}

/* A probe needs both devices, so naming one brings in the default for the other. */
static const char *device_for(const struct sv_args *args, const char *side,
                              const char *other_device)
{
	const char *named = sv_args_device(args, side);

	return named ? named : is_none(other_device) ? SV_DEVICE_NONE : SV_DEVICE_DEFAULT;
}

static bool find_ends(struct setup *setup, const char *host, struct sv_error *err)
{
	if (!host)
		return (setup->identity = sv_identity_generate()) || sv_fail_memory(err);
	setup->plan.mirror = &setup->target.targets;
	return sv_target_load_peers(&setup->peers, err) &&
	       sv_target_find(&setup->target, host, &setup->peers, err) &&
	       (setup->identity = sv_settings_identity(&setup->settings, err));
}

static bool prepare(struct setup *setup, const struct sv_args *args, struct sv_error *err)
{
	const struct sv_settings *settings = &setup->settings;
	struct sv_latency_plan *plan = &setup->plan;
	const char *host = args->operands[0];
	double seconds = SECONDS_DEFAULT;
	struct sv_address local;

	if (!sv_args_number(args, "duration", 1, SECONDS_MAX, &seconds, err) ||
	    !sv_settings_read(&setup->settings, args, true, err) || !find_ends(setup, host, err) ||
	    !sv_address_for_listening(&local, host ? "0" : "127.0.0.1:0", err))
		return false;
	plan->duration = (sv_time)(seconds * SV_SECOND);
	plan->capture = device_for(args, "capture", settings->voice.playback);
	plan->playback = device_for(args, "playback", settings->voice.capture);
	plan->line = (struct sv_line_config){
		.identity = setup->identity,
		.preferences = settings->preferences,
		.only_peer = setup->target.expects_peer ? &setup->target.peer : NULL,
		.transport = sv_settings_impair(settings, sv_udp_open(&local, err), err),
	};
	return plan->line.transport != NULL;
}

static bool came_back(const struct setup *setup, const struct sv_latency_result *result,
                      struct sv_error *err)
{
	const struct sv_latency_plan *plan = &setup->plan;
	struct sv_ending_context context = { setup->target.whom, setup->target.saved_name,
		                             &plan->line.preferences, 0 };
	struct sv_error ending;

	if (result->bursts_found)
		return true;
	if (plan->mirror && result->was_cut_off &&
	    !sv_ending_explain(&result->ending, &context, &ending))
		return sv_fail(err, ending.status, ending.remedy, LOST ": %s", ending.cause);
	if (plan->mirror && !result->terms.mirror)
		return sv_fail(err, SV_EXIT_NETWORK, "run svoice listen --mirror there",
		               LOST ": %s is not a mirror", setup->target.whom);
	if (!result->was_cut_off && !(is_none(plan->capture) && is_none(plan->playback)))
		return sv_fail(
			err, SV_EXIT_AUDIO,
			"join speaker and microphone with a cable, or turn the volume up and "
			"hold them close; svoice devices --test checks both",
			LOST " from the speaker to the microphone");
	return sv_fail(err, SV_EXIT_NETWORK, "try a link with less loss and delay", LOST);
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	struct setup setup = { .identity = NULL };
	struct sv_latency_result result = { .delays_ms = NULL };
	bool ok = prepare(&setup, args, err);

	if (ok)
		sv_say("Measuring for %g s, through %s%s.", sv_seconds(setup.plan.duration),
		       setup.plan.mirror ? setup.target.whom : "a call to this machine",
		       is_none(setup.plan.playback) ? ", without sound devices"
		                                    : "; you will hear bursts of noise");
	ok = ok && sv_latency_measure(&setup.plan, &result, err) && came_back(&setup, &result, err);
	if (ok)
		(setup.settings.json ? sv_latency_print_json : sv_latency_print_text)(&result);
	free(result.delays_ms);
	sv_transport_close(setup.plan.line.transport);
	sv_identity_free(setup.identity);
	sv_peers_free(&setup.peers);
	sv_settings_free(&setup.settings);
	return ok;
}

const struct sv_command sv_command_latency = {
	.name = "latency",
	.operands = "[HOST[:PORT] | NAME]",
	.operands_max = 1,
	.summary = "measure mouth-to-ear delay, stage by stage",
	.details = "Sends a probe through a real call and finds it again by correlation. It uses\n"
		   "sound devices only if you name them. HOST must run svoice listen --mirror.\n\n"
		   "Examples:\n"
		   "  svoice latency\n"
		   "  svoice latency --device default    (through speaker, room and microphone)\n"
		   "  svoice latency --simulate delay=40,jitter=20,loss=5 --duration 20\n"
		   "  svoice latency 192.0.2.7 --codec melp\n",
	.option_groups = { options, sv_device_options, sv_codec_options, sv_link_options,
	                   sv_identity_options, sv_unlock_options, sv_impl_options,
	                   sv_config_options },
	.run = run,
};
