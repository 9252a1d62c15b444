/* Writes what a network would be told about some sound, for training.
 *
 *   network_features noise <frames of: microphone, voice alone
 *   network_features echo  <frames of: microphone, voice alone, speaker
 *
 * Frames are native floats. For each step it writes rows of bands: the power of the sound, that of
 * the voice alone, and the features. */
#include <stdio.h>
#include <stdlib.h>

#include "dsp/denoise.h"
#include "dsp/echo.h"
#include "dsp/network.h"

#define STEPS_MAX 2 /* in a frame */

static struct sv_features steps[STEPS_MAX];
static size_t step_count;

/* Takes the place of the real one, which the linker then leaves out. */
float sv_network_run(struct sv_network *network, const int8_t *weights,
                     const struct sv_features *features, float gain[static SV_BANDS])
{
	(void)network, (void)weights;
	steps[step_count++] = *features;
	for (size_t band = 0; band < SV_BANDS; band++)
		gain[band] = 1;
	return 1;
}

static bool read_frame(float frame[static SV_FRAME_SAMPLES])
{
	return fread(frame, sizeof *frame, SV_FRAME_SAMPLES, stdin) == SV_FRAME_SAMPLES;
}

static void write_step(const struct sv_features *features, const float voice[static SV_BANDS])
{
	fwrite(features->power, sizeof features->power, 1, stdout);
	fwrite(voice, sizeof features->power, 1, stdout);
	fwrite(features->rows, sizeof features->power, features->count, stdout);
}

static void describe_noise(void)
{
	struct sv_denoise *of_heard = sv_denoise_new(), *of_voice = sv_denoise_new();
	float heard[SV_FRAME_SAMPLES], voice[SV_FRAME_SAMPLES], power[STEPS_MAX][SV_BANDS];

	while (of_heard && of_voice && read_frame(heard) && read_frame(voice)) {
		step_count = 0;
		sv_denoise_run(of_voice, voice);
		memset(power, 0, sizeof power); /* a frame of zeros takes no step */
		for (size_t i = 0; i < step_count; i++)
			memcpy(power[i], steps[i].power, sizeof power[i]);
		step_count = 0;
		sv_denoise_run(of_heard, heard);
		for (size_t i = 0; i < step_count; i++)
			write_step(&steps[i], power[i]);
	}
	sv_denoise_free(of_heard);
	sv_denoise_free(of_voice);
}

static void describe_echo(void)
{
	static struct sv_bands bands;
	struct sv_echo *echo = sv_echo_new();
	float heard[SV_FRAME_SAMPLES], voice[SV_FRAME_SAMPLES], played[SV_FRAME_SAMPLES];
	float recent[SV_BANDS_FFT] = { 0 }, power[SV_BANDS];

	sv_bands_init(&bands);
	/* The speaker is given its frames one ahead of the microphone. */
	for (sv_time now = SV_SECOND;
	     echo && read_frame(heard) && read_frame(voice) && read_frame(played);
	     now += SV_FRAME_NS) {
		step_count = 0;
		sv_echo_played(echo, played, SV_FRAME_SAMPLES, now);
		sv_echo_cancel(echo, heard, now);
		sv_slide_in(recent, SV_BANDS_FFT, voice, SV_FRAME_SAMPLES);
		sv_bands_measure(&bands, recent, power);
		if (step_count > 0)
			write_step(&steps[0], power);
	}
	sv_echo_free(echo);
}

int main(int argc, char **argv)
{
	if (argc == 2 && strcmp(argv[1], "noise") == 0) {
		describe_noise();
	} else if (argc == 2 && strcmp(argv[1], "echo") == 0) {
		describe_echo();
	} else {
		fputs("usage: network_features noise|echo\n", stderr);
		return EXIT_FAILURE;
	}
	return feof(stdin) && fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
