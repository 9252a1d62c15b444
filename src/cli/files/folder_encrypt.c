#include "cli/files/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/stat.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/files/folder_run.h"
#include "cli/files/journal.h"
#include "cli/print.h"

/* A path that is in the source, in the journal, or in both. */
struct item {
	const struct sv_member *source;
	const struct sv_journal_record *old;
};

struct encryption {
	struct sv_folder_run run;
	const struct sv_recipients *recipients;
	const struct sv_file_kind *kind;
	bool force;
	struct sv_tree source, target;
	struct sv_journal journal;
	struct sv_manifest listing;

	struct item *items;
	struct sv_journal_record *results; /* for each item; with no path if it has no output */
	size_t count;
	atomic_size_t orphans;
};

static int64_t nanoseconds(struct timespec time)
{
	return (int64_t)((uint64_t)time.tv_sec * (uint64_t)SV_SECOND + (uint64_t)time.tv_nsec);
}

/* Numbers of inodes are used again, and FAT makes them up; the time of birth tells those apart. */
static uint64_t file_id(int fd, const struct stat *status)
{
	struct statx extended = { 0 };

	syscall(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_BTIME, &extended);
	return status->st_ino ^
	       (uint64_t)nanoseconds((struct timespec){ (time_t)extended.stx_btime.tv_sec,
	                                                (long)extended.stx_btime.tv_nsec });
}

static struct sv_journal_record describe_source(const struct sv_task *task, char *path)
{
	const struct stat *status = &task->input_status;

	return (struct sv_journal_record){
		.member = { .type = status->st_mode & S_IXUSR ? SV_MEMBER_PROGRAM : SV_MEMBER_FILE,
		            .path = path,
		            .modified = status->st_mtim },
		.source_size = (uint64_t)status->st_size,
		.source_id = file_id(task->job.in.fd, status),
		.source_changed = nanoseconds(status->st_ctim),
	};
}

/* A copy that kept its time counts as the same; an edit that put the time back does not. */
static bool is_unchanged(const struct sv_journal_record *old, const struct sv_journal_record *now)
{
	return old->source_size == now->source_size &&
	       nanoseconds(old->member.modified) == nanoseconds(now->member.modified) &&
	       (old->source_id != now->source_id || old->source_changed == now->source_changed);
}

static void note_output(struct sv_journal_record *record, const struct stat *status)
{
	record->output_size = (uint64_t)status->st_size;
	record->output_modified = nanoseconds(status->st_mtim);
}

enum output_state {
	OUTPUT_MISSING,
	OUTPUT_AS_RECORDED,
	OUTPUT_DIFFERS
};

/* An output is read again only if it may never have reached the disk, or has been touched. */
static enum output_state check_output(const struct encryption *run,
                                      struct sv_journal_record *record)
{
	struct sv_file_header header = { 0 };
	struct sv_error err;
	struct stat status;
	struct sv_file_job job = { .in = { sv_tree_open_file(&run->target, record->member.path,
		                                             SV_FILE_SUFFIX, &status, &err),
		                           "" } };

	if (job.in.fd < 0)
		return errno == ENOENT ? OUTPUT_MISSING : OUTPUT_DIFFERS;

	bool is_same =
		(record->output_size > 0 && record->output_size == (uint64_t)status.st_size &&
	         record->output_modified == nanoseconds(status.st_mtim)) ||
		(sv_file_header_read(&header, &job.in, false, &err) &&
	         sv_file_hash(&job, &header, &err) &&
	         memcmp(job.summary.digest, record->member.digest, SV_FILE_DIGEST) == 0);
	if (is_same)
		note_output(record, &status);
	sv_file_header_free(&header);
	close(job.in.fd);
	return is_same ? OUTPUT_AS_RECORDED : OUTPUT_DIFFERS;
}

static bool seal(const struct encryption *run, struct sv_task *task, int fd, struct sv_error *err)
{
	const struct sv_recipients *recipients = run->recipients;
	struct sv_file_kind exact = { .suite = run->kind->suite };
	bool is_manifest = task->header.details.purpose == SV_PURPOSE_MANIFEST;

	task->header.author = recipients->author;
	task->job.out.fd = fd;
	task->job.channel = run->run.batch->channel;
	return sv_file_header_make(&task->header, is_manifest ? &exact : run->kind,
	                           recipients->list, recipients->count, err) &&
	       sv_file_encrypt(&task->job, &task->header, err);
}

static bool seal_and_record(const struct encryption *run, struct sv_task *task, int fd,
                            struct sv_journal_record *record, struct sv_error *err)
{
	struct stat status;

