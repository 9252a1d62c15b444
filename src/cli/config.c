#include "cli/config.h"

#include <errno.h>
#include <fcntl.h>
#include <sodium.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "cli/folder.h"
#include "keys/text_file.h"

#define BLANKS " \t\r"
#define NAMES                                                                                      \
	"device, capture, playback, channel, server, proxy, via, turn-credentials, codec, "        \
	"bitrate, frames-per-packet, "                                                             \
	"no-echo-cancel, denoise and no-save"

enum {
	FILE_BYTES_MAX = 1 << 16
};

const struct sv_option sv_config_options[] = {
	{ "no-config", 0, NULL, "ignore the configuration file" },
	{ 0 },
};

/* Nothing that answers calls or weakens a cipher: those are asked for each time. */
static const struct sv_option settings[] = {
	{ .name = "device", .argument = "NAME" },
	{ .name = "capture", .argument = "NAME" },
	{ .name = "playback", .argument = "NAME" },
	{ .name = "channel", .argument = "N" },
	{ .name = "server", .argument = "SERVER" },
	{ .name = "proxy", .argument = "URL" },
	{ .name = "via", .argument = "SERVER" },
	{ .name = "turn-credentials", .argument = "FILE" },
	{ .name = "codec", .argument = "NAME" },
	{ .name = "bitrate", .argument = "KBPS" },
	{ .name = "frames-per-packet", .argument = "N" },
	{ .name = "no-echo-cancel" },
	{ .name = "denoise" },
	{ .name = "no-save" },
};

static char *unquote(char *value)
{
	size_t len = strlen(value);

	if (len < 2 || !strchr("\"'", value[0]) || value[len - 1] != value[0])
		return value;
	value[len - 1] = '\0';
	return value + 1;
}

static void cut_comment(char *line)
{
	for (char *mark = line; (mark = strchr(mark, '#')); mark++)
		if (mark == line || strchr(BLANKS, mark[-1])) {
			*mark = '\0';
			return;
		}
}

static const struct sv_option *find_setting(const char *name, size_t len)
{
	for (size_t i = 0; i < SV_COUNT(settings); i++)
		if (len == strlen(settings[i].name) &&
		    strncasecmp(name, settings[i].name, len) == 0)
			return &settings[i];
	return NULL;
}

static bool is_one_of(const char *value, const char *a, const char *b, const char *c)
{
	return !strcasecmp(value, a) || !strcasecmp(value, b) || !strcasecmp(value, c);
}

static void unset(struct sv_args *defaults, const struct sv_option *setting)
{
	size_t kept = 0;

	for (size_t i = 0; i < defaults->given_count; i++)
		if (defaults->given[i].option != setting)
			defaults->given[kept++] = defaults->given[i];
	defaults->given_count = kept;
}

/* A no-break space, pasted from a web page, would otherwise become part of a device's name. */
static void flatten_blanks(char *line)
{
	char *out = line;

	while (*line) {
		size_t len = sv_blank_len(line);

		*out++ = (char)(len ? ' ' : *line);
		line += SV_MAX(len, 1);
	}
	*out = '\0';
}

/* Returns what is wrong with the line, or NULL. */
static const char *take_line(struct sv_config *config, char *line, size_t number)
{
	flatten_blanks(line);
	cut_comment(line);
	line = sv_trim(line);
	if (!*line)
		return NULL;
	line += strspn(line, "-");
	size_t name_len = strcspn(line, BLANKS "=");
	const struct sv_option *setting = find_setting(line, name_len);
	char *value = line + name_len + strspn(line + name_len, BLANKS);

	value = unquote(sv_trim(value + (*value == '=')));
	if (!setting)
		return "there is no such setting";
	if (setting->argument && !*value)
		return "the setting needs a value";
	if (!setting->argument && is_one_of(value, "no", "false", "off")) {
		unset(&config->defaults, setting);
		return NULL;
	}
	if (!setting->argument && *value && !is_one_of(value, "yes", "true", "on"))
		return "the setting is yes or no";
	if (config->defaults.given_count == SV_CONFIG_ENTRIES_MAX)
		return "there are too many settings";
	config->entries[config->defaults.given_count++] =
		(struct sv_given_option){ setting, value, number };
	return NULL;
}

bool sv_config_parse(struct sv_config *config, char *text, const char *source, struct sv_error *err)
{
	const char *line_ends = strchr(text, '\n') ? "\n" : "\r";

	config->defaults = (struct sv_args){ .given = config->entries, .file = source };
	for (size_t number = 1; text; number++) {
		const char *problem = take_line(config, strsep(&text, line_ends), number);

		if (problem)
			return sv_fail(err, SV_EXIT_USAGE,
			               "write NAME = VALUE; the names are " NAMES,
			               "%s, line %zu: %s", source, number, problem);
	}
	return true;
}

bool sv_config_load(struct sv_config *config, const struct sv_args *args, struct sv_error *err)
{
	char *path = config->path;
	struct sv_error no_home;

	*config = (struct sv_config){ .text = NULL };
	if (sv_args_has(args, "no-config") || !sv_folder_path(path, SV_CONFIG_FILE, &no_home))
		return true;
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return access(path, F_OK) != 0 || sv_fail_errno(err, "read", path);
	config->text = sv_text_file_read(fd, path, FILE_BYTES_MAX, err);
	close(fd);
	return config->text && sv_config_parse(config, config->text, path, err);
}

void sv_config_free(struct sv_config *config)
{
	sodium_free(config->text);
	config->text = NULL;
}

const struct sv_args *sv_config_source(const struct sv_config *config, const struct sv_args *args,
                                       const char *name)
{
	return sv_args_has(args, name) ? args : &config->defaults;
}

const char *sv_args_device(const struct sv_args *args, const char *side)
{
	return sv_args_value(args, sv_args_has(args, side) ? side : "device");
}
