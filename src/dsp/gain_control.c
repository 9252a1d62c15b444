#include "dsp/gain_control.h"

#include <math.h>

#define LEVEL_WANTED 0.1F /* root mean square of sure speech, which is 3 dB over that of talk */
#define GAIN_MAX 10.0F
#define GAIN_MIN 0.25F
#define PEAK_MAX 0.95F
#define RISE 1.03F /* a frame: 11 dB a second */
#define FALL 0.9F

/* Mean square; anything fainter is a residue of echo or a distant voice. */
#define SPEECH_MIN 1e-6F

/* The level is the mean of about so many frames of speech, and is not trusted on very few. */
#define LEVEL_FRAMES 100
#define LEVEL_FRAMES_MIN 12

void sv_gain_control_init(struct sv_gain_control *control)
{
	*control = (struct sv_gain_control){ .gain = 1 };
}

static float choose_gain(struct sv_gain_control *control, float power)
{
	control->speech_frames = SV_MIN(control->speech_frames + 1, LEVEL_FRAMES);
	control->speech_power += (power - control->speech_power) / (float)control->speech_frames;
	if (control->speech_frames < LEVEL_FRAMES_MIN)
		return control->gain;

	float wanted = SV_CLAMP(LEVEL_WANTED / sqrtf(control->speech_power), GAIN_MIN, GAIN_MAX);

	/* Once it has arrived it barely moves within 3 dB, and leaves the talker's emphasis alone.
	 */
	float slack = control->is_moving ? 1 / FALL : 1.4F;

	control->is_moving = wanted > control->gain * slack || wanted < control->gain / slack;
	if (!control->is_moving)
		return control->gain + (wanted - control->gain) / (4 * LEVEL_FRAMES);
	return control->gain * (wanted > control->gain ? RISE : FALL);
}

void sv_gain_control_run(struct sv_gain_control *control, float frame[static SV_FRAME_SAMPLES],
                         bool is_speech)
{
	float power = 0, peak = 0, from = control->gain;
	size_t glide = 0;

	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++) {
		power += frame[i] * frame[i] * (1.0F / SV_FRAME_SAMPLES);
		peak = SV_MAX(peak, fabsf(frame[i]));
	}

	float gain = is_speech && power > SPEECH_MIN ? choose_gain(control, power) : from;

	/* It glides to the new gain, and gets there before any sample would clip. */
	if (gain * peak > PEAK_MAX)
		gain = PEAK_MAX / peak;
	while (glide < SV_FRAME_SAMPLES && from * fabsf(frame[glide]) <= PEAK_MAX)
		glide++;
	for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
		frame[i] *= i < glide ? from + (gain - from) * (float)i / (float)glide : gain;
	control->gain = gain;
}