	if (!seal(run, task, fd, err))
		return false;
	if (sv_task_input_has_changed(task))
		return sv_fail(err, SV_EXIT_FAILURE, "do this again once it is finished",
		               "%s changed while it was read", task->input);
	record->member.size = task->job.summary.plain_bytes;
	memcpy(record->member.digest, task->job.summary.digest, SV_FILE_DIGEST);
	if (!sv_journal_append(&run->journal, record, err))
		return false;
	if (fstat(fd, &status) == 0)
		note_output(record, &status);
	return true;
}

static bool write_output(const struct encryption *run, struct sv_task *task,
                         struct sv_journal_record *record, bool replace, struct sv_error *err)
{
	struct sv_tree_path place = sv_tree_path(&run->target, record->member.path, SV_FILE_SUFFIX);
	struct sv_atomic_file file;

	task->output_path = strdup(place.text);
	task->job.out.name = task->output_path;
	if (!task->output_path)
		return sv_fail_memory(err);
	if (!sv_tree_create(&run->target, &file, &place, replace, &run->run.batch->guard, err)) {
		if (errno == EEXIST)
			sv_error_advise(err, "it is not known to be of %s; --force replaces it",
			                task->input);
		return false;
	}
	if (seal_and_record(run, task, file.fd, record, err))
		return sv_atomic_file_commit(&file, err);
	sv_atomic_file_discard(&file);
	return false;
}

static bool update_file(struct encryption *run, struct sv_task *task, size_t index,
                        struct sv_error *err)
{
	const struct item *item = &run->items[index];
	struct sv_journal_record *result = &run->results[index];
	enum output_state state = item->old ? check_output(run, result) : OUTPUT_MISSING;

	task->job.in.fd =
		sv_tree_open_file(&run->source, item->source->path, "", &task->input_status, err);
	if (task->job.in.fd < 0)
		return false;

	struct sv_journal_record now = describe_source(task, item->source->path);
	bool is_same_source = item->old && is_unchanged(item->old, &now);
	task->is_skipped = state == OUTPUT_AS_RECORDED && is_same_source;
	if (task->is_skipped)
		return true;
	if (state != OUTPUT_MISSING && !is_same_source && result->source_id != now.source_id &&
	    !run->force)
		return sv_fail(err, SV_EXIT_FAILURE,
		               "rename it to keep both, or replace the earlier one with --force",
		               "%s is not the file that was encrypted under that name before",
		               task->input);
	if (state == OUTPUT_DIFFERS && result->output_size > 0)
		sv_folder_run_warn(&run->run,
		                   "the encrypted copy of %s was altered; making it again",
		                   task->input);
	if (!write_output(run, task, &now, state != OUTPUT_MISSING || run->force, err))
		return false;
	*result = now;
	return true;
}

/* Its source has gone, as when originals are removed once they are safe. */
static void keep_orphan(struct encryption *run, struct sv_journal_record *record)
{
	struct sv_tree_path place = sv_tree_path(&run->target, record->member.path, SV_FILE_SUFFIX);
	enum output_state state = check_output(run, record);
	struct sv_error err;

	if (state == OUTPUT_MISSING) {
		sv_folder_run_warn(&run->run,
		                   "%s and its original are gone, so it leaves the manifest",
		                   place.text);
		record->member.path = NULL;
		return;
	}
	run->orphans++;
	sv_error_set(&err, SV_EXIT_AUTH, "restore it from a backup, or remove it",
	             "%s was altered, and its original is gone", place.text);
	if (state == OUTPUT_DIFFERS)
		sv_folder_run_fail(&run->run, place.text, NULL, &err);
}

static void process(void *context, size_t index)
{
	struct encryption *run = context;
	const struct sv_member *source = run->items[index].source;
	struct sv_folder_task file;
	struct sv_error err;

	if (!source) {
		keep_orphan(run, &run->results[index]);
		return;
	}

	struct sv_tree_path input = sv_tree_path(&run->source, source->path, "");
	sv_folder_task_init(&file, &run->run, input.text, source->size);
	sv_folder_task_end(&file, update_file(run, &file.task, index, &err) ? NULL : &err);
}

