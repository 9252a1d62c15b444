/* Where a file's plaintext goes, chunk by chunk: out as it is, through a voice decoder, into a
 * comparison or, for a check, nowhere. */
#pragma once

#include "file/sniff.h"
#include "file/voice_reader.h"

struct sv_sink {
	const struct sv_file_kind *kind;
	struct sv_file_job *job;
	uint64_t bytes; /* of plaintext so far */
	struct sv_sniff sniff;
	struct sv_voice_reader voice;
};

/* Close the sink whatever the result. */
SV_MUST_USE bool sv_sink_open(struct sv_sink *sink, const struct sv_file_kind *kind,
                              struct sv_file_job *job, struct sv_error *err);

SV_MUST_USE bool sv_sink_put(struct sv_sink *sink, const uint8_t *plain, size_t len,
                             struct sv_error *err);

/* Puts silence in place of `len` bytes of plaintext, and tells the job's observer where. */
SV_MUST_USE bool sv_sink_put_gap(struct sv_sink *sink, uint64_t len, struct sv_error *err);

/* Fills in the job's summary, but for `sealed_bytes`. */
SV_MUST_USE bool sv_sink_finish(struct sv_sink *sink, struct sv_error *err);
void sv_sink_close(struct sv_sink *sink);
