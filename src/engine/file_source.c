#include "engine/file_source.h"

#include <stdlib.h>
#include <string.h>

#include "audio/sound_reader.h"
#include "base/ring.h"
#include "base/thread.h"
#include "crypto/kernel.h"

enum {
	READ_AHEAD_SAMPLES = SV_SAMPLE_RATE
};

struct sv_file_source {
	struct sv_sound_reader *reader;
	struct sv_ring ahead;
	struct sv_thread thread;
	atomic_bool is_all_read, is_over, is_closing;
	bool has_failed;
	struct sv_error failure;
	float frame[SV_FRAME_SAMPLES];
};

static void *run(void *argument)
{
	struct sv_file_source *file_source = argument;
	size_t got = SV_FRAME_SAMPLES;

	while (got == SV_FRAME_SAMPLES && !file_source->has_failed && !file_source->is_closing) {
		if (sv_ring_writable(&file_source->ahead) < SV_FRAME_SAMPLES)
			sv_sleep_until(sv_now() + SV_FRAME_NS);
		else if (sv_sound_reader_read(file_source->reader, file_source->frame,
		                              SV_FRAME_SAMPLES, &got, &file_source->failure))
			sv_ring_write(&file_source->ahead, file_source->frame, got);
		else
			file_source->has_failed = true;
	}
	file_source->is_all_read = true;
	return NULL;
}

struct sv_file_source *sv_file_source_open(const char *path, struct sv_error *err)
{
	struct sv_file_source *file_source = calloc(1, sizeof *file_source);

	if (!file_source)
		return sv_fail_memory(err), NULL;
	if ((sv_ring_init(&file_source->ahead, sizeof(float), READ_AHEAD_SAMPLES) ||
	     sv_fail_memory(err)) &&
	    (file_source->reader = sv_sound_reader_open(path, err)))
		return file_source;
	sv_file_source_close(file_source);
	return NULL;
}

void sv_file_source_close(struct sv_file_source *file_source)
{
	if (!file_source)
		return;
	file_source->is_closing = true;
	if (file_source->thread.is_running) { /* a read from a pipe may never return */
		sv_sound_reader_cut_off(file_source->reader);
		sv_thread_interrupt(&file_source->thread);
	}
	sv_thread_join(&file_source->thread);
	sv_sound_reader_close(file_source->reader);
	sv_ring_free(&file_source->ahead);
	sv_wipe(file_source, sizeof *file_source);
	free(file_source);
}

static void speak(void *context, float frame[static SV_FRAME_SAMPLES], sv_time captured_at)
{
	struct sv_file_source *file_source = context;
	bool is_all_read = file_source->is_all_read;
	size_t got = sv_ring_read(&file_source->ahead, frame, SV_FRAME_SAMPLES);

	(void)captured_at;
	memset(frame + got, 0, (SV_FRAME_SAMPLES - got) * sizeof *frame);
	if (is_all_read && got < SV_FRAME_SAMPLES)
		file_source->is_over = true;
}

bool sv_file_source_start(struct sv_file_source *file_source, struct sv_pcm_source *mouth,
                          struct sv_error *err)
{
	*mouth = (struct sv_pcm_source){ file_source, speak };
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
