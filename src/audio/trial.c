#include "audio/trial.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "audio/capture.h"
#include "audio/playback.h"
#include "base/thread.h"

#define BEEP_HZ 440
#define BEEP_LEVEL 0.125 /* -18 dB: plain to hear, and safe in a headset */
#define BEEP_SAMPLES (SV_SAMPLE_RATE / 2.0)
#define BEEP_FADE_SAMPLES 480.0
#define BEEP_INTERVAL ((uint64_t)2 * SV_SAMPLE_RATE)

struct sv_trial {
	struct sv_capture *capture;
	struct sv_playback *playback;
	struct sv_thread listener, beeper;
	atomic_bool should_stop;
	_Atomic float level;
	float peak;
};

static void *listen_to_microphone(void *argument)
{
	struct sv_trial *trial = argument;
	float frame[SV_DEVICE_BLOCK_MAX];

	sv_capture_start(trial->capture);
	while (!trial->should_stop) {
		(void)sv_capture_read(trial->capture, frame);

		float level = trial->level;

		for (size_t i = 0; i < SV_DEVICE_BLOCK_MAX; i++)
			level = SV_MAX(level, fabsf(frame[i]));
		trial->level = SV_MIN(level, 1);
	}
	sv_wipe(frame, sizeof frame);
	return NULL;
}

static float beep(uint64_t position)
{
	double into = (double)(position % BEEP_INTERVAL);
	double from_edge = SV_MIN(into, BEEP_SAMPLES - into);

	return (float)(BEEP_LEVEL * SV_CLAMP(from_edge / BEEP_FADE_SAMPLES, 0, 1) *
	               sin(2 * M_PI * BEEP_HZ * into / SV_SAMPLE_RATE));
}

static void *beep_on_speaker(void *argument)
{
	struct sv_trial *trial = argument;
	float frame[SV_DEVICE_BLOCK_MAX];

	sv_playback_start(trial->playback);
	for (uint64_t position = 0; !trial->should_stop;) {
		for (size_t i = 0; i < SV_DEVICE_BLOCK_MAX; i++)
			frame[i] = beep(position++);
		(void)sv_playback_wait(trial->playback);
		sv_playback_write(trial->playback, frame, SV_DEVICE_BLOCK_MAX);
	}
	return NULL;
}

struct sv_trial *sv_trial_start(const char *capture, unsigned channel, const char *playback,
                                struct sv_error *err)
{
	struct sv_trial *trial = calloc(1, sizeof *trial);
	struct sv_device_config microphone = { capture, 1, SV_DEVICE_BLOCK_MAX,
		                               .channel = channel };
	struct sv_device_config speaker = { playback, 1, .block = SV_DEVICE_BLOCK_MAX };

	if (!trial)
		return sv_fail_memory(err), NULL;
	if ((trial->capture = sv_capture_open(&microphone, err)) &&
	    (trial->playback = sv_playback_open(&speaker, err)) &&
	    sv_thread_start_urgent(&trial->listener, "capture", SV_PRIORITY_CAPTURE,
	                           listen_to_microphone, trial, err) &&
	    sv_thread_start_urgent(&trial->beeper, "playback", SV_PRIORITY_PLAYBACK,
	                           beep_on_speaker, trial, err))
		return trial;
	sv_trial_stop(trial);
	return NULL;
}

void sv_trial_stop(struct sv_trial *trial)
{
	if (!trial)
		return;
	trial->should_stop = true;
	sv_thread_join(&trial->listener);
	sv_thread_join(&trial->beeper);
	sv_capture_close(trial->capture);
	sv_playback_close(trial->playback);
	free(trial);
}

struct sv_trial_status sv_trial_look(struct sv_trial *trial)
{
	float level = atomic_exchange(&trial->level, 0);

	(void)sv_capture_maintain(trial->capture);
	(void)sv_playback_maintain(trial->playback);
	trial->peak = SV_MAX(trial->peak, level);
	return (struct sv_trial_status){ sv_capture_status(trial->capture),
		                         sv_playback_status(trial->playback), level, trial->peak };
}
