#include "engine/media.h"

#include <stdio.h>
#include <stdlib.h>

#define MAINTAIN_INTERVAL (200 * SV_MS)
#define CLIP_TAIL (300 * SV_MS) /* for what the device still holds */

/* One blocking step: `run` on the worker, then `finish` on the network thread. */
struct sv_media_job {
	struct sv_media *media;
	void (*finish)(struct sv_media_job *job);
	bool ok;
	struct sv_error error;

	struct sv_voice_format format;
	char title[80];
	char *clip_path, *next_clip_path; /* a file source keeps its path */
	struct sv_voice_stream *stream;
	struct sv_voice_news devices;
	const char *recording;
	uint64_t last_packets;
};

/* ---- The hooks, on the audio threads ---- */

static void mix_clip(struct sv_clip *clip, float *samples, size_t count, unsigned channels)
{
	struct sv_file_source *source = atomic_exchange(&clip->shared, NULL);

	if (!source)
		return;
	sv_file_source_read(source, clip->sound, count, channels);
	clip->shared = source;
	for (size_t i = 0; i < count * channels; i++)
		samples[i] = SV_CLAMP(samples[i] + clip->sound[i], -1.0f, 1.0f);
}

static void read_source(struct sv_pcm_source source, float *samples, size_t count,
                        unsigned channels, sv_time at)
{
	if (source.read)
		source.read(source.context, samples, count, channels, at);
}

static void write_sink(struct sv_pcm_sink sink, const float *samples, size_t count,
                       unsigned channels, sv_time at)
{
	if (sink.write)
		sink.write(sink.context, samples, count, channels, at);
}

static void on_capture(void *context, float *samples, size_t count, unsigned channels, sv_time at)
{
	struct sv_media *media = context;
	const struct svoice_config *config = &media->settings->config;

	if (media->mirror)
		read_source(sv_loopback_source(media->mirror), samples, count, channels, at);
	if (media->input)
		sv_file_source_read(media->input, samples, count, channels);
	if (config->source && !media->is_abandoned)
		config->source(config->context, samples, count, channels);
	read_source(media->probe.source, samples, count, channels, at);
	mix_clip(&media->sent_clip, samples, count, channels);
}

static void on_mix(void *context, const float *samples, size_t count, unsigned channels, sv_time at)
{
	struct sv_media *media = context;
	const struct svoice_config *config = &media->settings->config;

	if (media->mirror)
		write_sink(sv_loopback_sink(media->mirror), samples, count, channels, at);
	if (media->recorder)
		write_sink(sv_recorder_heard(media->recorder), samples, count, channels, at);
	if (config->sink && !media->is_abandoned)
		config->sink(config->context, samples, count, channels);
	write_sink(media->probe.sink, samples, count, channels, at);
}

static void on_local(void *context, float *samples, size_t count, unsigned channels, sv_time at)
{
	(void)at;
	mix_clip(&((struct sv_media *)context)->local_clip, samples, count, channels);
}

/* ---- The steps, on the worker ---- */

static bool open_input(struct sv_media *media, struct sv_error *err)
{
	const struct svoice_config *config = &media->settings->config;

	return !config->input_file || media->input ||
	       (media->input =
	                sv_file_source_open(config->input_file, config->capture_channel, err));
}

static void run_open(void *argument)
{
	struct sv_media_job *job = argument;
	struct sv_media *media = job->media;
	const struct sv_settings *settings = media->settings;
	struct sv_voice_config config = {
		.capture = media->call ? settings->config.capture : SV_DEVICE_NONE,
		.playback = settings->config.playback,
		.capture_channel =
			settings->config.input_file ? 0 : settings->config.capture_channel,
		.cancels_echo = !sv_settings_has(settings, SVOICE_NO_ECHO_CANCEL),
		.denoises = sv_settings_has(settings, SVOICE_DENOISE),
		.keeps_codec = settings->config.codec != NULL,
		.hooks = { .source = { media, on_capture },
		           .sink = { media, on_mix },
		           .local = { media, on_local },
		           .timing = media->probe.timing },
	};

	if (media->recorder)
		config.hooks.sent = sv_recorder_sent(media->recorder);
	job->ok = open_input(media, &job->error) &&
	          (!media->input || sv_file_source_start(media->input, &job->error)) &&
	          (media->voice = sv_voice_open(&config, &job->error));
}

static void run_start(void *argument)
{
	struct sv_media_job *job = argument;
	struct sv_media *media = job->media;

	if (media->recorder)
		sv_recorder_begin_call(media->recorder, job->title,
		                       sv_voice_channels(&job->format));
	job->ok = sv_voice_start(media->voice, &job->format, &job->error);
}

static void run_release(void *argument)
{
	struct sv_media_job *job = argument;

	sv_voice_release(job->media->voice, job->stream);
}

