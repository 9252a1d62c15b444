/* Even and odd samples are packed into one complex transform of half the size. That is Stockham's,
 * which needs no reordering and, after its first pass, works on runs of four values. */
#include "dsp/fft.h"

#include <math.h>

void sv_fft_init(struct sv_fft *fft, size_t size)
{
	fft->size = size;
	for (size_t i = 0; i < size; i++) {
		fft->cosine[i] = (float)cos(2 * M_PI * (double)i / (double)size);
		fft->sine[i] = (float)-sin(2 * M_PI * (double)i / (double)size);
	}
}

static inline void put_turned(const struct sv_fft *fft, struct sv_spectrum *out, size_t index,
                              float re, float im, size_t angle)
{
	float cosine = fft->cosine[angle], sine = fft->sine[angle];

	out->re[index] = re * cosine - im * sine;
	out->im[index] = re * sine + im * cosine;
}

/* Radix 4, from interleaved real and imaginary parts. */
static void first_pass(const struct sv_fft *fft, const float *pairs, struct sv_spectrum *out)
{
	size_t quarter = fft->size / 4;

	for (size_t i = 0; i < quarter; i += 2) {
		const float *a = pairs + i, *b = a + quarter, *c = b + quarter, *d = c + quarter;
		float sum_re = a[0] + c[0], sum_im = a[1] + c[1];
		float less_re = a[0] - c[0], less_im = a[1] - c[1];
		float odd_re = b[0] + d[0], odd_im = b[1] + d[1];
		float cross_re = b[1] - d[1], cross_im = d[0] - b[0];

		out->re[2 * i] = sum_re + odd_re;
		out->im[2 * i] = sum_im + odd_im;
		put_turned(fft, out, 2 * i + 1, less_re + cross_re, less_im + cross_im, i);
		put_turned(fft, out, 2 * i + 2, sum_re - odd_re, sum_im - odd_im, 2 * i);
		put_turned(fft, out, 2 * i + 3, less_re - cross_re, less_im - cross_im, 3 * i);
	}
}

/* Radix 2, on runs of `run` values that share an angle. */
static void later_pass(const struct sv_fft *fft, const struct sv_spectrum *in,
                       struct sv_spectrum *out, size_t run)
{
	const sv_lanes *in_re = (const sv_lanes *)in->re, *in_im = (const sv_lanes *)in->im;
	sv_lanes *out_re = (sv_lanes *)out->re, *out_im = (sv_lanes *)out->im;
	size_t half = fft->size / 4 / SV_LANES, step = run / SV_LANES;

	for (size_t start = 0; start < half; start += step) {
		float cosine = fft->cosine[start * 2 * SV_LANES];
		float sine = fft->sine[start * 2 * SV_LANES];

		for (size_t i = start; i < start + step; i++) {
			sv_lanes a_re = in_re[i], b_re = in_re[i + half];
			sv_lanes a_im = in_im[i], b_im = in_im[i + half];

			out_re[start + i] = a_re + b_re;
			out_im[start + i] = a_im + b_im;
			out_re[start + i + step] = (a_re - b_re) * cosine - (a_im - b_im) * sine;
			out_im[start + i + step] = (a_re - b_re) * sine + (a_im - b_im) * cosine;
		}
	}
}

static struct sv_spectrum *transform_pairs(struct sv_fft *fft, const float *pairs)
{
	size_t side = 0;

	first_pass(fft, pairs, &fft->work[0]);
	for (size_t run = SV_LANES; run < fft->size / 2; run *= 2, side ^= 1)
		later_pass(fft, &fft->work[side], &fft->work[side ^ 1], run);
	return &fft->work[side];
}

void sv_fft_forward(struct sv_fft *fft, const float *samples, struct sv_spectrum *spectrum)
{
	struct sv_spectrum *packed = transform_pairs(fft, samples);
	size_t half = fft->size / 2;

	packed->re[half] = packed->re[0];
	packed->im[half] = packed->im[0];
	for (size_t low = 0, high = half; low <= high; low++, high--) {
		float even_re = packed->re[low] + packed->re[high];
		float even_im = packed->im[low] - packed->im[high];
		float odd_re = packed->im[low] + packed->im[high];
		float odd_im = packed->re[high] - packed->re[low];
		float turned_re = odd_re * fft->cosine[low] - odd_im * fft->sine[low];
		float turned_im = odd_re * fft->sine[low] + odd_im * fft->cosine[low];

		spectrum->re[low] = (even_re + turned_re) / 2;
		spectrum->im[low] = (even_im + turned_im) / 2;
		spectrum->re[high] = (even_re - turned_re) / 2;
		spectrum->im[high] = (turned_im - even_im) / 2;
	}
}

/* Swapping real and imaginary parts before and after a forward transform inverts it. */
void sv_fft_inverse(struct sv_fft *fft, const struct sv_spectrum *spectrum, float *samples)
{
	size_t half = fft->size / 2;
	float scale = 1 / (float)fft->size;

	for (size_t low = 0, high = half; low <= high; low++, high--) {
		float even_re = spectrum->re[low] + spectrum->re[high];
		float even_im = spectrum->im[low] - spectrum->im[high];
		float turned_re = spectrum->re[low] - spectrum->re[high];
		float turned_im = spectrum->im[low] + spectrum->im[high];
		float odd_re = turned_re * fft->cosine[low] + turned_im * fft->sine[low];
		float odd_im = turned_im * fft->cosine[low] - turned_re * fft->sine[low];

		samples[2 * low] = even_im + odd_re;
		samples[2 * low + 1] = even_re - odd_im;
		if (low > 0) {
			samples[2 * high] = odd_re - even_im;
			samples[2 * high + 1] = even_re + odd_im;
		}
	}

	const struct sv_spectrum *packed = transform_pairs(fft, samples);

	for (size_t i = 0; i < half; i++) {
		samples[2 * i] = packed->im[i] * scale;
		samples[2 * i + 1] = packed->re[i] * scale;
	}
}
