#include "engine/recorder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/ring.h"
#include "base/thread.h"
#include "engine/call_recording.h"
#include "engine/output_file.h"

enum {
	BACKLOG_SECONDS = 5,
	BLOCKS_PER_SECOND_MAX = 1000,
	WARNINGS_MAX = 8,
};

#define RECORDING_TICK (100 * SV_MS)

struct block {
	size_t count;
	unsigned channels;
	sv_time at; /* of its first sample */
};

/* Sound on its way from an audio thread. A block is queued after its samples. */
struct backlog {
	struct sv_ring samples, blocks;
};

/* The output or the folder, and its thread. */
struct writer {
	struct backlog backlogs[SV_SIDE_COUNT];
	struct sv_thread thread;
	struct sv_wakeup wakeup;
	atomic_bool is_fed, is_stopping, has_overflowed;
	bool failed_last_call;
	float sound[SV_CHANNELS_MAX * SV_BLOCK_MAX];
};

struct sv_recorder {
	bool has_output;
	struct writer output_writer;
	struct sv_output_file output;
	unsigned channels;

	char *folder;
	struct writer folder_writer;
	struct sv_public_key owner;
	struct sv_call_recording *recording;
	char recording_path[PATH_MAX];

	pthread_mutex_t lock; /* over the rest */
	struct sv_error warnings[WARNINGS_MAX];
	size_t warning_count;
	struct sv_error loss; /* the first; its cause is empty while there is none */
};

static void warn(struct sv_recorder *recorder, const struct sv_error *warning)
{
	pthread_mutex_lock(&recorder->lock);
	recorder->warning_count = SV_MIN(recorder->warning_count + 1, WARNINGS_MAX);
	recorder->warnings[recorder->warning_count - 1] = *warning;
	pthread_mutex_unlock(&recorder->lock);
}

static void note_loss(struct sv_recorder *recorder, const struct sv_error *loss,
                      const char *outcome)
{
	struct sv_error warning;

	pthread_mutex_lock(&recorder->lock);
	if (!recorder->loss.cause[0])
		recorder->loss = *loss;
	pthread_mutex_unlock(&recorder->lock);
	sv_error_set(&warning, loss->status, loss->remedy, "%s%s", loss->cause, outcome);
	warn(recorder, &warning);
}

static void give_up_call(struct sv_recorder *recorder, struct writer *writer,
                         const struct sv_error *failure)
{
	writer->is_fed = false;
	writer->failed_last_call = true;
	note_loss(recorder, failure, "; the call goes on unrecorded");
}

static void note_recovery(struct sv_recorder *recorder, struct writer *writer, const char *name)
{
	struct sv_error notice;

	sv_error_set(&notice, SV_EXIT_FAILURE, "", "this call is being recorded again, to %s",
	             name);
	if (writer->failed_last_call)
		warn(recorder, &notice);
	writer->failed_last_call = false;
}

static void note_overflow(struct sv_recorder *recorder, struct writer *writer, const char *name)
{
	struct sv_error loss;

	sv_error_set(&loss, SV_EXIT_FAILURE, "write to a faster disk or reader",
	             "%s has gaps: it fell more than five seconds behind", name);
	if (atomic_exchange(&writer->has_overflowed, false))
		note_loss(recorder, &loss, "");
}

bool sv_recorder_take_warning(struct sv_recorder *recorder, struct sv_error *warning)
{
	pthread_mutex_lock(&recorder->lock);

	bool has_one = recorder->warning_count > 0;
	if (has_one) {
		*warning = recorder->warnings[0];
		memmove(recorder->warnings, recorder->warnings + 1,
		        --recorder->warning_count * sizeof *warning);
	}
	pthread_mutex_unlock(&recorder->lock);
	return has_one;
}

static bool feed(struct writer *writer, enum sv_call_side side, const float *samples,
                 const struct block *block)
{
	struct backlog *backlog = &writer->backlogs[side];
	size_t values = block->count * block->channels;

	if (!writer->is_fed)
		return false;
	if (sv_ring_writable(&backlog->samples) < values || !sv_ring_writable(&backlog->blocks)) {
		writer->has_overflowed = true;
		return false;
	}
	sv_ring_write(&backlog->samples, samples, values);
	sv_ring_write(&backlog->blocks, block, 1);
	return true;
}

static bool take_block(struct writer *writer, enum sv_call_side side, struct block *block)
{
	struct backlog *backlog = &writer->backlogs[side];

	if (!sv_ring_read(&backlog->blocks, block, 1))
		return false;
	sv_ring_read(&backlog->samples, writer->sound, block->count * block->channels);
	return true;
}

