/* Where one file's result goes: a file that appears only when it is complete, or a stream. */
#pragma once

#include "base/atomic_file.h"
#include "cli/files/protected_paths.h"
#include "file/job.h"

struct sv_output_rules {
	const struct sv_protected_paths *guard;
	bool force, is_plaintext;
	bool json;     /* standard output is taken */
	bool is_named; /* the user gave this very path, so it may be a device or a FIFO */
	const char *contents, *terminal_remedy; /* for the refusal to write to a terminal */
	const char *exists_remedy;
};

/* Zero it to begin, and close it whatever happens. */
struct sv_output {
	enum {
		SV_OUTPUT_NONE,
		SV_OUTPUT_FILE,
		SV_OUTPUT_STANDARD,
		SV_OUTPUT_SPECIAL
	} kind;
	const struct sv_protected_paths *guard;
	struct sv_file_end end;
	struct sv_atomic_file file;
	uint64_t flushed_at;
};

/* Keeps `path` and the guard; "-" is standard output. Nothing is created or changed yet. */
SV_MUST_USE bool sv_output_open(struct sv_output *output, const char *path,
                                const struct sv_output_rules *rules, struct sv_error *err);

/* Call it as the work goes on, so that the disk keeps up and the final sync is short. */
void sv_output_keep_up(struct sv_output *output, uint64_t bytes_done);

/* Asks the guard again, since a key may have been made or an input moved meanwhile. */
SV_MUST_USE bool sv_output_commit(struct sv_output *output, struct sv_error *err);
void sv_output_close(struct sv_output *output);

/* After a failure: if it was that the reader of standard output has gone, as `head` does, ends by
 * SIGPIPE like any filter. The threads that write take no signals themselves. */
void sv_output_die_if_unread(const struct sv_output *output);
