#include "cli/files/report.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "cli/print.h"

struct description {
	char text[384];
};

/* "12:03, 44.1 kHz stereo 16-bit WAV, 127.6 MB, aes-256-gcm" */
static struct description describe(const struct sv_task *task)
{
	const struct sv_file_summary *summary = &task->job.summary;
	const struct sv_file_kind *kind = &task->header.kind;
	bool has_duration = !isnan(summary->seconds);
	const char *signature = task->signer.label[0]            ? ", signed by "
	                        : task->header.details.is_signed ? ", signature not checked"
	                                                         : "";
	struct description description;

	snprintf(description.text, sizeof description.text, "%s%s%s%s%s, %s%s%s",
	         has_duration ? sv_duration_text(summary->seconds).text : "",
	         has_duration ? ", " : "", summary->format, *summary->format ? ", " : "",
	         sv_size_text(kind->is_voice ? summary->sealed_bytes : summary->plain_bytes).text,
	         kind->suite->name, signature, task->signer.label);
	return description;
}

static void say_salvage(const struct sv_task *task)
{
	const struct sv_salvage *salvage = &task->salvage;
	const char *name = task->job.in.name;

	if (salvage->chunks_lost)
		sv_say("%s: salvaged %" PRIu64 " of %s%" PRIu64 " chunks%s", name,
		       salvage->chunks_found, salvage->end_is_lost ? "at least " : "",
		       salvage->chunks_found + salvage->chunks_lost,
		       salvage->end_is_lost ? "; its end is missing" : "");
	else if (salvage->had_faults)
		sv_say("%s is damaged, but all that it held was recovered", name);
	else
		sv_say("%s is whole: there was nothing to salvage", name);
}

static void say_result(const struct sv_task *task)
{
	const char *output = task->output_path ? task->output.end.name : NULL;

	sv_say("%s%s%s: %s", task->job.in.name, output ? " -> " : "", output ? output : "",
	       describe(task).text);
	if (task->is_salvaged)
		say_salvage(task);
}

static void print_verdict(const struct sv_task *task, const struct sv_error *failure)
{
	sv_write_escaped(stdout, task->job.in.name);
	if (failure && task->problem) {
		printf(": FAILED (%s)\n", task->problem);
	} else if (failure) {
		puts(": FAILED");
	} else {
		fputs(": OK (", stdout);
		sv_write_escaped(stdout, describe(task).text);
		puts(")");
	}
	fflush(stdout);
}

static bool is_post_quantum(const struct sv_file_header *header)
{
	return sv_file_header_count(header, SV_RECIPIENT_HYBRID) +
	               sv_file_header_count(header, SV_RECIPIENT_PASSPHRASE) ==
	       header->entry_count;
}

static void print_info(const struct sv_task *task)
{
	const struct sv_file_summary *summary = &task->job.summary;
	const struct sv_file_header *header = &task->header;
	bool has_duration = !isnan(summary->seconds);

	sv_write_escaped(stdout, task->job.in.name);
	fputs("\n  signer:     ", stdout);
	sv_write_escaped(stdout, task->signer.label[0] ? task->signer.label
	                                               : "nobody: anyone could have made it");
	printf("\n  kind:       %s\n", header->details.purpose == SV_PURPOSE_MANIFEST
	                                       ? "the manifest of a folder"
	                               : *summary->format ? summary->format
	                                                  : "exact bytes");
	printf("  length:     %s%s%s\n",
	       has_duration ? sv_duration_text(summary->seconds).text : "",
	       has_duration ? ", " : "", sv_size_text(summary->plain_bytes).text);
	printf("  date:       %s\n",
	       header->version > 1 ? sv_date_text(header->details.date).text : "not stored");
	printf("  recipients: %zu, %s\n", header->entry_count,
	       is_post_quantum(header) ? "post-quantum" : "not post-quantum");
	printf("  format:     version %u, %s\n", header->version, header->kind.suite->name);
	fflush(stdout);
}