/* Both lists are sorted. Returns the size of the sources. */
static uint64_t merge_lists(struct encryption *run)
{
	const struct sv_member *members = run->listing.members;
	const struct sv_journal_record *records = run->journal.records;
	size_t member = 0, record = 0;
	uint64_t bytes = 0;

	while (member < run->listing.count || record < run->journal.count) {
		struct item *item = &run->items[run->count];
		int order = member == run->listing.count ? 1
		            : record == run->journal.count
		                    ? -1
		                    : strcmp(members[member].path, records[record].member.path);

		*item = (struct item){ order <= 0 ? &members[member++] : NULL,
			               order >= 0 ? &records[record++] : NULL };
		if (item->source && item->source->type == SV_MEMBER_FOLDER)
			item->source = NULL;
		if (item->old)
			run->results[run->count] = *item->old;
		bytes += item->source ? item->source->size : 0;
		run->count += item->source || item->old;
	}
	return bytes;
}

static bool compile_manifest(struct encryption *run, struct sv_manifest *manifest,
                             struct sv_error *err)
{
	bool ok = true;

	for (size_t i = 0; ok && i < run->count; i++)
		if (run->results[i].member.path)
			ok = sv_manifest_add(manifest, &run->results[i].member, err);
	for (size_t i = 0; ok && i < run->listing.count; i++) {
		const struct sv_member *folder = &run->listing.members[i];

		if (folder->type == SV_MEMBER_FOLDER)
			ok = sv_tree_make_folder(&run->target, folder->path, err) &&
			     sv_manifest_add(manifest, folder, err);
	}
	sv_manifest_sort(manifest);
	return ok;
}

static void leave_out(void *context, const char *path, mode_t mode)
{
	sv_folder_run_warn(context, "%s is %s, and is left out", path,
	                   S_ISLNK(mode) ? "a link" : "neither a file nor a folder");
}

static void report_unreadable(void *context, const char *path, const struct sv_error *err)
{
	sv_folder_run_fail(context, path, NULL, err);
}

/* Starting again forgets the copies whose originals have gone, and they may be the only ones. */
static bool warn_of_unlisted(struct encryption *run, const struct sv_manifest *manifest,
                             struct sv_error *err)
{
	struct sv_tree_walk walk = { NULL, leave_out, report_unreadable, &run->run };
	struct sv_manifest found = { 0 };
	bool ok = sv_tree_list(&run->target, &found, &walk, err);

	for (size_t i = 0; ok && i < found.count; i++) {
		const char *path = found.members[i].path;

		if (found.members[i].type != SV_MEMBER_FOLDER && sv_stem_len(path) > 0 &&
		    !sv_manifest_find(manifest, path, sv_stem_len(path)))
			sv_warn("%s is not in the manifest; it is left as it was, for whoever "
			        "could "
			        "open it before",
			        sv_tree_path(&run->target, path, "").text);
	}
	sv_manifest_free(&found);
	return ok;
}

static bool write_manifest(struct encryption *run, struct sv_task *task, struct sv_error *err)
{
	struct sv_tree_path place = sv_tree_path(&run->target, SV_MANIFEST_NAME, "");
	struct sv_manifest manifest = { 0 };
	struct sv_atomic_file file;

	task->header.details.purpose = SV_PURPOSE_MANIFEST;
	task->job.in =
		(struct sv_file_end){ memfd_create("manifest", MFD_CLOEXEC), "the manifest" };
	task->job.out.name = task->job.in.name;

	bool ok = compile_manifest(run, &manifest, err) &&
	          (!run->force || warn_of_unlisted(run, &manifest, err)) &&
	          sv_manifest_write(&manifest, task->job.in.fd, task->job.in.name, err);
	sv_manifest_free(&manifest);
	if (!ok || !sv_atomic_file_open(&file, place.text, true, err))
		return false;
	lseek(task->job.in.fd, 0, SEEK_SET);
	if (seal(run, task, file.fd, err))
		return sv_atomic_file_commit(&file, err);
	sv_atomic_file_discard(&file);
	return false;
}

static bool is_name_taken(const struct sv_manifest *listing, const char *folder)
{
	size_t stem = sv_stem_len(folder);
	const struct sv_member *namesake = sv_manifest_find(listing, folder, stem);

	return strcmp(folder, SV_MANIFEST_NAME) == 0 || strcmp(folder, SV_JOURNAL_NAME) == 0 ||
	       (namesake && namesake->type != SV_MEMBER_FOLDER &&
	        strcmp(folder + stem, SV_FILE_SUFFIX) == 0);
}

/* Folders keep their names, so one may want the place of a file that svoice writes. */
static bool check_folder_names(const struct encryption *run, struct sv_error *err)
{
	for (size_t i = 0; i < run->listing.count; i++) {
		const struct sv_member *member = &run->listing.members[i];

		if (member->type == SV_MEMBER_FOLDER && is_name_taken(&run->listing, member->path))
			return sv_fail(
				err, SV_EXIT_FAILURE, "rename that folder",
				"the folder %s has the name of a file that svoice must write",
				sv_tree_path(&run->source, member->path, "").text);
	}
	return true;
}