/* The output may be a pipe to a player, so its thread does not wait for a tick. */
static void write_heard(void *context, const float *samples, size_t count, unsigned channels,
                        sv_time at)
{
	struct sv_recorder *recorder = context;
	struct block block = { count, channels, at };

	feed(&recorder->folder_writer, SV_SIDE_FAR, samples, &block);
	if (feed(&recorder->output_writer, SV_SIDE_FAR, samples, &block))
		sv_wakeup_signal(&recorder->output_writer.wakeup);
}

static void write_sent(void *context, const float *samples, size_t count, unsigned channels,
                       sv_time at)
{
	struct sv_recorder *recorder = context;
	struct block block = { count, channels, at - sv_samples_to_time((int64_t)count) };

	feed(&recorder->folder_writer, SV_SIDE_NEAR, samples, &block);
}

struct sv_pcm_sink sv_recorder_heard(struct sv_recorder *recorder)
{
	return (struct sv_pcm_sink){ recorder, write_heard };
}

struct sv_pcm_sink sv_recorder_sent(struct sv_recorder *recorder)
{
	return (struct sv_pcm_sink){ recorder, write_sent };
}

/* Returns whether this is the last turn. */
static bool await_turn(struct writer *writer, sv_time deadline)
{
	struct pollfd wakeup = { .fd = writer->wakeup.fd, .events = POLLIN };

	sv_poll_until(&wakeup, 1, deadline);
	sv_wakeup_clear(&writer->wakeup);
	return writer->is_stopping;
}

static bool begin_output(struct sv_recorder *recorder, struct sv_error *err)
{
	struct sv_error notice = { 0 };

	if (!sv_output_file_begin(&recorder->output, recorder->channels, &notice, err))
		return false;
	if (notice.cause[0])
		warn(recorder, &notice);
	note_recovery(recorder, &recorder->output_writer, recorder->output.name);
	return true;
}

static void *write_output(void *argument)
{
	struct sv_recorder *recorder = argument;
	struct writer *writer = &recorder->output_writer;
	bool ok = true, has_begun = false;
	struct sv_error err, later;
	struct block block;

	for (bool is_last = false; ok && !is_last;) {
		is_last = await_turn(writer, SV_NEVER);
		while (ok && take_block(writer, SV_SIDE_FAR, &block)) {
			has_begun = has_begun || begin_output(recorder, &err);
			ok = has_begun && sv_output_file_write(&recorder->output, writer->sound,
			                                       block.count, block.channels, &err);
		}
	}
	if (has_begun && !sv_output_file_end(&recorder->output, ok ? &err : &later))
		ok = false;
	if (!ok)
		give_up_call(recorder, writer, &err);
	note_overflow(recorder, writer, recorder->output.name);
	return NULL;
}

static bool record_backlogs(struct sv_recorder *recorder, struct sv_error *err)
{
	struct writer *writer = &recorder->folder_writer;
	struct block block;

	for (;;) {
		enum sv_call_side side = sv_call_recording_lagging_side(recorder->recording);

		if (!sv_ring_readable(&writer->backlogs[side].blocks))
			side = side == SV_SIDE_NEAR ? SV_SIDE_FAR : SV_SIDE_NEAR;
		if (!take_block(writer, side, &block))
			return true;
		if (!sv_call_recording_put(recorder->recording, side, writer->sound, block.count,
		                           block.channels, block.at, err))
			return false;
	}
}

static void *write_recording(void *argument)
{
	struct sv_recorder *recorder = argument;
	struct writer *writer = &recorder->folder_writer;
	struct sv_error err;
	bool ok = true;

	for (bool is_last = false; ok && !is_last;) {
		is_last = await_turn(writer, sv_now() + RECORDING_TICK);
		ok = record_backlogs(recorder, &err);
	}
	if (!ok || !sv_call_recording_finish(recorder->recording, &err))
		give_up_call(recorder, writer, &err);
	note_overflow(recorder, writer, recorder->recording_path);
	return NULL;
}

static void stop_writer(struct writer *writer)
{
	if (!writer->thread.is_running)
		return;
	writer->is_fed = false;
	writer->is_stopping = true;
	sv_wakeup_signal(&writer->wakeup);
	sv_thread_join(&writer->thread);
	sv_wipe(writer->sound, sizeof writer->sound);
}

static void start_writer(struct sv_recorder *recorder, struct writer *writer, const char *name,
                         void *(*run)(void *))
{
	struct sv_error err;
	struct block stale;

	stop_writer(writer); /* that of a stream may have failed just now */
	for (enum sv_call_side side = 0; side < SV_SIDE_COUNT; side++)
		while (take_block(writer, side, &stale))
			continue;
	writer->is_stopping = false;
	writer->is_fed = true;
	if (!sv_thread_start(&writer->thread, name, run, recorder, &err))
		give_up_call(recorder, writer, &err);
}

