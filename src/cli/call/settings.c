#include "cli/call/settings.h"

#include <sodium.h>
#include <unistd.h>

#include "audio/device.h"
#include "base/io.h"
#include "base/text.h"
#include "cli/files/passphrase.h"
#include "cli/files/protected_paths.h"
#include "cli/folder.h"
#include "cli/identity.h"
#include "cli/print.h"
#include "cli/voice_options.h"
#include "engine/settings.h"
#include "keys/text_file.h"

#define SECONDS_MAX 1e8

enum {
	LOGIN_BYTES_MAX = 4096,
	CHANNELS_MAX = 64,
};

const struct sv_option sv_device_options[] = {
	{ "device", 0, "NAME", "the ALSA device for both ways; none is a silent one" },
	{ "capture", 0, "NAME", "the microphone alone" },
	{ "playback", 0, "NAME", "the speaker alone" },
	{ 0 },
};

const struct sv_option sv_link_options[] = {
	{ "channel", 0, "N", "take only this channel of the microphone or file, from 1" },
	{ "music", 0, NULL, "stereo with the least delay, if both ends ask; wear headphones" },
	{ "frames-per-packet", 0, "N", "1 to 8: fewer headers for more delay, on thin links" },
	{ "cipher", 0, "NAME", "the suite that protects frames (default: aes-256-gcm)" },
	{ "simulate", 0, "LINK", "impair what is sent: loss=5,burst=2,delay=40,jitter=20,seed=1" },
	{ 0 },
};

const struct sv_option sv_call_options[] = {
	{ "server", 0, "HOST[:PORT][/PIN]", "a meeting point beside those saved; none uses none" },
	{ "proxy", 0, "URL", "send everything through socks5://HOST:PORT" },
	{ "input", 0, "FILE", "speak a sound file, and hang up at its end" },
	{ "output", 0, "FILE", "write what is heard, as WAV" },
	{ "record", 0, "DIR", "keep both sides of each call there, encrypted to you" },
	{ "duration", 0, "SECONDS", "hang up after this long" },
	{ "timeout", 0, "SECONDS", "end a call when nothing arrives for so long (default: 30)" },
	{ "muted", 0, NULL, "start muted" },
	{ "no-echo-cancel", 0, NULL, "leave echo alone, for headsets" },
	{ "denoise", 0, NULL, "suppress noise and even out your level" },
	{ "via", 0, "SERVER", "stun:HOST[:PORT] or turn:HOST[:PORT], for invitations" },
	{ "turn-credentials", 0, "FILE", "the TURN user name and password, a line each" },
	{ "no-save", 0, NULL, "remember no peer" },
	{ 0 },
};

static const struct sv_args *source_of(const struct sv_call_settings *settings,
                                       const struct sv_args *args, const char *name)
{
	return sv_config_source(&settings->config, args, name);
}

static unsigned read_flags(const struct sv_call_settings *settings, const struct sv_args *args)
{
	static const struct {
		const char *option;
		enum svoice_flag flag;
	} flags[] = {
		{ "muted", SVOICE_MUTED },     { "no-echo-cancel", SVOICE_NO_ECHO_CANCEL },
		{ "denoise", SVOICE_DENOISE }, { "music", SVOICE_MUSIC },
		{ "no-save", SVOICE_NO_SAVE }, { "silent", SVOICE_SILENT },
		{ "group", SVOICE_GROUP },     { "mirror", SVOICE_MIRROR },
		{ "once", SVOICE_ONCE },
	};
	unsigned set = 0;

	for (size_t i = 0; i < SV_COUNT(flags); i++)
		if (sv_args_has(source_of(settings, args, flags[i].option), flags[i].option))
			set |= (unsigned)flags[i].flag;
	return set;
}

static const char *choose_device(const struct sv_call_settings *settings,
                                 const struct sv_args *args, const char *side, bool is_quiet)
{
	const char *name = sv_args_device(args, side);

	if (!name && !is_quiet)
		name = sv_args_device(&settings->config.defaults, side);
	return name ? name : is_quiet ? SV_DEVICE_NONE : SV_DEVICE_DEFAULT;
}

