#include "engine/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "audio/file/wav_writer.h"
#include "base/io.h"
#include "base/ring.h"
#include "base/thread.h"
#include "crypto/kernel.h"

enum {
	BACKLOG_SAMPLES = 5 * SV_SAMPLE_RATE
};

struct sv_recorder {
	const char *name;
	int fd;
	bool is_ours, is_stream, has_begun;
	struct sv_wav_writer writer;
	struct sv_ring backlog;
	struct sv_wakeup has_sound;
	struct sv_thread thread;
	atomic_bool is_closing, has_overflowed, has_failed;
	struct sv_error failure; /* set before `has_failed` */
	float sound[SV_FRAME_SAMPLES];
};

static bool begin(struct sv_recorder *recorder, struct sv_error *err)
{
	if (!recorder->is_stream && ftruncate(recorder->fd, 0) != 0)
		return sv_fail_errno(err, "replace", recorder->name);
	recorder->has_begun =
		sv_wav_writer_attach(&recorder->writer, recorder->fd, recorder->name, 1, err);
	return recorder->has_begun;
}

static bool write_backlog(struct sv_recorder *recorder, struct sv_error *err)
{
	size_t count;

	while ((count = sv_ring_read(&recorder->backlog, recorder->sound, SV_FRAME_SAMPLES)))
		if (!(recorder->has_begun || begin(recorder, err)) ||
		    !sv_wav_writer_write(&recorder->writer, recorder->sound, count, err))
			return false;
	return true;
}

static void *run(void *argument)
{
	struct sv_recorder *recorder = argument;
	struct pollfd wakeup = { .fd = recorder->has_sound.fd, .events = POLLIN };

	for (bool is_last = false; !is_last && !recorder->has_failed;) {
		sv_poll_until(&wakeup, 1, SV_NEVER);
		sv_wakeup_clear(&recorder->has_sound);
		is_last = recorder->is_closing;
		recorder->has_failed = !write_backlog(recorder, &recorder->failure);
	}
	return NULL;
}

static bool open_file(struct sv_recorder *recorder, const char *path, struct sv_error *err)
{
	static const int flags = O_WRONLY | O_CLOEXEC | O_NOCTTY;
	bool is_standard = strcmp(path, "-") == 0;
	struct stat file;

	recorder->name = is_standard ? "standard output" : path;
	recorder->fd = is_standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, flags);
	if (recorder->fd < 0 && errno == ENOENT) {
		recorder->fd = open(path, flags | O_CREAT, 0600);
		recorder->is_ours = true;
	}
	if (recorder->fd < 0 || fstat(recorder->fd, &file) != 0)
		return sv_fail_errno(err, "write to", recorder->name);
	if (isatty(recorder->fd))
		return sv_fail(err, SV_EXIT_USAGE, "name a file, or pipe it to a player",
		               "will not write sound to a terminal");
	recorder->is_stream = is_standard || !S_ISREG(file.st_mode);
	return true;
}

static void release(struct sv_recorder *recorder)
{
	if (recorder->fd >= 0)
		close(recorder->fd);
	sv_wakeup_close(&recorder->has_sound);
	sv_ring_free(&recorder->backlog);
	sv_wipe(recorder, sizeof *recorder);
	free(recorder);
}

struct sv_recorder *sv_recorder_open(const char *path, struct sv_error *err)
{
	struct sv_recorder *recorder = calloc(1, sizeof *recorder);

	if (!recorder)
		return sv_fail_memory(err), NULL;
	if (open_file(recorder, path, err) &&
	    (sv_ring_init(&recorder->backlog, sizeof(float), BACKLOG_SAMPLES) ||
	     sv_fail_memory(err)) &&
	    sv_wakeup_open(&recorder->has_sound, err))
		return recorder;
	release(recorder);
	return NULL;
}

static void hear(void *context, const float *samples, size_t count, unsigned channels,
                 sv_time heard_at)
{
	struct sv_recorder *recorder = context;

	(void)channels;
	(void)heard_at;
	if (sv_ring_write(&recorder->backlog, samples, count) < count)
		recorder->has_overflowed = true;
	sv_wakeup_signal(&recorder->has_sound);
}

bool sv_recorder_start(struct sv_recorder *recorder, struct sv_pcm_sink *ear, struct sv_error *err)
{
	*ear = (struct sv_pcm_sink){ recorder, hear };
	return recorder->thread.is_running ||
	       sv_thread_start(&recorder->thread, "output", run, recorder, err);
}

const struct sv_error *sv_recorder_failure(const struct sv_recorder *recorder)
{
	return recorder->has_failed ? &recorder->failure : NULL;
}

static bool complete(struct sv_recorder *recorder, struct sv_error *err)
{
	/* With no call, a file that we made goes again; where it cannot, it becomes an empty WAV.
	 */
	if (!recorder->has_begun && !recorder->has_failed &&
	    (!recorder->is_ours || unlink(recorder->name) == 0))
		return true;
	bool is_finished = (recorder->has_begun || begin(recorder, err)) &&
	                   sv_wav_writer_finish(&recorder->writer, err);

	if (recorder->has_failed)
		*err = recorder->failure;
	else if (recorder->has_overflowed)
		sv_error_set(err, SV_EXIT_FAILURE, "write to a faster disk or reader",
		             "%s has gaps: it fell more than five seconds behind", recorder->name);
	return is_finished && !recorder->has_failed && !recorder->has_overflowed;
}

bool sv_recorder_close(struct sv_recorder *recorder, struct sv_error *err)
{
	if (!recorder)
		return true;
	recorder->is_closing = true;
	sv_wakeup_signal(&recorder->has_sound);
	sv_thread_join(&recorder->thread);
	bool ok = complete(recorder, err);
	release(recorder);
	return ok;
}