static void stop_clip(struct sv_clip *clip)
{
	while (clip->source && !atomic_exchange(&clip->shared, NULL))
		sv_sleep_until(sv_now() + SV_MS);
	sv_file_source_close(clip->source);
	clip->source = NULL;
}

static bool start_clip(struct sv_clip *clip, const char *path, struct sv_error *err)
{
	struct sv_file_source *source = sv_file_source_open(path, 0, err);

	if (!source || !sv_file_source_start(source, err)) {
		sv_file_source_close(source);
		return false;
	}
	clip->shared = clip->source = source;
	return true;
}

/* Speaker and microphone each have a clock, so each reads the file for itself. */
static void run_play(void *argument)
{
	struct sv_media_job *job = argument;
	struct sv_media *media = job->media;

	stop_clip(&media->local_clip);
	stop_clip(&media->sent_clip);
	free(job->clip_path);
	job->clip_path = job->next_clip_path;
	job->ok =
		start_clip(&media->local_clip, job->clip_path, &job->error) &&
		(!media->is_started || start_clip(&media->sent_clip, job->clip_path, &job->error));
}

static void run_maintain(void *argument)
{
	struct sv_media_job *job = argument;

	job->devices = sv_voice_maintain(job->media->voice);
}

static void run_close(void *argument)
{
	struct sv_media_job *job = argument;
	struct sv_media *media = job->media;

	if (!media->has_failed)
		sv_voice_finish(media->voice);
	job->last_packets =
		job->stream ? sv_voice_stream_status(media->voice, job->stream, 0).packets : 0;
	sv_voice_close(media->voice);
	media->voice = NULL;
	stop_clip(&media->local_clip);
	stop_clip(&media->sent_clip);
	job->recording = media->recorder ? sv_recorder_end_call(media->recorder) : NULL;
	if (media->mirror)
		sv_wipe(media->mirror, sizeof *media->mirror);
	if (media->is_started) { /* each call hears the input from its start */
		sv_file_source_close(media->input);
		media->input = NULL;
	}
}

/* ---- The network thread ---- */

static void tell(struct sv_media *media, enum sv_media_news_kind kind, const struct sv_error *error)
{
	media->news(media->context,
	            &(struct sv_media_news){ .kind = kind, .call = media->call, .error = error });
}

static void finish_open(struct sv_media_job *job)
{
	struct sv_media *media = job->media;

	media->is_open = job->ok;
	media->has_failed = !job->ok;
	if (media->call) {
		tell(media, job->ok ? SV_MEDIA_OPENED : SV_MEDIA_FAILED, &job->error);
	} else if (!job->ok) {
		free(media->wanted_clip);
		media->wanted_clip = NULL;
		tell(media, SV_MEDIA_PLAY_FAILED, &job->error);
	}
}

static void finish_start(struct sv_media_job *job)
{
	job->media->is_started = job->ok;
	job->media->has_failed = !job->ok;
	tell(job->media, job->ok ? SV_MEDIA_STARTED : SV_MEDIA_FAILED, &job->error);
}

static void finish_play(struct sv_media_job *job)
{
	job->media->clip_heard_by = SV_NEVER;
	if (!job->ok)
		tell(job->media, SV_MEDIA_PLAY_FAILED, &job->error);
}

static void finish_maintain(struct sv_media_job *job)
{
	if (job->devices.microphone != SV_DEVICE_NO_NEWS)
		tell(job->media, SV_MEDIA_MICROPHONE, NULL);
	if (job->devices.speaker != SV_DEVICE_NO_NEWS)
		tell(job->media, SV_MEDIA_SPEAKER, NULL);
}

static void tell_recorder_warnings(struct sv_media *media)
{
	struct sv_error warning;

	while (media->recorder && sv_recorder_take_warning(media->recorder, &warning))
		tell(media, SV_MEDIA_WARNING, &warning);
}

static void finish_close(struct sv_media_job *job)
{
	struct sv_media *media = job->media;

	tell_recorder_warnings(media);
	media->news(media->context, &(struct sv_media_news){ SV_MEDIA_CLOSED, media->call, NULL,
	                                                     job->recording, job->last_packets });
	media->call = 0;
	media->is_started = media->has_failed = media->has_told_input_end = false;
}

static void begin(struct sv_media *media, void (*run)(void *job),
                  void (*finish)(struct sv_media_job *job))
{
	media->job->finish = finish;
	sv_worker_run(&media->worker, run, media->job);
}

static bool is_clip_playing(struct sv_media *media, sv_time now)
{
	const struct sv_file_source *clip = media->local_clip.source;

	if (clip && sv_file_source_is_over(clip))
		media->clip_heard_by = SV_MIN(media->clip_heard_by, now + CLIP_TAIL);
	return media->wanted_clip || (clip && !media->wants_no_clip && now < media->clip_heard_by);
}

static void begin_close(struct sv_media *media)
{
	media->job->stream = media->removed_count ? media->removed[media->removed_count - 1] : NULL;
	media->removed_count = 0;
	media->is_open = false;
	begin(media, run_close, finish_close);
}

