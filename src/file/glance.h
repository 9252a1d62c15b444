/* What the start of a plaintext shows of the sound in it: for the closing line, and for salvage.
 * A zeroed glance is of a file that is not known to be sound. */
#pragma once

#include "audio/wav.h"
#include "file/job.h"

struct sv_glance {
	bool is_wav;
	struct sv_wav wav; /* only its header's facts; it cannot be read from */
	const char *other_format;
};

void sv_glance_take(struct sv_glance *glance, const uint8_t *start, size_t len);

/* The byte that is silence when it is repeated. */
uint8_t sv_glance_silence(const struct sv_glance *glance);

/* How far into the sound the file's byte at `offset` lies, or NaN. */
double sv_glance_seconds_at(const struct sv_glance *glance, uint64_t offset);

/* Fills in the duration and the format, given `summary->plain_bytes`. */
void sv_glance_summarise(const struct sv_glance *glance, struct sv_file_summary *summary);
