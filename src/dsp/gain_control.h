/* Brings speech to -23 dB of full scale, by up to 20 dB up or 12 dB down. Never allocates. */
#pragma once

#include "base/sound.h"

struct sv_gain_control {
	float gain;
	float speech_power;
	unsigned speech_frames;
	bool is_moving;
};

void sv_gain_control_init(struct sv_gain_control *control);

/* Works in place, and keeps within full scale. Only frames of speech move the gain, so pauses do
 * not swell. */
void sv_gain_control_run(struct sv_gain_control *control, float frame[static SV_FRAME_SAMPLES],
                         bool is_speech);
