/* The configuration file: lines of "name = value" that give defaults for options of the same
 * names. An option on the command line overrides it. */
#pragma once

#include <limits.h>

#include "cli/args.h"

#define SV_CONFIG_ENTRIES_MAX 64

struct sv_config {
	char path[PATH_MAX];
	char *text; /* the values point into it */
	struct sv_given_option entries[SV_CONFIG_ENTRIES_MAX];
	struct sv_args defaults; /* over `entries`: do not copy a config */
};

extern const struct sv_option sv_config_options[]; /* --no-config */

/* No file, or --no-config, gives no defaults. Free `config` whatever the result. */
SV_MUST_USE bool sv_config_load(struct sv_config *config, const struct sv_args *args,
                                struct sv_error *err);

/* The same from `text`, which it cuts up and points into. `source`, which it keeps, names it in
 * errors. */
SV_MUST_USE bool sv_config_parse(struct sv_config *config, char *text, const char *source,
                                 struct sv_error *err);

void sv_config_free(struct sv_config *config);

/* The arguments that decide `name`: the command line's if it has the option, else the file's. */
const struct sv_args *sv_config_source(const struct sv_config *config, const struct sv_args *args,
                                       const char *name);

/* The device that `side` ("capture" or "playback") or else --device names, or NULL. */
const char *sv_args_device(const struct sv_args *args, const char *side);
