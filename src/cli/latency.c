#include <stdlib.h>

#include "audio/device.h"
#include "cli/call/settings.h"
#include "cli/commands.h"
#include "cli/identity.h"
#include "cli/latency_report.h"
#include "cli/print.h"
#include "cli/voice_options.h"

#define LOST "the probe never came back"

enum {
	SECONDS_DEFAULT = 3,
	SECONDS_MAX = 120
};

static const struct sv_option options[] = {
	{ "duration", 0, "SECONDS", "measure for this long, from 1 to 120 (default: 3)" },
	{ 0 },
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

static bool prepare(struct sv_call_settings *settings, struct sv_latency_plan *plan,
                    const struct sv_args *args, struct sv_error *err)
{
	double seconds = SECONDS_DEFAULT;

	plan->mirror = args->operands[0];
	if (!sv_args_number(args, "duration", 1, SECONDS_MAX, &seconds, err) ||
	    !sv_call_settings_read(settings, args, true, err) ||
	    (plan->mirror && !sv_call_settings_open_keys(settings, args, err)))
		return false;
	plan->duration = (sv_time)(seconds * SV_SECOND);
	plan->config = settings->endpoint;
	plan->config.capture = device_for(args, "capture", settings->endpoint.playback);
	plan->config.playback = device_for(args, "playback", settings->endpoint.capture);
	return true;
}

static bool came_back(const struct sv_latency_plan *plan, const struct sv_latency_result *result,
                      struct sv_error *err)
{
	const struct sv_error *ending = &result->ending;

	if (result->bursts_found)
		return true;
	if (plan->mirror && ending->status != SV_EXIT_OK)
		return sv_fail(err, ending->status, ending->remedy, LOST ": %s", ending->cause);
	if (plan->mirror && !result->peer.is_mirror)
		return sv_fail(err, SV_EXIT_NETWORK, "run svoice listen --mirror there",
		               LOST ": %s is not a mirror", plan->mirror);
	if (!result->was_cut_off &&
	    !(is_none(plan->config.capture) && is_none(plan->config.playback)))
		return sv_fail(
			err, SV_EXIT_AUDIO,
			"join speaker and microphone with a cable, or turn the volume up and "
			"hold them close; svoice devices --test checks both",
			LOST " from the speaker to the microphone");
	return sv_fail(err, SV_EXIT_NETWORK, "try a link with less loss and delay", LOST);
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	struct sv_call_settings settings = { .identity = NULL };
	struct sv_latency_plan plan;
	struct sv_latency_result result = { .delays_ms = NULL };
	bool ok = prepare(&settings, &plan, args, err);

	if (ok)
		sv_say("Measuring for %g s, through %s%s.", sv_seconds(plan.duration),
		       plan.mirror ? plan.mirror : "a call to this machine",
		       is_none(plan.config.playback) ? ", without sound devices"
		                                     : "; you will hear bursts of noise");
	ok = ok && sv_latency_measure(&plan, &result, err) && came_back(&plan, &result, err);
	if (ok && sv_args_has(args, "music") && result.peer.channels < 2)
		sv_warn("this was a voice call: the mirror needs --music too");
	if (ok)
		(settings.json ? sv_latency_print_json : sv_latency_print_text)(&result);
	free(result.delays_ms);
	sv_call_settings_free(&settings);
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
