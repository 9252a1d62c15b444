#include "cli/session/media.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "cli/print.h"

static bool is_same_file(const char *input, const char *output)
{
	struct stat in, out;

	return (strcmp(input, "-") ? stat(input, &in) : fstat(0, &in)) == 0 &&
	       (strcmp(output, "-") ? stat(output, &out) : fstat(1, &out)) == 0 &&
	       S_ISREG(in.st_mode) && in.st_dev == out.st_dev && in.st_ino == out.st_ino;
}

static bool open_input(struct sv_media *media, struct sv_error *err)
{
	return !media->input || media->file_source ||
	       (media->file_source = sv_file_source_open(media->input, 0, err));
}

bool sv_media_open(struct sv_media *media, const struct sv_settings *settings, bool mirrors,
                   struct sv_error *err)
{
	media->input = settings->input;
	if (settings->input && settings->output && is_same_file(settings->input, settings->output))
		return sv_fail(err, SV_EXIT_USAGE, "give --output another name",
		               "--output would overwrite the input, %s", settings->input);
	if (mirrors && !(media->mirror = calloc(1, sizeof *media->mirror)))
		return sv_fail_memory(err);
	return open_input(media, err) &&
	       (!settings->output ||
	        (media->recorder = sv_recorder_open(
			 &(struct sv_recorder_config){ .output = settings->output }, err)));
}

static void speak(void *context, float *samples, size_t count, unsigned channels,
                  sv_time captured_at)
{
	(void)captured_at;
	sv_file_source_read(context, samples, count, channels);
}

bool sv_media_hooks(struct sv_media *media, struct sv_hooks *hooks, struct sv_error *err)
{
	if (media->mirror) {
		hooks->source = sv_loopback_source(media->mirror);
		hooks->sink = sv_loopback_sink(media->mirror);
	}
	if (!open_input(media, err))
		return false;
	if (media->file_source)
		hooks->source = (struct sv_pcm_source){ media->file_source, speak };
	if (media->recorder) {
		sv_recorder_begin_call(media->recorder, "", 1);
		hooks->sink = sv_recorder_heard(media->recorder);
	}
	return !media->file_source || sv_file_source_start(media->file_source, err);
}

enum sv_media_news sv_media_tend(struct sv_media *media, struct sv_error *err)
{
	struct sv_error problem;

	while (media->recorder && sv_recorder_take_warning(media->recorder, &problem))
		sv_warn("%s", problem.cause);
	if (!media->file_source || media->has_told_input_end ||
	    !sv_file_source_is_over(media->file_source))
		return SV_MEDIA_NO_NEWS;
	media->has_told_input_end = true;
	for (const char *warning; (warning = sv_file_source_warning(media->file_source));)
		sv_warn("%s", warning);
	return sv_file_source_result(media->file_source, err) ? SV_MEDIA_INPUT_OVER
	                                                      : SV_MEDIA_INPUT_FAILED;
}

void sv_media_rewind(struct sv_media *media)
{
	if (media->recorder)
		sv_recorder_end_call(media->recorder);
	sv_file_source_close(media->file_source);
	media->file_source = NULL;
	media->has_told_input_end = false;
	if (media->mirror)
		sv_wipe(media->mirror, sizeof *media->mirror);
}

bool sv_media_close(struct sv_media *media, struct sv_error *err)
{
	sv_media_rewind(media);
	free(media->mirror);
	return sv_recorder_close(media->recorder, err);
}
