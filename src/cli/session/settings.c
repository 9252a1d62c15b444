#include "cli/session/settings.h"

#include <sodium.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/files/protected_paths.h"
#include "cli/folder.h"
#include "cli/identity.h"
#include "cli/print.h"
#include "cli/voice_options.h"
#include "keys/text_file.h"
#include "net/simulator.h"

#define DURATION_MAX_SECONDS 1e8

enum {
	LOGIN_BYTES_MAX = 4096
};

const struct sv_option sv_device_options[] = {
	{ "device", 0, "NAME", "the ALSA device for both ways; none is a silent one" },
	{ "capture", 0, "NAME", "the microphone alone" },
	{ "playback", 0, "NAME", "the speaker alone" },
	{ 0 },
};

const struct sv_option sv_link_options[] = {
	{ "frames-per-packet", 0, "N", "1 to 8: fewer headers for more delay, on thin links" },
	{ "cipher", 0, "NAME", "the suite that protects frames (default: aes-256-gcm)" },
	{ "simulate", 0, "LINK", "impair what is sent: loss=5,burst=2,delay=40,jitter=20,seed=1" },
	{ 0 },
};

const struct sv_option sv_session_options[] = {
	{ "input", 0, "FILE", "speak a sound file, and hang up at its end" },
	{ "output", 0, "FILE", "write what is heard, as WAV" },
	{ "duration", 0, "SECONDS", "hang up after this long" },
	{ "muted", 0, NULL, "start muted" },
	{ "no-echo-cancel", 0, NULL, "leave echo alone, for headsets" },
	{ "denoise", 0, NULL, "suppress noise and even out your level" },
	{ "via", 0, "SERVER", "stun:HOST[:PORT] or turn:HOST[:PORT], for invitations" },
	{ "turn-credentials", 0, "FILE", "the TURN user name and password, a line each" },
	{ "no-save", 0, NULL, "remember no peer" },
	{ 0 },
};

static bool is_set(const struct sv_settings *settings, const struct sv_args *args, const char *name)
{
	return sv_args_has(sv_config_source(&settings->config, args, name), name);
}

static const char *choose_device(const struct sv_settings *settings, const struct sv_args *args,
                                 const char *side, bool is_quiet)
{
	const char *name = sv_args_device(args, side);

	if (!name && !is_quiet)
		name = sv_args_device(&settings->config.defaults, side);
	return name ? name : is_quiet ? SV_DEVICE_NONE : SV_DEVICE_DEFAULT;
}

static bool read_sound(struct sv_settings *settings, const struct sv_args *args, bool is_quiet,
                       struct sv_error *err)
{
	const char *capture = sv_args_value(args, "capture");

	settings->input = sv_args_value(args, "input");
	settings->output = sv_args_value(args, "output");
	is_quiet |= settings->input || settings->output;
	settings->voice = (struct sv_voice_config){
		.capture = settings->input ? SV_DEVICE_NONE
		                           : choose_device(settings, args, "capture", is_quiet),
		.playback = choose_device(settings, args, "playback", is_quiet),
		.cancels_echo = !is_set(settings, args, "no-echo-cancel"),
		.denoises = is_set(settings, args, "denoise"),
	};
	if (settings->input && capture && strcmp(capture, SV_DEVICE_NONE) != 0)
		return sv_fail(err, SV_EXIT_USAGE, "leave out one of them",
		               "--input takes the place of the microphone that --capture names");
	if (settings->json && settings->output && strcmp(settings->output, "-") == 0)
		return sv_fail(err, SV_EXIT_USAGE, "give --output a file or a FIFO",
		               "--json and --output cannot both use standard output");
	return !settings->output || sv_output_check(settings->output, SV_OUTPUT_PLAIN, err);
}