/* A folder in the place of the file `path`, or a file in the place of one of its folders. */
static const struct sv_member *find_obstacle(const struct sv_manifest *listing, const char *path)
{
	for (size_t len = strcspn(path, "/");; len += 1 + strcspn(path + len + 1, "/")) {
		const struct sv_member *member = sv_manifest_find(listing, path, len);

		if (!member || (member->type == SV_MEMBER_FOLDER) != (path[len] == '/'))
			return member;
		if (!path[len])
			return NULL;
	}
}

/* Copies outlive their originals, but a file and a folder of one name cannot both be restored. */
static bool check_kept_copies(const struct encryption *run, struct sv_error *err)
{
	for (size_t i = 0; i < run->journal.count; i++) {
		struct sv_journal_record record = run->journal.records[i];
		const struct sv_member *obstacle = find_obstacle(&run->listing, record.member.path);

		if (!obstacle || check_output(run, &record) == OUTPUT_MISSING)
			continue;

		bool was_file = obstacle->type == SV_MEMBER_FOLDER;
		struct sv_tree_path copy =
			sv_tree_path(&run->target, obstacle->path, was_file ? SV_FILE_SUFFIX : "");
		sv_error_set(
			err, SV_EXIT_FAILURE, "",
			"%s was a %s when it was encrypted before, and both could not be restored",
			sv_tree_path(&run->source, obstacle->path, "").text,
			was_file ? "file" : "folder");
		sv_error_advise(err, "rename it to keep both, or remove %s", copy.text);
		return false;
	}
	return true;
}

static bool encrypt_all(struct encryption *run, struct sv_task *manifest, struct sv_error *err)
{
	struct sv_tree_walk walk = { &run->target, leave_out, report_unreadable, &run->run };

	if (!sv_tree_list(&run->source, &run->listing, &walk, err) ||
	    !check_folder_names(run, err) || !check_kept_copies(run, err))
		return false;

	size_t most = run->listing.count + run->journal.count + 1;
	run->items = calloc(most, sizeof *run->items);
	run->results = calloc(most, sizeof *run->results);
	if (!run->items || !run->results)
		return sv_fail_memory(err);

	uint64_t bytes = merge_lists(run);
	sv_folder_run_all(&run->run, run->count, bytes);
	if (run->orphans && !run->run.batch->is_quiet)
		sv_say("Keeping the copies of files that are no longer in %s: %zu.",
		       run->source.name, (size_t)run->orphans);
	return run->run.gave_up ||
	       (sv_tree_sync(&run->target, err) &&
	        sv_journal_rewrite(&run->journal, run->results, run->count, err) &&
	        write_manifest(run, manifest, err));
}

static bool open_trees(struct encryption *run, struct sv_batch *batch,
                       struct sv_recipients *recipients, struct sv_error *err)
{
	if (!sv_tree_open(&run->source, batch->inputs[0], false, err) ||
	    !sv_recipients_complete(recipients, batch, err) ||
	    !sv_tree_open(&run->target, batch->output, true, err))
		return false;
	return !sv_tree_is_within(&run->source, &run->target) ||
	       sv_fail(err, SV_EXIT_USAGE, "give -o a folder of its own",
	               "%s would hold the originals as well as their encrypted copies",
	               batch->output);
}

bool sv_folder_encrypt(struct sv_batch *batch, struct sv_recipients *recipients,
                       const struct sv_file_kind *kind, struct sv_error *err)
{
	struct encryption run = { .run = { .batch = batch, .process = process, .context = &run },
		                  .recipients = recipients,
		                  .kind = kind,
		                  .force = sv_args_has(batch->args, "force") };
	struct sv_task manifest = { .job.in.fd = -1 };

	sv_folder_run_init(&run.run);

	bool ok = open_trees(&run, batch, recipients, err) &&
	          sv_journal_open(&run.journal, &run.target, recipients, kind, run.force, err) &&
	          encrypt_all(&run, &manifest, err) &&
	          sv_folder_run_finish(&run.run, &manifest, run.source.name, run.target.name, err);
	sv_task_close(&manifest);
	free(run.items);
	free(run.results);
	sv_manifest_free(&run.listing);
	sv_journal_close(&run.journal);
	sv_tree_close(&run.source);
	sv_tree_close(&run.target);
	return ok;
}