void sv_recorder_begin_call(struct sv_recorder *recorder, const char *peer, unsigned channels)
{
	struct sv_error err;

	sv_recorder_end_call(recorder);
	if (recorder->has_output && !recorder->output_writer.is_fed) {
		recorder->channels = channels;
		start_writer(recorder, &recorder->output_writer, "output", write_output);
	}
	if (!recorder->folder)
		return;
	recorder->recording = sv_call_recording_new(recorder->folder, peer, &recorder->owner, &err);
	if (!recorder->recording) {
		give_up_call(recorder, &recorder->folder_writer, &err);
		return;
	}
	snprintf(recorder->recording_path, PATH_MAX, "%s",
	         sv_call_recording_path(recorder->recording));
	note_recovery(recorder, &recorder->folder_writer, recorder->recording_path);
	start_writer(recorder, &recorder->folder_writer, "record", write_recording);
}

const char *sv_recorder_end_call(struct sv_recorder *recorder)
{
	bool was_recording = recorder->recording != NULL;
	struct stat status;

	/* A stream has nothing to complete, and its reader may be stuck. */
	if (!recorder->output.is_stream || !recorder->output_writer.is_fed)
		stop_writer(&recorder->output_writer);
	stop_writer(&recorder->folder_writer);
	sv_call_recording_free(recorder->recording);
	recorder->recording = NULL;
	return was_recording && stat(recorder->recording_path, &status) == 0
	               ? recorder->recording_path
	               : NULL;
}

static bool open_writer(struct writer *writer, struct sv_error *err)
{
	for (size_t side = 0; side < SV_SIDE_COUNT; side++) {
		struct backlog *backlog = &writer->backlogs[side];

		if (!sv_ring_init(&backlog->samples, sizeof(float),
		                  (size_t)BACKLOG_SECONDS * SV_SAMPLE_RATE * SV_CHANNELS_MAX) ||
		    !sv_ring_init(&backlog->blocks, sizeof(struct block),
		                  (size_t)BACKLOG_SECONDS * BLOCKS_PER_SECOND_MAX))
			return sv_fail_memory(err);
	}
	return sv_wakeup_open(&writer->wakeup, err);
}

static void close_writer(struct writer *writer)
{
	stop_writer(writer);
	sv_wakeup_close(&writer->wakeup);
	for (size_t side = 0; side < SV_SIDE_COUNT; side++) {
		sv_ring_free(&writer->backlogs[side].samples);
		sv_ring_free(&writer->backlogs[side].blocks);
	}
}

static bool open_output(struct sv_recorder *recorder, const char *path, struct sv_error *err)
{
	struct sv_error warning;

	recorder->has_output = true;
	if (!sv_output_file_open(&recorder->output, path, err))
		return false;
	sv_error_set(&warning, SV_EXIT_FAILURE, "to keep it, move it away before anyone is heard",
	             "%s exists, and the first call will replace it", path);
	if (!recorder->output.is_stream && recorder->output.replaceable.st_size > 0)
		warn(recorder, &warning);
	return open_writer(&recorder->output_writer, err);
}

static bool open_folder(struct sv_recorder *recorder, const struct sv_recorder_config *config,
                        struct sv_error *err)
{
	recorder->owner = *config->owner;
	recorder->folder = strdup(config->folder);
	return (recorder->folder || sv_fail_memory(err)) &&
	       sv_call_recording_prepare(config->folder, err) &&
	       open_writer(&recorder->folder_writer, err);
}

struct sv_recorder *sv_recorder_open(const struct sv_recorder_config *config, struct sv_error *err)
{
	struct sv_recorder *recorder = calloc(1, sizeof *recorder);

	if (!recorder) {
		(void)sv_fail_memory(err);
		return NULL;
	}
	pthread_mutex_init(&recorder->lock, NULL);
	if ((!config->output || open_output(recorder, config->output, err)) &&
	    (!config->folder || open_folder(recorder, config, err)))
		return recorder;
	(void)!sv_recorder_close(recorder, err);
	return NULL;
}

bool sv_recorder_close(struct sv_recorder *recorder, struct sv_error *err)
{
	if (!recorder)
		return true;
	sv_recorder_end_call(recorder);
	close_writer(&recorder->output_writer);
	close_writer(&recorder->folder_writer);
	if (recorder->has_output)
		sv_output_file_close(&recorder->output);

	bool is_whole = !recorder->loss.cause[0];
	if (!is_whole)
		*err = recorder->loss;
	pthread_mutex_destroy(&recorder->lock);
	free(recorder->folder);
	free(recorder);
	return is_whole;
}
