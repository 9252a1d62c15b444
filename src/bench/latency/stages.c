#include "bench/latency/stages.h"

#include <math.h>
#include <stdlib.h>

#include "frame/codec.h"

enum {
	PROCESSING = SV_LATENCY_STAGES
};

const char *const sv_latency_stage_names[SV_LATENCY_STAGES] = {
	"capture", "framing", "encode", "seal",   "pacing",
	"network", "open",    "buffer", "decode", "playback",
};

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

struct sv_spread sv_spread_of(double *readings_ms, size_t count)
{
	if (!count)
		return (struct sv_spread){ NAN, NAN, NAN };
	qsort(readings_ms, count, sizeof *readings_ms, compare);
	return (struct sv_spread){ (readings_ms[(count - 1) / 2] + readings_ms[count / 2]) / 2,
		                   readings_ms[(99 * count + 99) / 100 - 1],
		                   readings_ms[count - 1] };
}

bool sv_stage_log_init(struct sv_stage_log *log, size_t packets)
{
	*log = (struct sv_stage_log){ calloc(packets, sizeof *log->sent),
		                      calloc(packets, sizeof *log->played), packets };
	return log->sent && log->played;
}

void sv_stage_log_free(struct sv_stage_log *log)
{
	free(log->sent);
	free(log->played);
}

static void on_sent(void *context, const struct sv_sent_times *times)
{
	struct sv_stage_log *log = context;

	if (times->counter < log->capacity)
		log->sent[times->counter] = *times;
}

static void on_played(void *context, const struct sv_played_times *times)
{
	struct sv_stage_log *log = context;

	if (times->counter < log->capacity)
		log->played[times->counter] = *times;
}

struct sv_timing_hooks sv_stage_log_hooks(struct sv_stage_log *log)
{
	return (struct sv_timing_hooks){ log, on_sent, on_played };
}

static sv_time time_in(int stage, const struct sv_sent_times *sent,
                       const struct sv_played_times *played, sv_time framing)
{
	sv_time spent[SV_LATENCY_STAGES + 1] = {
		[SV_LATENCY_CAPTURE] = sent->read_at - sent->captured_at,
		[SV_LATENCY_FRAMING] = framing,
		[SV_LATENCY_ENCODE] = sent->encoded_at - sent->read_at,
		[SV_LATENCY_SEAL] = sent->sealed_at - sent->encoded_at,
		[SV_LATENCY_PACING] = sent->sent_at - sent->sealed_at,
		[SV_LATENCY_NETWORK] = played->received_at - sent->sent_at,
		[SV_LATENCY_OPEN] = played->opened_at - played->received_at,
		[SV_LATENCY_BUFFER] = played->taken_at - played->opened_at,
		[SV_LATENCY_DECODE] = played->decoded_at - played->taken_at,
		[SV_LATENCY_PLAYBACK] = played->heard_at - played->decoded_at,
	};

	spent[PROCESSING] = spent[SV_LATENCY_ENCODE] + spent[SV_LATENCY_SEAL] +
	                    spent[SV_LATENCY_OPEN] + spent[SV_LATENCY_DECODE];
	return spent[stage];
}

bool sv_stage_log_report(const struct sv_stage_log *log, const struct sv_voice_format *format,
                         size_t first, size_t end, struct sv_stage_report *report)
{
	sv_time framing =
		sv_voice_tick(format) + sv_samples_to_time((int64_t)sv_codec_delay(format));
	double *readings = calloc(log->capacity, sizeof *readings);

	if (!readings)
		return false;
	for (int stage = 0; stage <= PROCESSING; stage++) {
		size_t count = 0;

		for (size_t i = first; i < SV_MIN(end, log->capacity); i++)
			if (log->sent[i].sent_at && log->played[i].heard_at)
				readings[count++] = sv_milliseconds(
					time_in(stage, &log->sent[i], &log->played[i], framing));
		*(stage == PROCESSING ? &report->processing : &report->stages[stage]) =
			sv_spread_of(readings, count);
	}
	free(readings);
	return true;
}