static bool is_same_file(const char *input, const char *output)
{
	struct stat in, out;

	return sv_stat_input(input, &in) &&
	       (strcmp(output, "-") ? stat(output, &out) : fstat(STDOUT_FILENO, &out)) == 0 &&
	       S_ISREG(in.st_mode) && sv_same_file(&in, &out);
}

static bool check_output(const struct sv_call_settings *settings, struct sv_error *err)
{
	const char *input = settings->endpoint.input_file, *output = settings->endpoint.output_file;

	if (settings->json && strcmp(output, "-") == 0)
		return sv_fail(err, SV_EXIT_USAGE, "give --output a file or a FIFO",
		               "--json and --output cannot both use standard output");
	if (input && is_same_file(input, output))
		return sv_fail(err, SV_EXIT_USAGE, "give --output another name",
		               "--output would overwrite the input, %s", input);
	return sv_output_check(output, SV_OUTPUT_PLAIN, err);
}

static bool read_sound(struct sv_call_settings *settings, const struct sv_args *args, bool is_quiet,
                       struct sv_error *err)
{
	struct svoice_config *config = &settings->endpoint;
	const char *capture = sv_args_value(args, "capture");

	config->input_file = sv_args_value(args, "input");
	config->output_file = sv_args_value(args, "output");
	config->record_folder = sv_args_value(args, "record");
	is_quiet |= config->input_file || config->output_file;
	config->capture = config->input_file ? SV_DEVICE_NONE
	                                     : choose_device(settings, args, "capture", is_quiet);
	config->playback = choose_device(settings, args, "playback", is_quiet);
	if (config->input_file && capture && strcmp(capture, SV_DEVICE_NONE) != 0)
		return sv_fail(err, SV_EXIT_USAGE, "leave out one of them",
		               "--input takes the place of the microphone that --capture names");
	/* The file's channel goes with the file's microphone. */
	return sv_args_count(is_quiet ? args : source_of(settings, args, "channel"), "channel", 1,
	                     CHANNELS_MAX, &config->capture_channel, err) &&
	       (!config->output_file || check_output(settings, err));
}

/* A codec and its rate go together, so the file's count only if the command line has neither; and
 * they are for speech. */
static bool read_format(struct sv_call_settings *settings, const struct sv_args *args,
                        struct sv_error *err)
{
	struct svoice_config *config = &settings->endpoint;
	bool is_music = config->flags & SVOICE_MUSIC;
	const struct sv_args *coding =
		is_music || sv_args_has(args, "codec") || sv_args_has(args, "bitrate")
			? args
			: &settings->config.defaults;
	struct sv_voice_format format;

	config->frames_per_packet = 1;
	if (!sv_args_count(is_music ? args : source_of(settings, args, "frames-per-packet"),
	                   "frames-per-packet", 1, SV_FRAMES_PER_PACKET_MAX,
	                   &config->frames_per_packet, err))
		return false;
	if (is_music && sv_args_has(args, "codec"))
		return sv_fail(err, SV_EXIT_USAGE, "leave out one of them",
		               "--music has a codec of its own, which --codec cannot change");
	if (!is_music && !sv_args_packed_format(coding, config->frames_per_packet, &format, err))
		return false;
	if (!is_music && sv_args_has(coding, "codec"))
		config->codec = sv_codec_name(format.codec);
	return sv_args_number(coding, "bitrate", 1e-9, 1e9, &config->kbit_per_s, err);
}

static bool read_link(struct sv_call_settings *settings, const struct sv_args *args,
                      struct sv_error *err)
{
	struct svoice_config *config = &settings->endpoint;

	config->server = sv_args_value(source_of(settings, args, "server"), "server");
	config->proxy = sv_args_value(source_of(settings, args, "proxy"), "proxy");
	config->simulate = sv_args_value(args, "simulate");
	config->cipher = sv_args_value(args, "cipher");
	const struct sv_suite *suite = sv_suite_named(config->cipher, err);

	if (suite && suite->study)
		sv_warn("%s is for study only: do not trust it with secrets", config->cipher);
	return suite != NULL;
}

