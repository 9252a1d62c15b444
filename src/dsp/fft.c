/* Even and odd samples are packed into one complex transform of half the size. That is Stockham's,
 * which needs no reordering, in radix 4. Nothing is summed across lanes, so the results do not
 * depend on the width of the vector unit. */
#include "dsp/fft.h"

#include <math.h>

#include "dsp/vector.h"

void sv_fft_init(struct sv_fft *fft, size_t size)
{
	fft->size = size;
	for (size_t i = 0; i <= size / 4; i++) {
		fft->cosine[i] = (float)cos(2 * M_PI * (double)i / (double)size);
		fft->sine[i] = (float)-sin(2 * M_PI * (double)i / (double)size);
	}
	for (size_t leg = 1; leg < 4; leg++)
		for (size_t i = 0; i < size / 8; i++) {
			double angle = 4 * M_PI * (double)(leg * i) / (double)size;

			fft->twiddles[leg - 1].re[i] = (float)cos(angle);
			fft->twiddles[leg - 1].im[i] = (float)-sin(angle);
		}
}

static SV_INLINE void put_turned(struct sv_spectrum *out, size_t index, float re, float im,
                                 const struct sv_fft_twiddles *twiddles, size_t angle)
{
	out->re[index] = re * twiddles->re[angle] - im * twiddles->im[angle];
	out->im[index] = re * twiddles->im[angle] + im * twiddles->re[angle];
}

/* The butterfly for one of a `run` of values that share the angle `start`. */
static SV_INLINE void butterfly(const struct sv_fft *restrict fft,
                                const struct sv_spectrum *restrict in,
                                struct sv_spectrum *restrict out, size_t quarter, size_t run,
                                size_t start, size_t offset)
{
	size_t a = start + offset, b = a + quarter, c = b + quarter, d = c + quarter;
	size_t to = 4 * start + offset;
	float sum_re = in->re[a] + in->re[c], sum_im = in->im[a] + in->im[c];
	float less_re = in->re[a] - in->re[c], less_im = in->im[a] - in->im[c];
	float odd_re = in->re[b] + in->re[d], odd_im = in->im[b] + in->im[d];
	float cross_re = in->im[b] - in->im[d], cross_im = in->re[d] - in->re[b];

	out->re[to] = sum_re + odd_re;
	out->im[to] = sum_im + odd_im;
	put_turned(out, to + run, less_re + cross_re, less_im + cross_im, &fft->twiddles[0], start);
	put_turned(out, to + 2 * run, sum_re - odd_re, sum_im - odd_im, &fft->twiddles[1], start);
	put_turned(out, to + 3 * run, less_re - cross_re, less_im - cross_im, &fft->twiddles[2],
	           start);
}

static SV_INLINE void pass(const struct sv_fft *restrict fft, const struct sv_spectrum *restrict in,
                           struct sv_spectrum *restrict out, size_t quarter, size_t run)
{
	for (size_t start = 0; start < quarter; start += run) {
		SV_SIMD
		for (size_t offset = 0; offset < run; offset++)
			butterfly(fft, in, out, quarter, run, start, offset);
	}
}

static SV_INLINE void last_pass_of_two(struct sv_spectrum *values, size_t half)
{
	SV_SIMD
	for (size_t i = 0; i < half; i++) {
		float re = values->re[i + half], im = values->im[i + half];

		values->re[i + half] = values->re[i] - re;
		values->im[i + half] = values->im[i] - im;
		values->re[i] += re;
		values->im[i] += im;
	}
}

/* Transforms work[0], and returns whichever of the two holds the result. */
SV_WIDE static struct sv_spectrum *transform(const struct sv_fft *fft, struct sv_spectrum work[2])
{
	size_t count = fft->size / 2, quarter = count / 4, side = 0, run = 16;

	SV_SIMD
	for (size_t start = 0; start < quarter; start++)
		butterfly(fft, &work[0], &work[1], quarter, 1, start, 0);
	pass(fft, &work[1], &work[0], quarter, 4);
	for (; run <= quarter; run *= 4, side ^= 1)
		pass(fft, &work[side], &work[side ^ 1], quarter, run);
	if (run < count)
		last_pass_of_two(&work[side], run);
	return &work[side];
}

SV_WIDE static void forward(const struct sv_fft *fft, const float *samples,
                            struct sv_spectrum *spectrum)
{
	_Alignas(64) struct sv_spectrum work[2];
	size_t half = fft->size / 2;

	SV_SIMD
	for (size_t i = 0; i < half; i++) {
		work[0].re[i] = samples[2 * i];
		work[0].im[i] = samples[2 * i + 1];
	}

	struct sv_spectrum *packed = transform(fft, work);

	packed->re[half] = packed->re[0];
	packed->im[half] = packed->im[0];
	SV_SIMD
	for (size_t low = 0; low <= half / 2; low++) {
		size_t high = half - low;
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
SV_WIDE static void inverse(const struct sv_fft *fft, const struct sv_spectrum *spectrum,
                            float *samples)
{
	_Alignas(64) struct sv_spectrum work[2];
	size_t half = fft->size / 2;
	float scale = 1 / (float)fft->size;

	SV_SIMD
	for (size_t low = 0; low <= half / 2; low++) {
		size_t high = half - low;
		float even_re = spectrum->re[low] + spectrum->re[high];
		float even_im = spectrum->im[low] - spectrum->im[high];
		float turned_re = spectrum->re[low] - spectrum->re[high];
		float turned_im = spectrum->im[low] + spectrum->im[high];
		float odd_re = turned_re * fft->cosine[low] + turned_im * fft->sine[low];
		float odd_im = turned_im * fft->cosine[low] - turned_re * fft->sine[low];

		work[0].re[low] = even_im + odd_re;
		work[0].im[low] = even_re - odd_im;
		work[0].re[high] = odd_re - even_im;
		work[0].im[high] = even_re + odd_im;
	}

	const struct sv_spectrum *packed = transform(fft, work);

	SV_SIMD
	for (size_t i = 0; i < half; i++) {
		samples[2 * i] = packed->im[i] * scale;
		samples[2 * i + 1] = packed->re[i] * scale;
	}
}

void sv_fft_forward(const struct sv_fft *fft, const float *samples, struct sv_spectrum *spectrum)
{
	forward(fft, samples, spectrum);
}

void sv_fft_inverse(const struct sv_fft *fft, const struct sv_spectrum *spectrum, float *samples)
{
	inverse(fft, spectrum, samples);
}
