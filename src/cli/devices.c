#include <string.h>

#include "audio/catalogue.h"
#include "audio/device.h"
#include "audio/negotiate.h"
#include "base/text.h"
#include "cli/call/settings.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "cli/device_test.h"
#include "cli/json.h"
#include "cli/print.h"
#include "dsp/downmix.h"

#define NAME_COLUMN_MAX 36
#define TEST_SECONDS 10

static void print_json(const struct sv_catalogue_entry *entry)
{
	struct sv_json json = sv_json_begin();

	sv_json_string(&json, "name", entry->name);
	sv_json_string(&json, "description", entry->description);
	sv_json_bool(&json, "capture", entry->captures);
	sv_json_bool(&json, "playback", entry->plays);
	sv_json_end(&json);
}

static void print_row(const char *name, size_t name_width, const char *use, const char *description)
{
	sv_write_escaped(stdout, name);
	printf("%*s  %-10s  ", (int)(name_width - SV_MIN(strlen(name), name_width)), "", use);
	sv_write_escaped(stdout, description);
	putchar('\n');
}

static const char *use_of(const struct sv_catalogue_entry *entry)
{
	if (entry->captures && entry->plays)
		return "both";
	return entry->captures ? "microphone" : "speaker";
}

static void print_table(const struct sv_catalogue *catalogue)
{
	size_t width = 0;

	for (size_t i = 0; i < catalogue->count; i++)
		width = SV_MAX(width, SV_MIN(strlen(catalogue->entries[i].name), NAME_COLUMN_MAX));
	print_row("NAME", width, "USE", "DESCRIPTION");
	for (size_t i = 0; i < catalogue->count; i++) {
		const struct sv_catalogue_entry *entry = &catalogue->entries[i];

		print_row(entry->name, width, use_of(entry), entry->description);
	}
	fflush(stdout);
	sv_say("Try one with: svoice devices --test --device NAME");
}

static bool list(const struct sv_args *args, struct sv_error *err)
{
	static const char *const for_test[] = { "device", "capture", "playback", "duration",
		                                "channel" };
	struct sv_catalogue catalogue;

	for (size_t i = 0; i < SV_COUNT(for_test); i++)
		if (sv_args_has(args, for_test[i]))
			return sv_fail(err, SV_EXIT_USAGE, "add --test",
			               "--%s is for testing a device", for_test[i]);

	bool ok = sv_catalogue_read(&catalogue, sv_args_has(args, "all"), err);

	if (ok && !sv_args_has(args, "json"))
		print_table(&catalogue);
	else if (ok)
		for (size_t i = 0; i < catalogue.count; i++)
			print_json(&catalogue.entries[i]);
	if (sv_cards_are_denied())
		sv_warn("you have no permission to use the sound cards: %s", SV_JOIN_AUDIO_GROUP);
	sv_catalogue_free(&catalogue);
	return ok;
}

/* The device that a call would use. */
static const char *choose(const struct sv_args *args, const struct sv_config *config,
                          const char *side)
{
	const char *name = sv_args_device(args, side);

	if (!name)
		name = sv_args_device(&config->defaults, side);
	return name ? name : SV_DEVICE_DEFAULT;
}

static bool test(const struct sv_args *args, struct sv_error *err)
{
	struct sv_config config;
	double seconds = TEST_SECONDS;
	unsigned channel = 0;
	bool ok = sv_config_load(&config, args, err) &&
	          sv_args_number(args, "duration", 0.5, 86400, &seconds, err) &&
	          sv_args_count(sv_config_source(&config, args, "channel"), "channel", 1,
	                        SV_DOWNMIX_CHANNELS_MAX, &channel, err) &&
	          sv_device_test(choose(args, &config, "capture"), channel,
	                         choose(args, &config, "playback"), (sv_time)(seconds * SV_SECOND),
	                         sv_args_has(args, "json"), err);

	sv_config_free(&config);
	return ok;
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	return sv_args_has(args, "test") ? test(args, err) : list(args, err);
}

static const struct sv_option options[] = {
	{ "all", 0, NULL, "also list ALSA's converters and surround layouts" },
	{ "test", 0, NULL, "play a tone and show the microphone's level" },
	{ "duration", 0, "S", "test for S seconds (default: 10)" },
	{ "channel", 0, "N", "test only this channel of the microphone, from 1" },
	{ 0 },
};

const struct sv_command sv_command_devices = {
	.name = "devices",
	.operands = "",
	.summary = "list sound devices, or test a microphone and a speaker",
	.details = "Any ALSA name works, listed or not. A hw: device has the least delay,\n"
		   "but cannot be shared with other programs.\n\n"
		   "Examples:\n"
		   "  svoice devices                        what there is\n"
		   "  svoice devices --test                 try the devices of a call\n"
		   "  svoice devices --test --device hw:1   try the second sound card\n",
	.option_groups = { options, sv_device_options, sv_config_options },
	.run = run,
};
