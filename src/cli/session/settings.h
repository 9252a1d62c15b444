/* The options of call, listen and latency, over the defaults in the configuration file. */
#pragma once

#include "cli/config.h"
#include "engine/line.h"
#include "net/impairment.h"
#include "net/servers.h"

extern const struct sv_option sv_device_options[];  /* --device, --capture, --playback */
extern const struct sv_option sv_link_options[];    /* --frames-per-packet, --cipher, --simulate */
extern const struct sv_option sv_session_options[]; /* the rest that call and listen share */

struct sv_settings {
	struct sv_config config; /* strings here may point into it */
	bool json;
	const struct sv_args *args;
	struct sv_terms preferences;
	bool is_simulated;
	struct sv_impairment impairment;

	struct sv_voice_config voice; /* without hooks */
	const char *input, *output;
	sv_time duration; /* or SV_NEVER */
	bool starts_muted;
	bool saves; /* peers and used invitations */
};

/* With `is_quiet`, as with --input or --output, only devices on the command line are opened.
 * Free `settings` whatever the result. */
SV_MUST_USE bool sv_settings_read(struct sv_settings *settings, const struct sv_args *args,
                                  bool is_quiet, struct sv_error *err);
void sv_settings_free(struct sv_settings *settings);

/* Opens the identity, making it on first use, and tells the user of that. NULL on failure. */
struct sv_identity *sv_settings_identity(const struct sv_settings *settings, struct sv_error *err);

/* Reads --via and the TURN login. Free `servers` whatever the result. */
SV_MUST_USE bool sv_settings_servers(const struct sv_settings *settings, const struct sv_args *args,
                                     struct sv_servers *servers, struct sv_error *err);

/* Puts `transport`, which may be NULL after a failure, behind --simulate. NULL on failure. */
struct sv_transport *sv_settings_impair(const struct sv_settings *settings,
                                        struct sv_transport *transport, struct sv_error *err);
