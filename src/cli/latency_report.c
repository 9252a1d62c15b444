#include "cli/latency_report.h"

#include <math.h>
#include <stdio.h>

#include "cli/json.h"

enum {
	BINS_MAX = 10,
	BAR_CELLS = 40,
	AUDIBLE_MS = 2,
};

struct histogram {
	double from_ms, bin_ms;
	size_t counts[BINS_MAX], bins, tallest;
};

static struct histogram histogram_of(const struct sv_latency_result *result)
{
	struct histogram histogram = { .bin_ms = 0.25 };

	do {
		histogram.bin_ms *= 2;
		histogram.from_ms =
			floor(result->delays_ms[0] / histogram.bin_ms) * histogram.bin_ms;
		histogram.bins = 1 + (size_t)((result->mouth_to_ear.max - histogram.from_ms) /
		                              histogram.bin_ms);
	} while (histogram.bins > BINS_MAX);
	for (size_t i = 0; i < result->bursts_found; i++) {
		size_t bin =
			(size_t)((result->delays_ms[i] - histogram.from_ms) / histogram.bin_ms);

		if (++histogram.counts[bin] > histogram.tallest)
			histogram.tallest++;
	}
	return histogram;
}

/* Converters, the air, and the difference between a sum of medians and a median of sums. */
static double unaccounted_ms(const struct sv_latency_result *result)
{
	double rest = result->mouth_to_ear.median;

	for (size_t i = 0; i < SV_LATENCY_STAGES; i++)
		rest -= result->parts.stages[i].median;
	return rest;
}

#define BUSY "close busy programs, and let svoice have real-time priority"
#define DEVICE "name the card itself (hw:...), not a sound server; " BUSY

/* What a stage of music takes at best, and what to try if it takes longer. */
static const struct {
	double least_ms;
	const char *advice;
} music_stages[SV_LATENCY_STAGES] = {
	[SV_LATENCY_CAPTURE] = { 0, DEVICE },
	[SV_LATENCY_FRAMING] = { 5.2, "leave out --frames-per-packet" },
	[SV_LATENCY_ENCODE] = { 0, BUSY },
	[SV_LATENCY_SEAL] = { 0, "choose a quicker --cipher; svoice bench times them" },
	[SV_LATENCY_PACING] = { 0.25, BUSY },
	[SV_LATENCY_NETWORK] = { 0, "use a cable rather than Wi-Fi, and a direct path" },
	[SV_LATENCY_OPEN] = { 0, "choose a quicker --cipher; svoice bench times them" },
	[SV_LATENCY_BUFFER] = { 3, "use a cable rather than Wi-Fi; " BUSY },
	[SV_LATENCY_DECODE] = { 0, BUSY },
	[SV_LATENCY_PLAYBACK] = { 0, DEVICE },
};

struct improvement {
	const char *stage, *advice;
	double gain_ms;
};

static bool is_music(const struct sv_latency_result *result)
{
	return result->peer.channels > 1;
}

static struct improvement best_improvement(const struct sv_latency_result *result)
{
	struct improvement best = {
		"unaccounted",
		"avoid Bluetooth, and put the microphone near the speaker",
		unaccounted_ms(result),
	};

	for (size_t i = 0; i < SV_LATENCY_STAGES; i++) {
		double gain_ms = result->parts.stages[i].median - music_stages[i].least_ms;

		if (!(gain_ms <= best.gain_ms) && isfinite(gain_ms))
			best = (struct improvement){ sv_latency_stage_names[i],
				                     music_stages[i].advice, gain_ms };
	}
	return best;
}

static void print_improvement(const struct sv_latency_result *result)
{
	struct improvement best = best_improvement(result);

	printf("\nThe stage to improve is %s, by up to %.1f ms", best.stage, best.gain_ms);
	if (best.gain_ms < AUDIBLE_MS)
		puts(", which nobody would hear.");
	else
		printf(".\nTry: %s.\n", best.advice);
}

static void print_histogram(const struct sv_latency_result *result)
{
	struct histogram histogram = histogram_of(result);

	for (size_t bin = 0; bin < histogram.bins; bin++) {
		double from = histogram.from_ms + (double)bin * histogram.bin_ms;

		printf("%7.1f to %6.1f ms %4zu ", from, from + histogram.bin_ms,
		       histogram.counts[bin]);
		for (size_t cell = 0; cell * histogram.tallest < histogram.counts[bin] * BAR_CELLS;
		     cell++)
			putchar('#');
		putchar('\n');
	}
}

