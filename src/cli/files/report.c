#include "cli/files/report.h"

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "cli/files/units.h"
#include "cli/json.h"
#include "cli/print.h"

struct description {
	char text[256];
};

/* "12:03, 44.1 kHz stereo 16-bit WAV, 127.6 MB, aes-256-gcm" */
static struct description describe(const struct sv_task *task)
{
	const struct sv_file_summary *summary = &task->job.summary;
	const struct sv_file_kind *kind = &task->header.kind;
	bool has_duration = !isnan(summary->seconds);
	struct description description;

	snprintf(description.text, sizeof description.text, "%s%s%s%s%s, %s",
	         has_duration ? sv_duration_text(summary->seconds).text : "",
	         has_duration ? ", " : "", summary->format, *summary->format ? ", " : "",
	         sv_size_text(kind->is_voice ? summary->sealed_bytes : summary->plain_bytes).text,
	         kind->suite->name);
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

void sv_task_say(const struct sv_task *task)
{
	const char *output = task->output_path ? task->output.end.name : NULL;

	sv_say("%s%s%s: %s", task->job.in.name, output ? " -> " : "", output ? output : "",
	       describe(task).text);
	if (task->is_salvaged)
		say_salvage(task);
}

void sv_task_print_verdict(const struct sv_task *task, const struct sv_error *failure)
{
	sv_write_escaped(stdout, task->job.in.name);
	if (failure)
		puts(": FAILED");
	else
		printf(": OK (%s)\n", describe(task).text);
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

void sv_task_print_json(const struct sv_task *task, const struct sv_error *failure)
{
	struct sv_json json = sv_json_begin();

	sv_json_string(&json, "input", task->input);
	sv_json_bool(&json, "ok", !failure && sv_task_status(task) == SV_EXIT_OK);
	if (failure) {
		sv_json_integer(&json, "status", failure->status);
		sv_json_string(&json, "error", failure->cause);
		sv_json_string(&json, "hint", failure->remedy);
	} else {
		add_result(&json, task);
	}
	sv_json_end(&json);
}
