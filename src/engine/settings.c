#include "engine/settings.h"

#include <sodium.h>
#include <string.h>

#include "audio/device.h"

#define FLAGS_KNOWN (2 * SVOICE_UNATTENDED - 1)
#define SECONDS_MAX 1e8
#define FIRST_CONFIG_SIZE (offsetof(struct svoice_config, message_folder) + sizeof(const char *))

_Static_assert((int)SVOICE_ERROR_ARGUMENT == SV_EXIT_USAGE &&
                       (int)SVOICE_ERROR_DEVICE == SV_EXIT_AUDIO &&
                       (int)SVOICE_ERROR_NETWORK == SV_EXIT_NETWORK &&
                       (int)SVOICE_ERROR_AUTHENTICATION == SV_EXIT_AUTH,
               "errors are converted by a cast");

bool sv_error_export(struct svoice_error *to, const struct sv_error *from)
{
	to->kind = (enum svoice_error_kind)from->status;
	memcpy(to->cause, from->cause, sizeof to->cause);
	memcpy(to->remedy, from->remedy, sizeof to->remedy);
	return false;
}

bool sv_error_import(struct sv_error *to, const struct svoice_error *from)
{
	return sv_fail(to, (enum sv_exit)from->kind, from->remedy, "%s", from->cause);
}

/* A program built for a later version runs, unless it asks for what this one lacks: ignoring a
 * setting could leave a protection off. */
static bool copy_config(struct svoice_config *copy, const struct svoice_config *config,
                        struct sv_error *err)
{
	if (config->size < FIRST_CONFIG_SIZE)
		return sv_fail(err, SV_EXIT_USAGE, "set it to sizeof(struct svoice_config)",
		               "the configuration's size is wrong");
	size_t known = SV_MIN(config->size, sizeof *copy);

	memcpy(copy, config, known);
	if (copy->flags & ~(unsigned)FLAGS_KNOWN ||
	    !sodium_is_zero((const uint8_t *)config + known, config->size - known))
		return sv_fail(err, SV_EXIT_USAGE, "install a newer libsvoice",
		               "the configuration asks for what this version does not have");
	copy->capture = copy->capture ? copy->capture : SV_DEVICE_NONE;
	copy->playback = copy->playback ? copy->playback : SV_DEVICE_NONE;
	return true;
}

static bool copy_text(struct sv_settings *settings, struct sv_error *err)
{
	struct svoice_config *c = &settings->config;
	const char **texts[] = { &c->peers_path,    &c->auto_answer,   &c->capture,
		                 &c->playback,      &c->input_file,    &c->output_file,
		                 &c->record_folder, &c->codec,         &c->cipher,
		                 &c->server,        &c->proxy,         &c->stun,
		                 &c->turn,          &c->turn_user,     &c->turn_password,
		                 &c->simulate,      &c->message_folder };
	size_t size = 0;

	for (size_t i = 0; i < SV_COUNT(texts); i++)
		size += *texts[i] ? strlen(*texts[i]) + 1 : 0;
	char *next = settings->text = sodium_malloc(size);

	if (!next)
		return sv_fail_memory(err);
	for (size_t i = 0; i < SV_COUNT(texts); i++) {
		const char *given = *texts[i];

		*texts[i] = given ? next : NULL;
		next = given ? stpcpy(next, given) + 1 : next;
	}
	return true;
}

/* With music the rate is the music's, and a call that falls back to speech has the default. */
static bool choose_terms(struct sv_settings *settings, struct sv_error *err)
{
	const struct svoice_config *config = &settings->config;
	struct sv_terms *terms = &settings->preferences;
	unsigned frames = config->frames_per_packet ? config->frames_per_packet : 1;
	bool is_music = sv_settings_has(settings, SVOICE_MUSIC);

	terms->mirror = sv_settings_has(settings, SVOICE_MIRROR);
	return (!config->cipher || (terms->suite = sv_suite_named(config->cipher, err))) &&
	       sv_voice_format_choose(&terms->format, config->codec,
	                              is_music ? 0 : config->kbit_per_s, frames, err) &&
	       (!is_music ||
	        sv_music_format_choose(&terms->music_format, config->kbit_per_s, frames, err)) &&
	       sv_terms_check(terms, err);
}

static bool is_time(double seconds)
{
	return seconds >= 0 && seconds <= SECONDS_MAX;
}

static bool check(const struct sv_settings *settings, struct sv_error *err)
{
	const struct svoice_config *config = &settings->config;

	if (!is_time(config->duration) || !is_time(config->timeout))
		return sv_fail(err, SV_EXIT_USAGE, "give seconds, from 0 to 100 million",
		               "the duration or the time-out is out of range");
	if (config->record_folder && !config->identity)
		return sv_fail(err, SV_EXIT_USAGE, "give an identity",
		               "a recording for a passing identity could never be opened");
	if (sv_settings_has(settings, SVOICE_GROUP) && settings->preferences.suite &&
	    settings->preferences.suite->calls_only)
		return sv_fail(err, SV_EXIT_USAGE, "use the default cipher",
		               "%s is too slow for a group", config->cipher);
	return true;
}

bool sv_settings_init(struct sv_settings *settings, const struct svoice_config *given,
                      struct sv_error *err)
{
	const struct svoice_config *config = &settings->config;

	if (!copy_config(&settings->config, given, err) || !copy_text(settings, err) ||
	    (config->simulate &&
	     !sv_impairment_parse(&settings->impairment, config->simulate, err)) ||
	    !choose_terms(settings, err) || !check(settings, err))
		return false;
	settings->duration =
		config->duration > 0 ? (sv_time)(config->duration * SV_SECOND) : SV_NEVER;
	settings->identity = (const struct sv_identity *)config->identity;
	if (!settings->identity)
		settings->identity = settings->own_identity = sv_identity_generate();
	return settings->identity || sv_fail_memory(err);
}

void sv_settings_free(struct sv_settings *settings)
{
	sodium_free(settings->text);
	sv_identity_free(settings->own_identity);
}