void sv_latency_print_text(const struct sv_latency_result *result)
{
	const struct sv_spread *total = &result->mouth_to_ear, *work = &result->parts.processing;
	const struct svoice_peer *peer = &result->peer;

	printf("Mouth to ear: %.1f ms median, %.1f p99, %.1f max%s\n", total->median, total->p99,
	       total->max, peer->is_mirror ? " (half the way there and back)" : "");
	printf("Found %zu of %zu probe bursts; %s at %.3g kbit/s, %s.\n\n", result->bursts_found,
	       result->bursts_sent, peer->codec, peer->codec_kbit_per_s, peer->cipher);
	print_histogram(result);
	printf("\n  %-12s %10s %10s\n", "stage", "median ms", "p99 ms");
	for (size_t i = 0; i < SV_LATENCY_STAGES; i++) {
		const struct sv_spread *stage = &result->parts.stages[i];

		printf("  %-12s %10.3f", sv_latency_stage_names[i], stage->median);
		if (isfinite(stage->p99))
			printf(" %10.3f", stage->p99);
		putchar('\n');
	}
	printf("  %-12s %10.3f\n\n", "unaccounted", unaccounted_ms(result));
	printf("Processing (encode, seal, open, decode): %.2f ms, %.1f%% of a frame's %g ms;\n"
	       "at p99 %.2f ms, %.1f%%.\n",
	       work->median, 100 * work->median / peer->frame_ms, peer->frame_ms, work->p99,
	       100 * work->p99 / peer->frame_ms);
	if (is_music(result))
		print_improvement(result);
}

static void add_stages(struct sv_json *json, const struct sv_latency_result *result)
{
	sv_json_open(json, "stages", '{');
	for (size_t i = 0; i < SV_LATENCY_STAGES; i++) {
		sv_json_open(json, sv_latency_stage_names[i], '{');
		sv_json_number(json, "median_ms", result->parts.stages[i].median);
		sv_json_number(json, "p99_ms", result->parts.stages[i].p99);
		sv_json_close(json, '}');
	}
	sv_json_close(json, '}');
	sv_json_number(json, "unaccounted_ms", unaccounted_ms(result));
	sv_json_number(json, "processing_ms", result->parts.processing.median);
	sv_json_number(json, "processing_p99_ms", result->parts.processing.p99);
	sv_json_number(json, "budget_ms", result->peer.frame_ms);
	if (is_music(result))
		sv_json_string(json, "stage_to_improve", best_improvement(result).stage);
}

void sv_latency_print_json(const struct sv_latency_result *result)
{
	const struct svoice_peer *peer = &result->peer;
	struct histogram histogram = histogram_of(result);
	struct sv_json json = sv_json_begin();

	sv_json_number(&json, "mouth_to_ear_ms", result->mouth_to_ear.median);
	sv_json_number(&json, "p99_ms", result->mouth_to_ear.p99);
	sv_json_number(&json, "max_ms", result->mouth_to_ear.max);
	sv_json_integer(&json, "bursts_sent", (int64_t)result->bursts_sent);
	sv_json_integer(&json, "bursts_found", (int64_t)result->bursts_found);
	sv_json_bool(&json, "mirror", peer->is_mirror);
	sv_json_string(&json, "cipher", peer->cipher);
	sv_json_string(&json, "codec", peer->codec);
	sv_json_number(&json, "codec_kbit_per_s", peer->codec_kbit_per_s);
	sv_json_integer(&json, "frames_per_packet", peer->frames_per_packet);
	sv_json_integer(&json, "packet_bytes", peer->packet_bytes);
	sv_json_open(&json, "histogram", '[');
	for (size_t bin = 0; bin < histogram.bins; bin++) {
		sv_json_open(&json, NULL, '{');
		sv_json_number(&json, "from_ms",
		               histogram.from_ms + (double)bin * histogram.bin_ms);
		sv_json_number(&json, "to_ms",
		               histogram.from_ms + (double)(bin + 1) * histogram.bin_ms);
		sv_json_integer(&json, "count", (int64_t)histogram.counts[bin]);
		sv_json_close(&json, '}');
	}
	sv_json_close(&json, ']');
	add_stages(&json, result);
	sv_json_end(&json);
}
