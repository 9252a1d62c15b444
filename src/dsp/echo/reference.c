#include "dsp/echo/reference.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "dsp/vector.h"

#define PIECE_SAMPLES (SV_FRAME_SAMPLES / 5)
#define PIECES 256
#define TAPS_BEFORE (SV_REFERENCE_TAPS / 2 - 1)

struct piece {
	sv_time heard_at;
	size_t count;
	float samples[PIECE_SAMPLES];
};

static float windowed_sinc(double offset)
{
	double angle = 2 * M_PI * offset / SV_REFERENCE_TAPS;
	double blackman = 0.42 + 0.5 * cos(angle) + 0.08 * cos(2 * angle);

	return offset == 0 ? 0.5F : (float)(blackman * sin(M_PI * offset / 2) / (M_PI * offset));
}

bool sv_reference_init(struct sv_reference *reference)
{
	for (int phase = 0; phase <= SV_REFERENCE_PHASES; phase++)
		for (int tap = 0; tap < SV_REFERENCE_TAPS; tap++) {
			int whole = tap - TAPS_BEFORE;

			reference->sinc[phase][tap] =
				windowed_sinc(whole - (double)phase / SV_REFERENCE_PHASES);
		}
	return sv_ring_init(&reference->pieces, sizeof(struct piece), PIECES);
}

void sv_reference_free(struct sv_reference *reference)
{
	sv_ring_free(&reference->pieces);
}

void sv_reference_put(struct sv_reference *reference, const float *samples, size_t count,
                      sv_time heard_at)
{
	for (size_t done = 0; done < count; done += PIECE_SAMPLES) {
		struct piece piece = {
			.heard_at = heard_at + sv_samples_to_time((int64_t)done),
			.count = SV_MIN(count - done, PIECE_SAMPLES),
		};

		/* The device clips too. */
		for (size_t i = 0; i < piece.count; i++)
			piece.samples[i] = SV_CLAMP(samples[done + i], -1.0F, 1.0F);
		(void)sv_ring_write(&reference->pieces, &piece, 1);
	}
}

static size_t slot(int64_t position)
{
	return (size_t)((uint64_t)position % SV_REFERENCE_HISTORY);
}

/* Clears the slots that are passed over, forwards or backwards. */
static void jump(struct sv_reference *reference, int64_t distance)
{
	int64_t first = SV_MIN(reference->end, reference->end + distance);

	for (int64_t i = 0; i < SV_MIN(llabs(distance), SV_REFERENCE_HISTORY); i++)
		reference->history[slot(first + i)] = 0;
	reference->end += distance;
}

bool sv_reference_collect(struct sv_reference *reference)
{
	struct piece piece;
	bool has_jumped = false;

	while (sv_ring_read(&reference->pieces, &piece, 1)) {
		if (llabs(piece.heard_at - reference->end_heard) > SV_REFERENCE_JUMP) {
			has_jumped = true;
			jump(reference, llround(sv_reference_position(reference, piece.heard_at)) -
			                        reference->end);
		}
		for (size_t i = 0; i < piece.count; i++)
			reference->history[slot(reference->end++)] = piece.samples[i];
		reference->end_heard = piece.heard_at + sv_samples_to_time((int64_t)piece.count);
	}
	return has_jumped;
}

double sv_reference_position(const struct sv_reference *reference, sv_time instant)
{
	return (double)reference->end + sv_seconds(instant - reference->end_heard) * SV_SAMPLE_RATE;
}

void sv_reference_copy(const struct sv_reference *reference, int64_t first, float *samples,
                       size_t count)
{
	int64_t from = SV_MAX(first, reference->end - SV_REFERENCE_HISTORY);
	int64_t end = SV_MIN(first + (int64_t)count, reference->end);

	memset(samples, 0, count * sizeof *samples);
	while (from < end) {
		size_t run = SV_MIN((size_t)(end - from), SV_REFERENCE_HISTORY - slot(from));

		memcpy(samples + (from - first), reference->history + slot(from),
		       run * sizeof *samples);
		from += (int64_t)run;
	}
}

SV_WIDE static void interpolate(const struct sv_reference *reference, const float *span,
                                double first, double step, float frame[static SV_HALF_FRAME])
{
	for (int i = 0; i < SV_HALF_FRAME; i++) {
		double phases = (first + step * i) * SV_REFERENCE_PHASES;
		unsigned whole = (unsigned)phases;
		const float *around = span + whole / SV_REFERENCE_PHASES;
		const float *lower = reference->sinc[whole % SV_REFERENCE_PHASES];
		const float *upper = reference->sinc[whole % SV_REFERENCE_PHASES + 1];
		float between = (float)(phases - whole), sum = 0;

		SV_SIMD_SUM(sum)
		for (size_t tap = 0; tap < SV_REFERENCE_TAPS; tap++)
			sum += around[tap] * (lower[tap] + (upper[tap] - lower[tap]) * between);
		frame[i] = sum;
	}
}

void sv_reference_read(const struct sv_reference *reference, double first, double step,
                       float frame[static SV_HALF_FRAME])
{
	float span[SV_FRAME_SAMPLES + 2 * SV_REFERENCE_TAPS];
	double whole = floor(first);

	sv_reference_copy(reference, (int64_t)whole - TAPS_BEFORE, span, SV_COUNT(span));
	interpolate(reference, span, first - whole, step, frame);
}
