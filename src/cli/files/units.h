/* Sizes and durations as people write them. Use the result as sv_size_text(n).text. */
#pragma once

#include "base/base.h"

struct sv_short_text {
	char text[32];
};

/* "980 bytes", "12.3 MB" */
struct sv_short_text sv_size_text(uint64_t bytes);

/* "4.2 s", "12:03", "1:02:03" */
struct sv_short_text sv_duration_text(double seconds);

/* A place in a recording: "0:04.20", "1:02:03.45" */
struct sv_short_text sv_instant_text(double seconds);

/* The same in whole seconds: "0:04", "1:02:03" */
struct sv_short_text sv_clock_text(double seconds);

/* Reads a place written as seconds, M:SS or H:MM:SS, with any decimals. */
SV_MUST_USE bool sv_parse_instant(const char *text, double *seconds);

/* Of seconds since 1970: in local time, "2026-03-01 14:05"; and "2026-03-01T13:05:59Z". */
struct sv_short_text sv_date_text(int64_t date);
struct sv_short_text sv_utc_date_text(int64_t date);
