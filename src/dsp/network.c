/* tools/networks/network.py is the same network, layer for layer. Each channel is a row of bands,
 * so that vectors run along the bands. */
#include "dsp/network.h"

#include "dsp/vector.h"

enum {
	CHANNELS = SV_NETWORK_CHANNELS,
	SUMMARY = SV_NETWORK_SUMMARY,
	EXCHANGED = 3,  /* channels of each band that go to the summary, and come back */
	NEIGHBOURS = 3, /* a band, and one on each side */
	GATES = 4,
	ROW = SV_BANDS,
	PLANE = CHANNELS * ROW,
};

#define WEIGHT_UNIT (1.0F / 64)

/* Lambert's continued fraction, within 1e-4. Past 5 it would no longer stay near 1. */
static SV_INLINE float hyperbolic_tangent(float x)
{
	x = (__builtin_fabsf(x + 4.97F) - __builtin_fabsf(x - 4.97F)) / 2;

	float square = x * x;

	return x * (135135 + square * (17325 + square * (378 + square))) /
	       (135135 + square * (62370 + square * (3150 + square * 28)));
}

static SV_INLINE float logistic(float x)
{
	return 0.5F + 0.5F * hyperbolic_tangent(x / 2);
}

/* A linear layer over a vector. Each output has a bias and then a weight for each input. Returns
 * the weights of the next layer, as all layers do. */
SV_WIDE static const int8_t *mix(const int8_t *weights, const float *in, size_t inputs, float *out,
                                 size_t outputs)
{
	for (size_t output = 0; output < outputs; output++, weights += inputs) {
		float bias = *weights++, sum = 0;

		SV_SIMD_SUM(sum)
		for (size_t i = 0; i < inputs; i++)
			sum += (float)weights[i] * in[i];
		out[output] = (bias + sum) * WEIGHT_UNIT;
	}
	return weights;
}

/* The same, for each band. */
SV_WIDE static const int8_t *mix_rows(const int8_t *weights, const float *in, size_t inputs,
                                      float *out, size_t outputs)
{
	for (size_t output = 0; output < outputs; output++) {
		float sum[ROW], bias = *weights++;

		SV_UNROLLED
		for (size_t band = 0; band < ROW; band++)
			sum[band] = bias;
		for (size_t i = 0; i < inputs; i++) {
			float weight = *weights++;

			SV_UNROLLED
			for (size_t band = 0; band < ROW; band++)
				sum[band] += weight * in[i * ROW + band];
		}
		SV_UNROLLED
		for (size_t band = 0; band < ROW; band++)
			out[output * ROW + band] = sum[band] * WEIGHT_UNIT;
	}
	return weights;
}

/* The same, for each band with its neighbours. */
static const int8_t *convolve(const int8_t *weights, const float *in, size_t inputs, float *out,
                              size_t outputs)
{
	float around[NEIGHBOURS * PLANE];
	float *below = around, *same = below + inputs * ROW, *above = same + inputs * ROW;

	memcpy(below + 1, in, (inputs * ROW - 1) * sizeof *in);
	memcpy(same, in, inputs * ROW * sizeof *in);
	memcpy(above, in + 1, (inputs * ROW - 1) * sizeof *in);
	for (size_t i = 0; i < inputs; i++)
		below[i * ROW] = above[i * ROW + ROW - 1] = 0;
	return mix_rows(weights, around, NEIGHBOURS * inputs, out, outputs);
}

static void rectify(float *values, size_t count)
{
	SV_SIMD
	for (size_t i = 0; i < count; i++)
		values[i] = SV_MAX(values[i], 0);
}

/* An LSTM's step, from its input, forget, cell and output gates. */
SV_WIDE static void remember(const float *gates, float *cell, float *output, size_t count)
{
	SV_SIMD
	for (size_t i = 0; i < count; i++) {
		cell[i] = logistic(gates[count + i]) * cell[i] +
		          logistic(gates[i]) * hyperbolic_tangent(gates[2 * count + i]);
		output[i] = logistic(gates[3 * count + i]) * hyperbolic_tangent(cell[i]);
	}
}

static const int8_t *encode(const int8_t *weights, const struct sv_features *features,
                            float encoded[static PLANE])
{
	float first[PLANE];

	weights =
		convolve(weights, (const float *)features->rows, features->count, first, CHANNELS);
	SV_SIMD
	for (size_t i = 0; i < PLANE; i++)
		first[i] += (float)weights[i] * WEIGHT_UNIT; /* tells the bands apart */
	rectify(first, PLANE);
	weights = convolve(weights + PLANE, first, CHANNELS, encoded, CHANNELS);
	rectify(encoded, PLANE);
	return weights;
}

static const int8_t *summarise(struct sv_network *network, const int8_t *weights,
                               const float encoded[static PLANE],
                               float context[static EXCHANGED * ROW])
{
	float squeezed[EXCHANGED * ROW], in[2 * SUMMARY], gates[GATES * SUMMARY];

	weights = mix_rows(weights, encoded, CHANNELS, squeezed, EXCHANGED);
	weights = mix(weights, squeezed, SV_COUNT(squeezed), in, SUMMARY);
	rectify(in, SUMMARY);
	memcpy(in + SUMMARY, network->summary_output, sizeof network->summary_output);
	weights = mix(weights, in, SV_COUNT(in), gates, SV_COUNT(gates));
	remember(gates, network->summary_cell, network->summary_output, SUMMARY);
	return mix(weights, network->summary_output, SUMMARY, context, SV_COUNT(squeezed));
}

float sv_network_run(struct sv_network *network, const int8_t *weights,
                     const struct sv_features *features, float gain[static SV_BANDS])
{
	float in[(2 * CHANNELS + EXCHANGED) * ROW], gates[GATES * PLANE], speech;
	float *context = in + PLANE, *last_output = context + EXCHANGED * ROW;

	weights = encode(weights, features, in);
	weights = summarise(network, weights, in, context);
	memcpy(last_output, network->band_output, sizeof network->band_output);
	weights = mix_rows(weights, in, SV_COUNT(in) / ROW, gates, SV_COUNT(gates) / ROW);
	remember(gates, network->band_cell, network->band_output, PLANE);
	weights = convolve(weights, network->band_output, CHANNELS, gain, 1);
	for (size_t band = 0; band < SV_BANDS; band++)
		gain[band] = logistic(4 * gain[band]);
	mix(weights, network->summary_output, SUMMARY, &speech, 1);
	return logistic(2 * speech);
}
