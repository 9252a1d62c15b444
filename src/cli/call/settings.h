/* The options of call, listen and latency, over the defaults in the configuration file. */
#pragma once

#include "cli/config.h"
#include "keys/identity.h"
#include "net/via.h"
#include <svoice.h>

extern const struct sv_option sv_device_options[]; /* --device, --capture, --playback */
extern const struct sv_option sv_link_options[];   /* the rest that all three share */
extern const struct sv_option sv_call_options[];   /* the rest that call and listen share */

struct sv_call_settings {
	struct svoice_config endpoint; /* points into the rest, and into the arguments */
	bool json;

	struct sv_config config;
	struct sv_identity *identity;
	struct sv_via_servers servers;
	char peers_path[PATH_MAX], message_folder[PATH_MAX];
};

/* Takes zeroed settings; free them whatever the result. With `is_quiet`, as with --input or
 * --output, only devices on the command line are opened. */
SV_MUST_USE bool sv_call_settings_read(struct sv_call_settings *settings,
                                       const struct sv_args *args, bool is_quiet,
                                       struct sv_error *err);
void sv_call_settings_free(struct sv_call_settings *settings);

/* Opens the identity, making it on first use, and tells the user of that and of any doubtful lines
 * in the peer list. */
SV_MUST_USE bool sv_call_settings_open_keys(struct sv_call_settings *settings,
                                            const struct sv_args *args, struct sv_error *err);

/* Reads --via and the TURN login. */
SV_MUST_USE bool sv_call_settings_read_via(struct sv_call_settings *settings,
                                           const struct sv_args *args, struct sv_error *err);
