/* One operand of encrypt or decrypt, and what the user is told of it. */
#pragma once

#include "cli/files/bar.h"
#include "cli/files/output.h"
#include "file/file.h"
#include "keys/peers.h"

/* Both are empty unless a signature holds. */
struct sv_signer_name {
	char id[SV_MAX(SV_PEER_NAME_SIZE, SV_SIGNER_TEXT_SIZE)]; /* a saved name or a fingerprint */
	char label[SV_PEER_NAME_SIZE + 16];                      /* completes "signed by" */
};

struct sv_task {
	const char *input; /* as given; "-" is standard input */
	char *output_path; /* NULL while there is none */
	struct sv_output output;
	struct sv_file_header header;
	struct sv_file_job job;
	struct stat input_status; /* when the work began */
	bool input_changed, is_skipped;
	const char *problem; /* in a word, how a file differs from its folder's manifest */
	struct sv_signer_name signer;
	struct sv_bar bar;

	bool is_salvaged;
	struct sv_salvage salvage;
	struct sv_file_gap *gaps;
	size_t gap_count;
};

/* Opens the input. Close the task whatever the result. */
SV_MUST_USE bool sv_task_open(struct sv_task *task, const char *input, struct sv_error *err);

/* Call it once no more questions will be asked: the bar's clock starts. */
void sv_task_begin(struct sv_task *task, bool is_quiet);

/* Decrypts or salvages an unlocked file. */
SV_MUST_USE bool sv_task_decrypt(struct sv_task *task, struct sv_error *err);

bool sv_task_input_has_changed(const struct sv_task *task);

/* After encryption: warns if the input changed on the way, so that the output is no copy of it. */
void sv_task_notice_change(struct sv_task *task);

/* Of a task that ran to its end: success only if all of the input came through. */
enum sv_exit sv_task_status(const struct sv_task *task);

void sv_task_close(struct sv_task *task);