static void add_salvage(struct sv_json *json, const struct sv_task *task)
{
	sv_json_integer(json, "chunks_recovered", (int64_t)task->salvage.chunks_found);
	sv_json_integer(json, "chunks_lost", (int64_t)task->salvage.chunks_lost);
	sv_json_bool(json, "end_lost", task->salvage.end_is_lost);
	sv_json_open(json, "gaps", '[');
	for (size_t i = 0; i < task->gap_count; i++) {
		sv_json_open(json, NULL, '{');
		sv_json_integer(json, "offset", (int64_t)task->gaps[i].offset);
		sv_json_integer(json, "bytes", (int64_t)task->gaps[i].len);
		sv_json_number(json, "start_seconds", task->gaps[i].start);
		sv_json_number(json, "seconds", task->gaps[i].seconds);
		sv_json_close(json, '}');
	}
	sv_json_close(json, ']');
}

static void add_result(struct sv_json *json, const struct sv_task *task)
{
	const struct sv_file_summary *summary = &task->job.summary;
	const struct sv_file_kind *kind = &task->header.kind;

	sv_json_string(json, "output", task->output_path);
	sv_json_integer(json, "bytes", (int64_t)summary->plain_bytes);
	sv_json_integer(json, "encrypted_bytes", (int64_t)summary->sealed_bytes);
	sv_json_number(json, "seconds", summary->seconds);
	sv_json_string(json, "format", *summary->format ? summary->format : NULL);
	sv_json_string(json, "codec", kind->is_voice ? sv_codec_name(kind->voice.codec) : NULL);
	sv_json_string(json, "cipher", kind->suite->name);
	if (task->is_salvaged)
		add_salvage(json, task);
}

void sv_task_add_origin(struct sv_json *json, const struct sv_task *task)
{
	int64_t date = task->header.details.date;

	sv_json_string(json, "signer", task->signer.id[0] ? task->signer.id : NULL);
	sv_json_string(json, "date", date ? sv_utc_date_text(date).text : NULL);
}

static void add_header(struct sv_json *json, const struct sv_task *task)
{
	sv_task_add_origin(json, task);
	sv_json_integer(json, "version", task->header.version);
	sv_json_integer(json, "recipients", (int64_t)task->header.entry_count);
	sv_json_bool(json, "post_quantum", is_post_quantum(&task->header));
}

static void print_json(const struct sv_task *task, const struct sv_batch *batch,
                       const struct sv_error *failure)
{
	struct sv_json json = sv_json_begin();

	sv_json_string(&json, "input", task->input);
	sv_json_bool(&json, "ok", !failure && sv_task_status(task) == SV_EXIT_OK);
	if (failure) {
		sv_json_integer(&json, "status", failure->status);
		sv_json_string(&json, "error", failure->cause);
		sv_json_string(&json, "hint", failure->remedy);
		if (task->problem)
			sv_json_string(&json, "problem", task->problem);
	} else if (task->is_skipped) {
		sv_json_bool(&json, "skipped", true);
	} else {
		add_result(&json, task);
		if (batch->job != SV_BATCH_ENCRYPT)
			add_header(&json, task);
	}
	sv_json_end(&json);
}

void sv_task_report(const struct sv_task *task, const struct sv_batch *batch,
                    const struct sv_error *failure)
{
	if (batch->is_quiet && !failure && sv_task_status(task) == SV_EXIT_OK)
		return;
	if (batch->is_json)
		print_json(task, batch, failure);
	else if (batch->job == SV_BATCH_CHECK && !failure && sv_args_has(batch->args, "info"))
		print_info(task);
	else if (batch->job == SV_BATCH_CHECK)
		print_verdict(task, failure);
	else if (task->is_skipped)
		sv_say("%s: skipped, since its original is an input too", task->input);
	else if (!failure)
		say_result(task);
	if (failure)
		sv_report(failure);
}
