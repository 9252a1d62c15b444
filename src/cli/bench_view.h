/* The two ways in which `svoice bench` writes its results to standard output. */
#pragma once

#include "bench/frames.h"
#include "bench/survey.h"
#include "bench/verify.h"
#include "bench/whole_call.h"

/* Results come in this order. `first` marks the first of its kind, or for frames, of its codec. */
struct sv_bench_view {
	void (*findings)(const struct sv_finding *findings, size_t count); /* of one operation */
	void (*survey)(const struct sv_machine *machine, const struct sv_survey *survey,
	               bool first);
	void (*frames)(const struct sv_machine *machine, const struct sv_frame_timing *timing,
	               bool first);
	void (*hot_function)(const struct sv_machine *machine, const struct sv_hot_function *hot,
	                     bool first);
	void (*call)(const struct sv_machine *machine, const struct sv_call_timing *timing);
};

extern const struct sv_bench_view sv_bench_tables, sv_bench_json;

/* Operations other than the kernels' have these names, on the command line and in JSON. */
#define SV_BENCH_FRAME_NAME "frame-%s-%s" /* codec, suite */
#define SV_BENCH_HOT_NAME "hot-%s"
#define SV_BENCH_CALL_NAME "call"
#define SV_BENCH_NAME_MAX 64
