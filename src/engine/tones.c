#include "engine/tones.h"

#include <math.h>

#define FADE_MS 8.0f

struct note {
	float start_ms, length_ms, hertz;
};

static const struct {
	unsigned length_ms;
	bool repeats;
	float amplitude;
	struct note notes[4];
} tunes[] = {
	[SV_TONE_NONE] = { 1, false, 0, { { 0, 0, 0 } } },
	[SV_TONE_RING] = { 2400,
	                   true,
	                   0.3f,
	                   { { 0, 180, 880 },
	                     { 200, 220, 1109 },
	                     { 560, 180, 880 },
	                     { 760, 320, 1109 } } },
	/* Starts with a rest, so that a call answered at once makes no sound. */
	[SV_TONE_RINGBACK] = { 3500, true, 0.08f, { { 500, 1000, 425 } } },
	[SV_TONE_OPENED] = { 160, false, 0.15f, { { 0, 70, 660 }, { 80, 80, 880 } } },
	[SV_TONE_CLOSED] = { 160, false, 0.1f, { { 0, 70, 660 }, { 80, 80, 440 } } },
	[SV_TONE_JOINED] = { 240,
	                     false,
	                     0.15f,
	                     { { 0, 70, 523 }, { 80, 70, 659 }, { 160, 80, 784 } } },
	[SV_TONE_LEFT] = { 240,
	                   false,
	                   0.1f,
	                   { { 0, 70, 784 }, { 80, 70, 659 }, { 160, 80, 523 } } },
};

sv_time sv_tone_length(enum sv_tone tone)
{
	return tunes[tone].length_ms * SV_MS;
}

static float note_at(const struct note *note, float ms)
{
	float into = ms - note->start_ms, from_edge = SV_MIN(into, note->length_ms - into);

	if (from_edge <= 0)
		return 0;
	return SV_MIN(from_edge / FADE_MS, 1) * sinf(2 * (float)M_PI * note->hertz * into / 1000);
}

void sv_tone_mix(enum sv_tone tone, uint64_t position, float *samples, size_t count,
                 unsigned channels)
{
	uint64_t length = (uint64_t)sv_time_to_samples(sv_tone_length(tone));

	for (size_t i = 0; i < count && (tunes[tone].repeats || position + i < length); i++) {
		float ms = (float)((position + i) % length) * 1000 / SV_SAMPLE_RATE, sum = 0;

		for (size_t note = 0; note < SV_COUNT(tunes[tone].notes); note++)
			sum += note_at(&tunes[tone].notes[note], ms);
		for (size_t channel = 0; channel < channels; channel++)
			samples[i * channels + channel] += tunes[tone].amplitude * sum;
	}
}