static void step_while_open(struct sv_media *media, sv_time now)
{
	struct sv_media_job *job = media->job;

	if (media->wants_start) {
		media->wants_start = false;
		job->format = media->format;
		memcpy(job->title, media->title, sizeof job->title);
		begin(media, run_start, finish_start);
	} else if (media->removed_count) {
		job->stream = media->removed[--media->removed_count];
		begin(media, run_release, NULL);
	} else if (media->wanted_clip) {
		job->next_clip_path = media->wanted_clip;
		media->wanted_clip = NULL;
		begin(media, run_play, finish_play);
	} else if (now >= media->maintain_at) {
		media->maintain_at = now + MAINTAIN_INTERVAL;
		begin(media, run_maintain, finish_maintain);
	}
}

static void step(struct sv_media *media, sv_time now)
{
	bool is_wanted = media->call == media->wanted_call &&
	                 (media->call || (media->is_open && is_clip_playing(media, now)));

	if (media->is_open && !is_wanted) {
		begin_close(media);
	} else if (media->is_open && !media->has_failed) {
		step_while_open(media, now);
	} else if (!media->is_open && !is_wanted) {
		media->call = media->wanted_call;
		media->has_failed = false;
		if (media->call || media->wanted_clip)
			begin(media, run_open, finish_open);
	}
}

static void tell_input_end(struct sv_media *media)
{
	struct sv_error problem;

	if (!media->is_open || !media->is_started || !media->input || media->has_told_input_end ||
	    !sv_file_source_is_over(media->input))
		return;
	media->has_told_input_end = true;
	for (const char *warning; (warning = sv_file_source_warning(media->input));) {
		sv_error_set(&problem, SV_EXIT_FAILURE, "", "%s", warning);
		tell(media, SV_MEDIA_WARNING, &problem);
	}
	tell(media,
	     sv_file_source_result(media->input, &problem) ? SV_MEDIA_INPUT_OVER : SV_MEDIA_FAILED,
	     &problem);
}

sv_time sv_media_tick(struct sv_media *media, sv_time now)
{
	struct sv_media_job *job = media->job;

	tell_input_end(media);
	tell_recorder_warnings(media);
	if (!sv_worker_is_idle(&media->worker))
		return SV_NEVER;
	void (*finish)(struct sv_media_job * job) = job->finish;

	job->finish = NULL;
	if (finish)
		finish(job);
	step(media, now);
	return media->is_open && !media->has_failed ? SV_MAX(media->maintain_at, now + SV_MS)
	                                            : SV_NEVER;
}

void sv_media_want(struct sv_media *media, svoice_id call)
{
	media->wanted_call = call;
	media->wants_start = false;
}

void sv_media_start(struct sv_media *media, const struct sv_voice_format *format, const char *title)
{
	media->wants_start = true;
	media->format = *format;
	snprintf(media->title, sizeof media->title, "%s", title);
}

void sv_media_play(struct sv_media *media, char *path)
{
	free(media->wanted_clip);
	media->wanted_clip = path;
}

void sv_media_stop_playing(struct sv_media *media)
{
	sv_media_play(media, NULL);
	media->wants_no_clip = true;
}

struct sv_voice *sv_media_voice(const struct sv_media *media)
{
	return media->is_open && media->call && media->call == media->wanted_call ? media->voice
	                                                                          : NULL;
}

void sv_media_remove(struct sv_media *media, struct sv_voice_stream *stream)
{
	sv_voice_remove(stream);
	if (media->removed_count < SV_COUNT(media->removed)) /* else closing frees it */
		media->removed[media->removed_count++] = stream;
}

bool sv_media_is_closed(const struct sv_media *media)
{
	return sv_worker_is_idle(&media->worker) && !media->job->finish && !media->is_open;
}

bool sv_media_init(struct sv_media *media, struct sv_error *err)
{
	const struct sv_settings *settings = media->settings;
	struct sv_recorder_config files = { settings->config.output_file,
		                            settings->config.record_folder,
		                            &settings->identity->public_key };

	if (!(media->job = calloc(1, sizeof *media->job)) ||
	    (settings->preferences.mirror && !(media->mirror = calloc(1, sizeof *media->mirror))))
		return sv_fail_memory(err);
	media->job->media = media;
	return open_input(media, err) && (!(files.output || files.folder) ||
	                                  (media->recorder = sv_recorder_open(&files, err)));
}

bool sv_media_free(struct sv_media *media, struct sv_error *err)
{
	sv_voice_close(media->voice);
	stop_clip(&media->local_clip);
	stop_clip(&media->sent_clip);
	sv_file_source_close(media->input);
	if (media->job)
		free(media->job->clip_path);
	free(media->job);
	free(media->wanted_clip);
	free(media->mirror);
	return sv_recorder_close(media->recorder, err);
}