bool sv_call_settings_read(struct sv_call_settings *settings, const struct sv_args *args,
                           bool is_quiet, struct sv_error *err)
{
	struct svoice_config *config = &settings->endpoint;

	settings->json = sv_args_has(args, "json");
	config->size = sizeof *config;
	if (!sv_config_load(&settings->config, args, err))
		return false;
	config->flags = read_flags(settings, args);
	return sv_args_number(args, "duration", 0.001, SECONDS_MAX, &config->duration, err) &&
	       sv_args_number(args, "timeout", 1, SECONDS_MAX, &config->timeout, err) &&
	       read_sound(settings, args, is_quiet, err) && read_link(settings, args, err) &&
	       read_format(settings, args, err);
}

void sv_call_settings_free(struct sv_call_settings *settings)
{
	sv_via_free(&settings->servers);
	sv_identity_free(settings->identity);
	sv_config_free(&settings->config);
}

static bool check_peers(struct sv_error *err)
{
	struct sv_peers peers;
	bool ok = sv_folder_load_peers(&peers, err);

	for (size_t i = 0; ok && i < peers.problem_count; i++)
		sv_warn("%s, line %zu: %s", peers.path, peers.problems[i].line,
		        peers.problems[i].reason);
	if (ok)
		sv_folder_warn_of_doubtful_peers(&peers);
	sv_peers_free(&peers);
	return ok;
}

bool sv_call_settings_open_keys(struct sv_call_settings *settings, const struct sv_args *args,
                                struct sv_error *err)
{
	const struct sv_identity *identity;
	struct sv_error no_home;

	if (!check_peers(err))
		return false;
	identity = settings->identity = sv_cli_identity(
		args, settings->endpoint.record_folder ? SV_NEED_SAVED : SV_NEED_ANY, err);
	sv_passphrase_forget();
	if (identity && identity->is_new && identity->path[0])
		sv_say("Made your identity: %s", identity->path);
	settings->endpoint.identity = sv_identity_handle(identity);
	if (sv_folder_path(settings->peers_path, SV_PEERS_FILE, &no_home))
		settings->endpoint.peers_path = settings->peers_path;
	if (!(settings->endpoint.flags & (SVOICE_NO_SAVE | SVOICE_MIRROR)) &&
	    sv_folder_path(settings->message_folder, SV_MESSAGES_FOLDER, &no_home))
		settings->endpoint.message_folder = settings->message_folder;
	return identity != NULL;
}

static bool read_login(struct sv_via_servers *servers, const char *path, struct sv_error *err)
{
	int fd = sv_open_input(path, err);

	if (fd < 0) {
		sv_error_advise(err,
		                "a TURN server needs a file with the user name and the password, "
		                "a line each; name it with --turn-credentials");
		return false;
	}
	char *text = sv_text_file_read(fd, path, LOGIN_BYTES_MAX, err);
	bool ok = text && sv_via_set_login(servers, text, path, err);

	close(fd);
	sodium_free(text);
	return ok;
}

bool sv_call_settings_read_via(struct sv_call_settings *settings, const struct sv_args *args,
                               struct sv_error *err)
{
	const struct sv_args *vias = source_of(settings, args, "via");
	const char *login =
		sv_args_value(source_of(settings, args, "turn-credentials"), "turn-credentials");
	struct sv_via_servers *servers = &settings->servers;
	char default_login[PATH_MAX];
	const char *via;

	for (size_t i = 0; (via = sv_args_nth(vias, "via", i)); i++)
		if (!sv_via_add(servers, via, err))
			return sv_args_blame(vias, via, err);
	settings->endpoint.stun = servers->stun.name;
	settings->endpoint.turn = servers->turn.name;
	if (!servers->turn.name)
		return true;
	if (!(login || sv_folder_path(default_login, SV_TURN_LOGIN_FILE, err)) ||
	    !read_login(servers, login ? login : default_login, err))
		return false;
	settings->endpoint.turn_user = servers->login->user;
	settings->endpoint.turn_password = servers->login->password;
	return true;
}