/* A codec and its rate go together, so the file's count only if the command line has neither. */
static bool read_format(struct sv_settings *settings, const struct sv_args *args,
                        struct sv_error *err)
{
	const struct sv_args *defaults = &settings->config.defaults;
	const struct sv_args *coding =
		sv_args_has(args, "codec") || sv_args_has(args, "bitrate") ? args : defaults;
	const struct sv_args *packing =
		sv_config_source(&settings->config, args, "frames-per-packet");
	unsigned frames = 1;

	return sv_args_count(packing, "frames-per-packet", 1, SV_FRAMES_PER_PACKET_MAX, &frames,
	                     err) &&
	       sv_args_packed_format(coding, frames, &settings->preferences.format, err);
}

static bool read_link(struct sv_settings *settings, const struct sv_args *args,
                      struct sv_error *err)
{
	const char *cipher = sv_args_value(args, "cipher"), *link = sv_args_value(args, "simulate");

	settings->is_simulated = link != NULL;
	if ((link && !sv_impairment_parse(&settings->impairment, link, err)) ||
	    (cipher && !(settings->preferences.suite = sv_suite_named(cipher, err))) ||
	    !read_format(settings, args, err) || !sv_terms_check(&settings->preferences, err))
		return false;
	if (cipher && settings->preferences.suite->study)
		sv_warn("%s is for study only: do not trust it with secrets", cipher);
	return true;
}

bool sv_settings_read(struct sv_settings *settings, const struct sv_args *args, bool is_quiet,
                      struct sv_error *err)
{
	double seconds = 0;

	settings->json = sv_args_has(args, "json");
	settings->args = args;
	settings->starts_muted = sv_args_has(args, "muted");
	if (!sv_config_load(&settings->config, args, err) ||
	    !sv_args_number(args, "duration", 0.001, DURATION_MAX_SECONDS, &seconds, err))
		return false;
	settings->duration = seconds > 0 ? (sv_time)(seconds * SV_SECOND) : SV_NEVER;
	settings->saves = !is_set(settings, args, "no-save");
	return read_sound(settings, args, is_quiet, err) && read_link(settings, args, err);
}

void sv_settings_free(struct sv_settings *settings)
{
	sv_config_free(&settings->config);
}

struct sv_identity *sv_settings_identity(const struct sv_settings *settings, struct sv_error *err)
{
	struct sv_identity *identity = sv_cli_identity(settings->args, SV_NEED_ANY, err);

	if (identity && identity->is_new && identity->path[0])
		sv_say("Made your identity: %s", identity->path);
	return identity;
}

static bool read_login(struct sv_servers *servers, const char *path, struct sv_error *err)
{
	int fd = sv_open_input(path, err);

	if (fd < 0) {
		sv_error_advise(err,
		                "a TURN server needs a file with the user name and the password, "
		                "a line each; name it with --turn-credentials");
		return false;
	}
	char *text = sv_text_file_read(fd, path, LOGIN_BYTES_MAX, err);
	bool ok = text && sv_servers_set_login(servers, text, path, err);

	close(fd);
	sodium_free(text);
	return ok;
}

bool sv_settings_servers(const struct sv_settings *settings, const struct sv_args *args,
                         struct sv_servers *servers, struct sv_error *err)
{
	const struct sv_args *vias = sv_config_source(&settings->config, args, "via");
	const char *login = sv_args_value(
		sv_config_source(&settings->config, args, "turn-credentials"), "turn-credentials");
	const char *via;
	char default_login[PATH_MAX];

	*servers = (struct sv_servers){ .login = NULL };
	for (size_t i = 0; (via = sv_args_nth(vias, "via", i)); i++)
		if (!sv_servers_add(servers, via, err))
			return sv_args_blame(vias, via, err);
	if (!servers->turn.name)
		return true;
	return (login || sv_folder_path(default_login, "turn-credentials", err)) &&
	       read_login(servers, login ? login : default_login, err);
}

struct sv_transport *sv_settings_impair(const struct sv_settings *settings,
                                        struct sv_transport *transport, struct sv_error *err)
{
	return transport && settings->is_simulated
	               ? sv_simulator_open(transport, &settings->impairment, err)
	               : transport;
}
