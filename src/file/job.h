/* One file on its way into or out of encryption. */
#pragma once

#include "file/format.h"

struct sv_file_end {
	int fd;
	const char *name; /* for messages */
};

/* A stretch of the output that salvage filled with silence. */
struct sv_file_gap {
	uint64_t offset, len;  /* in bytes */
	double start, seconds; /* NaN unless it is sound of a known format */
};

/* Any function may be NULL. They are called one at a time, but from any thread. */
struct sv_file_observer {
	void (*progress)(void *context, uint64_t input_bytes);
	void (*warning)(void *context, const char *text);
	void (*gap)(void *context, const struct sv_file_gap *gap);
	void *context;
};

struct sv_file_summary {
	uint64_t plain_bytes; /* of a voice message: of the WAV file that it decrypts to */
	uint64_t sealed_bytes;
	double seconds;  /* NaN unless it is sound of a known format */
	char format[64]; /* in words; empty if not known */
	bool signature_holds;
	bool output_differs;            /* in what was compared */
	uint8_t digest[SV_FILE_DIGEST]; /* of the stored file, if it is signed or that was wanted */
};

struct sv_file_job {
	struct sv_file_end in, out; /* decryption with an `out.fd` of -1 only verifies */
	bool compares;              /* or, for an exact file, reads `out` instead of writing it */
	bool wants_digest;
	unsigned channel; /* the only one to put in a voice message, from 1; or 0 */
	struct sv_file_observer observer;
	struct sv_file_summary summary; /* complete after a success */
};

static inline void sv_file_job_progress(const struct sv_file_job *job, uint64_t input_bytes)
{
	if (job->observer.progress)
		job->observer.progress(job->observer.context, input_bytes);
}

static inline void sv_file_job_warn(const struct sv_file_job *job, const char *text)
{
	if (job->observer.warning)
		job->observer.warning(job->observer.context, text);
}
