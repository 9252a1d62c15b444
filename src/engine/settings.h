/* A struct svoice_config, checked and copied. It never changes, so threads may share it. */
#pragma once

#include "channel/terms.h"
#include "engine/hooks.h"
#include "keys/identity.h"
#include "net/impairment.h"
#include <svoice.h>

#define SV_ANYONE "anyone"

struct sv_settings {
	struct svoice_config config; /* devices are never NULL, and text points into `text` */
	char *text;                  /* in guarded memory, since it may hold a password */
	const struct sv_identity *identity;
	struct sv_identity *own_identity; /* if none was given */
	struct sv_terms preferences;
	struct sv_impairment impairment; /* if `config.simulate` */
	sv_time duration;                /* or SV_NEVER */
};

/* Takes zeroed settings. Free them whatever the result. */
SV_MUST_USE bool sv_settings_init(struct sv_settings *settings, const struct svoice_config *config,
                                  struct sv_error *err);
void sv_settings_free(struct sv_settings *settings);

static inline bool sv_settings_has(const struct sv_settings *settings, enum svoice_flag flag)
{
	return (settings->config.flags & flag) != 0;
}

/* The public handle of an identity is the identity itself. */
static inline const struct svoice_identity *sv_identity_handle(const struct sv_identity *identity)
{
	return (const struct svoice_identity *)identity;
}

/* For every function of svoice.h that may be a program's first. */
SV_MUST_USE bool sv_start_sodium(struct sv_error *err);

/* The two kinds of error have the same numbers. Each yields false. */
bool sv_error_export(struct svoice_error *to, const struct sv_error *from);
bool sv_error_import(struct sv_error *to, const struct svoice_error *from);
