/* What the start of a plaintext shows of the sound in it: for the closing line, and for salvage.
 * A zeroed sniff is of a file that is not known to be sound. */
#pragma once

#include "audio/file/wav.h"
#include "file/job.h"

struct sv_sniff {
	bool is_wav;
	struct sv_wav wav; /* only its header's facts; it cannot be read from */
	const char *other_format;
};

void sv_sniff_take(struct sv_sniff *sniff, const uint8_t *start, size_t len);

/* The byte that is silence when it is repeated. */
uint8_t sv_sniff_silence(const struct sv_sniff *sniff);

/* How far into the sound the file's byte at `offset` lies, or NaN. */
double sv_sniff_seconds_at(const struct sv_sniff *sniff, uint64_t offset);

/* Fills in the duration and the format, given `summary->plain_bytes`. */
void sv_sniff_summarise(const struct sv_sniff *sniff, struct sv_file_summary *summary);
