#include "call/recital.h"

#include <stdlib.h>
#include <string.h>

#include "audio/sound_reader.h"
#include "base/ring.h"
#include "base/thread.h"
#include "crypto/kernel.h"

enum {
	READ_AHEAD_SAMPLES = SV_SAMPLE_RATE
};

struct sv_recital {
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
	struct sv_recital *recital = argument;
	size_t got = SV_FRAME_SAMPLES;

	while (got == SV_FRAME_SAMPLES && !recital->has_failed && !recital->is_closing) {
		if (sv_ring_writable(&recital->ahead) < SV_FRAME_SAMPLES)
			sv_sleep_until(sv_now() + SV_FRAME_NS);
		else if (sv_sound_reader_read(recital->reader, recital->frame, SV_FRAME_SAMPLES,
		                              &got, &recital->failure))
			sv_ring_write(&recital->ahead, recital->frame, got);
		else
			recital->has_failed = true;
	}
	recital->is_all_read = true;
	return NULL;
}

struct sv_recital *sv_recital_open(const char *path, struct sv_error *err)
{
	struct sv_recital *recital = calloc(1, sizeof *recital);

	if (!recital)
		return sv_fail_memory(err), NULL;
	if ((sv_ring_init(&recital->ahead, sizeof(float), READ_AHEAD_SAMPLES) ||
	     sv_fail_memory(err)) &&
	    (recital->reader = sv_sound_reader_open(path, err)))
		return recital;
	sv_recital_close(recital);
	return NULL;
}

void sv_recital_close(struct sv_recital *recital)
{
	if (!recital)
		return;
	recital->is_closing = true;
	if (recital->thread.is_running) { /* a read from a pipe may never return */
		sv_sound_reader_cut_off(recital->reader);
		sv_thread_interrupt(&recital->thread);
	}
	sv_thread_join(&recital->thread);
	sv_sound_reader_close(recital->reader);
	sv_ring_free(&recital->ahead);
	sv_wipe(recital, sizeof *recital);
	free(recital);
}

static void speak(void *context, float frame[static SV_FRAME_SAMPLES], sv_time captured_at)
{
	struct sv_recital *recital = context;
	bool is_all_read = recital->is_all_read;
	size_t got = sv_ring_read(&recital->ahead, frame, SV_FRAME_SAMPLES);

	(void)captured_at;
	memset(frame + got, 0, (SV_FRAME_SAMPLES - got) * sizeof *frame);
	if (is_all_read && got < SV_FRAME_SAMPLES)
		recital->is_over = true;
}

bool sv_recital_start(struct sv_recital *recital, struct sv_mouth *mouth, struct sv_error *err)
{
	*mouth = (struct sv_mouth){ recital, speak };
	return recital->thread.is_running ||
	       sv_thread_start(&recital->thread, "input", run, recital, err);
}

bool sv_recital_is_over(const struct sv_recital *recital)
{
	return recital->is_over;
}

bool sv_recital_result(const struct sv_recital *recital, struct sv_error *err)
{
	if (recital->has_failed)
		*err = recital->failure;
	return !recital->has_failed;
}

const char *sv_recital_warning(struct sv_recital *recital)
{
	return sv_sound_reader_warning(recital->reader);
}
