/* Runs an echo canceller or a denoiser over a recording, for rooms.py.
 *
 *   cleaners svoice|speexdsp echo|noise <frames of: microphone, speaker >frames of: microphone
 *
 * Frames are native floats. The speaker's are one ahead of the microphone's. Standard error gets
 * the microseconds of processor time that a frame took. */
#include <math.h>
#include <speex/speex_echo.h>
#include <speex/speex_preprocess.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "dsp/denoise.h"
#include "dsp/echo.h"

#define SPEEX_TAIL_SAMPLES (20 * SV_FRAME_SAMPLES) /* as long as svoice's */

struct cleaner {
	bool is_echo;
	sv_time now;
	struct sv_echo *echo;
	struct sv_denoise *denoise;
	SpeexEchoState *speex_echo;
	SpeexPreprocessState *speex_preprocess;
	spx_int16_t speex_played[SV_FRAME_SAMPLES];
};

static void run_svoice(struct cleaner *cleaner, float *frame, const float *played)
{
	cleaner->now += SV_FRAME_NS;
	if (cleaner->is_echo) {
		sv_echo_played(cleaner->echo, played, SV_FRAME_SAMPLES, cleaner->now);
		sv_echo_cancel(cleaner->echo, frame, cleaner->now);
	} else {
		sv_denoise_run(cleaner->denoise, frame);
	}
}

static void to_integers(const float *frame, spx_int16_t *integers)
{
	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		integers[i] = (spx_int16_t)lrintf(SV_CLAMP(frame[i], -1, 1) * INT16_MAX);
}

static void run_speexdsp(struct cleaner *cleaner, float *frame, const float *played)
{
	spx_int16_t heard[SV_FRAME_SAMPLES], cleaned[SV_FRAME_SAMPLES];

	to_integers(frame, cleaner->is_echo ? heard : cleaned);
	if (cleaner->is_echo)
		speex_echo_cancellation(cleaner->speex_echo, heard, cleaner->speex_played, cleaned);
	to_integers(played, cleaner->speex_played);
	speex_preprocess_run(cleaner->speex_preprocess, cleaned);
	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		frame[i] = (float)cleaned[i] / INT16_MAX;
}

static bool set_up(struct cleaner *cleaner, bool is_echo)
{
	int rate = SV_SAMPLE_RATE;

	*cleaner = (struct cleaner){
		.is_echo = is_echo,
		.now = SV_SECOND,
		.echo = sv_echo_new(),
		.denoise = sv_denoise_new(),
		.speex_echo = speex_echo_state_init(SV_FRAME_SAMPLES, SPEEX_TAIL_SAMPLES),
		.speex_preprocess = speex_preprocess_state_init(SV_FRAME_SAMPLES, rate),
	};
	speex_echo_ctl(cleaner->speex_echo, SPEEX_ECHO_SET_SAMPLING_RATE, &rate);
	if (is_echo)
		speex_preprocess_ctl(cleaner->speex_preprocess, SPEEX_PREPROCESS_SET_ECHO_STATE,
		                     cleaner->speex_echo);
	return cleaner->echo && cleaner->denoise;
}

int main(int argc, char **argv)
{
	static struct cleaner cleaner;
	float frames[2][SV_FRAME_SAMPLES];
	double seconds = 0, count = 0;

	if (argc != 3) {
		fputs("usage: cleaners svoice|speexdsp echo|noise\n", stderr);
		return EXIT_FAILURE;
	}
	if (!set_up(&cleaner, strcmp(argv[2], "echo") == 0))
		return EXIT_FAILURE;
	while (fread(frames, sizeof frames, 1, stdin) == 1) {
		clock_t began = clock();

		if (strcmp(argv[1], "svoice") == 0)
			run_svoice(&cleaner, frames[0], frames[1]);
		else
			run_speexdsp(&cleaner, frames[0], frames[1]);
		seconds += (double)(clock() - began) / CLOCKS_PER_SEC;
		count++;
		fwrite(frames[0], sizeof frames[0], 1, stdout);
	}
	fprintf(stderr, "%.0f\n", 1e6 * seconds / SV_MAX(count, 1));
	return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
