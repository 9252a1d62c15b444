#include "engine/file_source.h"

#include <stdlib.h>
#include <string.h>

#include "audio/file/sound_reader.h"
#include "base/ring.h"
#include "base/sound.h"
#include "base/thread.h"
#include "dsp/downmix.h"

enum {
	READ_AHEAD_SAMPLES = SV_SAMPLE_RATE,
	BLOCK = 1024,
	CHANNELS = 2 /* read ahead before it is known what a call will want */
};

struct sv_file_source {
	struct sv_sound_reader *reader;
	struct sv_ring ahead;
	struct sv_thread thread;
	atomic_bool is_all_read, is_over, is_closing;
	bool has_failed;
	struct sv_error failure;
	float block[BLOCK * CHANNELS];

	/* The capture thread's. */
	struct sv_downmix downmix;
	float stereo[BLOCK * CHANNELS];
};

static void *run(void *argument)
{
	struct sv_file_source *file_source = argument;
	size_t got = BLOCK;

	while (got == BLOCK && !file_source->has_failed && !file_source->is_closing) {
		if (sv_ring_writable(&file_source->ahead) < BLOCK)
			sv_sleep_until(sv_now() + 50 * SV_MS);
		else if (sv_sound_reader_read(file_source->reader, file_source->block, BLOCK, &got,
		                              &file_source->failure))
			sv_ring_write(&file_source->ahead, file_source->block, got);
		else
			file_source->has_failed = true;
	}
	file_source->is_all_read = true;
	return NULL;
}

struct sv_file_source *sv_file_source_open(const char *path, unsigned channel, struct sv_error *err)
{
	struct sv_file_source *file_source = calloc(1, sizeof *file_source);

	if (!file_source)
		return sv_fail_memory(err), NULL;
	sv_downmix_init(&file_source->downmix, CHANNELS, SV_SAMPLE_RATE);
	if ((sv_ring_init(&file_source->ahead, CHANNELS * sizeof(float), READ_AHEAD_SAMPLES) ||
	     sv_fail_memory(err)) &&
	    (file_source->reader = sv_sound_reader_open(path, CHANNELS, channel, err)))
		return file_source;
	sv_file_source_close(file_source);
	return NULL;
}

void sv_file_source_close(struct sv_file_source *file_source)
{
	if (!file_source)
		return;
	file_source->is_closing = true;
	if (file_source->thread.is_running) /* a read from a pipe may never return */
		sv_sound_reader_cut_off(file_source->reader);
	sv_thread_join(&file_source->thread);
	sv_sound_reader_close(file_source->reader);
	sv_ring_free(&file_source->ahead);
	sv_wipe(file_source, sizeof *file_source);
	free(file_source);
}

static size_t read_mono(struct sv_file_source *file_source, float *samples, size_t count)
{
	size_t done = 0;

	for (size_t got; (got = sv_ring_read(&file_source->ahead, file_source->stereo,
	                                     SV_MIN(count - done, BLOCK)));
	     done += got)
		sv_downmix(&file_source->downmix, samples + done, file_source->stereo, got);
	return done;
}

void sv_file_source_read(struct sv_file_source *file_source, float *samples, size_t count,
                         unsigned channels)
{
	bool is_all_read = file_source->is_all_read;
	size_t got = channels == 1 ? read_mono(file_source, samples, count)
	                           : sv_ring_read(&file_source->ahead, samples, count);

	memset(samples + got * channels, 0, (count - got) * channels * sizeof *samples);
	if (is_all_read && got < count)
		file_source->is_over = true;
}

bool sv_file_source_start(struct sv_file_source *file_source, struct sv_error *err)
{
	return file_source->thread.is_running ||
	       sv_thread_start(&file_source->thread, "input", run, file_source, err);
}

bool sv_file_source_is_over(const struct sv_file_source *file_source)
{
	return file_source->is_over;
}

bool sv_file_source_result(const struct sv_file_source *file_source, struct sv_error *err)
{
	if (file_source->has_failed)
		*err = file_source->failure;
	return !file_source->has_failed;
}

const char *sv_file_source_warning(struct sv_file_source *file_source)
{
	return sv_sound_reader_warning(file_source->reader);
}
