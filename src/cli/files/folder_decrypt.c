#include "cli/files/folders.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/files/folder_run.h"
#include "cli/files/tree.h"
#include "cli/print.h"

#define COARSEST_TIME 2 /* seconds, on FAT */

static const char restore[] = "restore it from another copy of the folder";

struct decryption {
	struct sv_folder_run run;
	struct sv_batch *batch;
	struct sv_keyring *keyring;
	struct sv_signers *signers;
	struct sv_tree source, target;

	/* Without a manifest, this has the names of the encrypted files, and no digests. */
	bool has_manifest;
	struct sv_manifest manifest;
	struct sv_member **by_digest;
};

static bool writes_output(const struct decryption *run)
{
	return run->batch->job == SV_BATCH_DECRYPT;
}

static const char *stored_suffix(const struct decryption *run)
{
	return run->has_manifest ? SV_FILE_SUFFIX : "";
}

static int compare_digests(const void *a, const void *b)
{
	return memcmp((*(struct sv_member *const *)a)->digest,
	              (*(struct sv_member *const *)b)->digest, SV_FILE_DIGEST);
}

static bool fail_replaced(struct sv_task *task, struct sv_error *err)
{
	task->problem = "replaced";
	return sv_fail(err, SV_EXIT_AUTH, restore,
	               "%s was replaced: it is not the file that the manifest lists", task->input);
}

static bool check_digest(const struct decryption *run, const struct sv_member *member,
                         struct sv_task *task, struct sv_error *err)
{
	struct sv_member found, *wanted = &found;

	memcpy(found.digest, task->job.summary.digest, SV_FILE_DIGEST);
	if (!run->has_manifest || memcmp(member->digest, found.digest, SV_FILE_DIGEST) == 0)
		return true;

	struct sv_member **owner = bsearch(&wanted, run->by_digest, run->manifest.count,
	                                   sizeof(struct sv_member *), compare_digests);
	if (!owner)
		return fail_replaced(task, err);
	task->problem = "swapped";
	return sv_fail(err, SV_EXIT_AUTH, "give it its own name back",
	               "%s was swapped: it is the file that belongs at %s", task->input,
	               sv_tree_path(&run->source, (*owner)->path, SV_FILE_SUFFIX).text);
}

static bool verify(struct decryption *run, const struct sv_member *member, struct sv_task *task,
                   struct sv_error *err)
{
	if (!sv_file_decrypt(&task->job, &task->header, err)) {
		task->problem = err->status == SV_EXIT_AUTH ? "damaged" : NULL;
		return false;
	}
	pthread_mutex_lock(&run->run.lock);
	sv_signers_name(run->signers, run->keyring, task);
	pthread_mutex_unlock(&run->run.lock);
	return check_digest(run, member, task, err);
}

static bool is_same_time(struct timespec original, struct timespec copy)
{
	double age = difftime(original.tv_sec, copy.tv_sec);
	bool is_coarse = copy.tv_nsec == 0 && age >= 0 && age < COARSEST_TIME;

	return is_coarse || (age == 0 && copy.tv_nsec == original.tv_nsec);
}

static struct timespec time_of(const struct decryption *run, const struct sv_member *member,
                               const struct sv_task *task)
{
	return run->has_manifest ? member->modified : task->input_status.st_mtim;
}

/* What an earlier run left may have come from another folder, or never have reached the disk, so it
 * is compared. Decoded speech differs between processors: its size and time have to do. */
static bool skip_if_restored(struct decryption *run, const struct sv_member *member,
                             struct sv_task *task, const char *path, struct sv_error *err)
{
	struct sv_file_job *job = &task->job;
	struct stat status;
	int fd = sv_tree_open_file(&run->target, path, "", &status, err);

	if (fd < 0)
		return false;
	job->compares = !task->header.kind.is_voice;
	job->out = (struct sv_file_end){ job->compares ? fd : -1, task->output_path };

	bool is_verified = verify(run, member, task, err);
	close(fd);
	if (!is_verified)
		return false;
	task->is_skipped =
		(uint64_t)status.st_size == job->summary.plain_bytes &&
		(job->compares ? !job->summary.output_differs
	                       : is_same_time(time_of(run, member, task), status.st_mtim));
	return task->is_skipped ||
	       sv_fail(err, SV_EXIT_FAILURE, "replace it with --force, or choose another folder",
	               "%s already exists, and differs", task->output_path);
}

static bool restore_file(struct decryption *run, const struct sv_member *member,
                         struct sv_task *task, struct sv_error *err)
{
	size_t stem = run->has_manifest ? strlen(member->path) : sv_stem_len(member->path);
	char path[PATH_MAX];

	snprintf(path, sizeof path, "%.*s%s", (int)stem, member->path,
	         sv_decrypted_suffix(&task->header.kind, member->path, stem));

	struct sv_tree_path place = sv_tree_path(&run->target, path, "");
	struct sv_atomic_file file;

	task->output_path = strdup(place.text);
	if (!task->output_path)
		return sv_fail_memory(err);
	if (!sv_tree_create(&run->target, &file, &place, sv_args_has(run->batch->args, "force"),
	                    &run->batch->guard, err))
		return errno == EEXIST && skip_if_restored(run, member, task, path, err);
	task->job.out = (struct sv_file_end){ file.fd, task->output_path };
	if (!verify(run, member, task, err)) {
		sv_atomic_file_discard(&file);
		return false;
	}
	if (member->type == SV_MEMBER_PROGRAM)
		fchmod(file.fd, S_IRWXU);
	futimens(file.fd,
	         (struct timespec[]){ { .tv_nsec = UTIME_OMIT }, time_of(run, member, task) });
	return sv_atomic_file_commit(&file, err);
}

/* What opened the manifest opens every file that it lists. */
static bool unlock(struct decryption *run, struct sv_task *task, struct sv_error *err)
{
	if (!sv_file_header_read(&task->header, &task->job.in, false, err)) {
		task->problem = "damaged";
		err->status = run->has_manifest ? SV_EXIT_AUTH : err->status;
		return false;
	}
	if (!run->has_manifest)
		return sv_keyring_unlock(run->keyring, run->batch, task, err);
	return sv_keyring_try(run->keyring, task, err) == SV_UNLOCKED || fail_replaced(task, err);
}

static bool open_member(struct decryption *run, const struct sv_member *member,
                        struct sv_task *task, struct sv_error *err)
{
	task->job.in.fd = sv_tree_open_file(&run->source, member->path, stored_suffix(run),
	                                    &task->input_status, err);
	if (task->job.in.fd < 0 && (errno == ENOENT || errno == ENOTDIR)) {
		task->problem = "missing";
		return sv_fail(err, SV_EXIT_AUTH, restore, "%s is missing", task->input);
	}
	if (task->job.in.fd < 0)
		return (errno == ELOOP || errno == EINVAL) && fail_replaced(task, err);
	return unlock(run, task, err) && (writes_output(run) ? restore_file(run, member, task, err)
	                                                     : verify(run, member, task, err));
}

static void process(void *context, size_t index)
{
	struct decryption *run = context;
	const struct sv_member *member = &run->manifest.members[index];
	struct sv_tree_path input = sv_tree_path(&run->source, member->path, stored_suffix(run));
	struct sv_folder_task file;
	struct sv_error err;

	if (member->type != SV_MEMBER_FOLDER) {
		sv_folder_task_init(&file, &run->run, input.text, member->size);
		sv_folder_task_end(&file, open_member(run, member, &file.task, &err) ? NULL : &err);
	} else if (writes_output(run) && !sv_tree_make_folder(&run->target, member->path, &err)) {
		sv_folder_run_fail(&run->run, sv_tree_path(&run->source, member->path, "").text,
		                   NULL, &err);
	}
}

static bool parse_manifest(struct decryption *run, const struct sv_task *task, struct sv_error *err)
{
	size_t len = (size_t)task->job.summary.plain_bytes;
	uint8_t *bytes = mmap(NULL, SV_MAX(len, 1), PROT_READ, MAP_PRIVATE, task->job.out.fd, 0);

	if (bytes == MAP_FAILED)
		return sv_fail_memory(err);

	bool ok = sv_manifest_parse(&run->manifest, bytes, len, task->input, err);
	munmap(bytes, SV_MAX(len, 1));
	run->by_digest = calloc(run->manifest.count + 1, sizeof(struct sv_member *));
	if (!ok || !run->by_digest)
		return ok && sv_fail_memory(err);
	for (size_t i = 0; i < run->manifest.count; i++)
		run->by_digest[i] = &run->manifest.members[i];
	qsort(run->by_digest, run->manifest.count, sizeof(struct sv_member *), compare_digests);
	return true;
}

static bool read_manifest(struct decryption *run, struct sv_task *task, struct sv_error *err)
{
	if (!sv_file_header_read(&task->header, &task->job.in, false, err) ||
	    !sv_keyring_unlock(run->keyring, run->batch, task, err) ||
	    !sv_signers_check(run->signers, run->keyring, run->batch, task, err))
		return false;
	if (task->header.details.purpose != SV_PURPOSE_MANIFEST || task->header.kind.is_voice ||
	    (uint64_t)task->input_status.st_size / 2 > SV_MANIFEST_BYTES_MAX)
		return sv_fail(err, SV_EXIT_AUTH, restore, "%s is not a manifest", task->input);
	task->job.out = (struct sv_file_end){ memfd_create("manifest", MFD_CLOEXEC), "memory" };

	bool ok = (task->job.out.fd >= 0 || sv_fail_errno(err, "read", task->input)) &&
	          sv_file_decrypt(&task->job, &task->header, err) && parse_manifest(run, task, err);
	if (task->job.out.fd >= 0)
		close(task->job.out.fd);
	sv_signers_name(run->signers, run->keyring, task);
	return ok;
}

/* A folder of recorded calls, or of files encrypted one by one, never had one. */
static bool do_without_manifest(struct decryption *run, const char *name, struct sv_error *err)
{
	if (faccessat(run->source.fd, SV_JOURNAL_NAME, F_OK, AT_SYMLINK_NOFOLLOW) == 0)
		return sv_fail(
			err, SV_EXIT_AUTH,
			"if encrypt was interrupted, run it again; the files also open one by "
			"one",
			"%s is missing", name);
	if (sv_args_has(run->batch->args, "from"))
		return sv_fail(err, SV_EXIT_AUTH,
		               "to check each file's own signature, name the files",
		               "%s is missing, so nobody has signed for the folder", name);
	run->run.is_serial = true; /* any file may ask for a passphrase */
	return true;
}

static bool open_manifest(struct decryption *run, struct sv_task *task, struct sv_error *err)
{
	task->job.in.fd =
		sv_tree_open_file(&run->source, SV_MANIFEST_NAME, "", &task->input_status, err);
	run->has_manifest = task->job.in.fd >= 0;
	if (run->has_manifest)
		return read_manifest(run, task, err);
	return errno == ENOENT && do_without_manifest(run, task->input, err);
}

static void report_added(struct decryption *run, const char *place)
{
	struct sv_error err;

	sv_error_set(&err, SV_EXIT_AUTH, "do not trust it; if it is yours, move it away",
	             "%s was added: the manifest does not list it", place);
	sv_folder_run_fail(&run->run, place, "added", &err);
}

static void note_other(void *context, const char *path, mode_t mode)
{
	struct decryption *run = context;

	(void)mode;
	if (run->has_manifest)
		report_added(run, path);
}

static void report_unreadable(void *context, const char *path, const struct sv_error *err)
{
	sv_folder_run_fail(&((struct decryption *)context)->run, path, NULL, err);
}

static bool is_our_own(const char *path)
{
	const char *slash = strrchr(path, '/');

	return strcmp(path, SV_MANIFEST_NAME) == 0 || strcmp(path, SV_JOURNAL_NAME) == 0 ||
	       fnmatch(".svoice-????????????????.part", slash ? slash + 1 : path, 0) == 0;
}

/* Compares a file that is there with the manifest, or without one takes it for a member. */
static bool account_for(struct decryption *run, struct sv_member *found, struct sv_error *err)
{
	size_t stem = sv_stem_len(found->path);
	const struct sv_member *listed;

	if (found->type == SV_MEMBER_FOLDER || is_our_own(found->path))
		return true;
	if (!run->has_manifest)
		return stem == 0 || sv_manifest_add(&run->manifest, found, err);
	listed = sv_manifest_find(&run->manifest, found->path, stem);
	if (!listed || listed->type == SV_MEMBER_FOLDER ||
	    strcmp(found->path + stem, SV_FILE_SUFFIX) != 0)
		report_added(run, sv_tree_path(&run->source, found->path, "").text);
	return true;
}

static bool survey(struct decryption *run, struct sv_error *err)
{
	struct sv_tree_walk walk = { writes_output(run) ? &run->target : NULL, note_other,
		                     report_unreadable, run };
	struct sv_manifest listing = { 0 };
	bool ok = sv_tree_list(&run->source, &listing, &walk, err);

	for (size_t i = 0; ok && i < listing.count; i++)
		ok = account_for(run, &listing.members[i], err);
	sv_manifest_free(&listing);
	if (!ok || run->has_manifest)
		return ok;
	if (run->manifest.count == 0)
		return sv_fail(err, SV_EXIT_FAILURE, "name the folder that svoice encrypt wrote",
		               "%s holds no encrypted files", run->source.name);
	sv_warn("%s has no manifest, so files that are missing, added or swapped cannot be noticed",
	        run->source.name);
	return true;
}

static bool open_target(struct decryption *run, struct sv_error *err)
{
	if (!sv_tree_open(&run->target, run->batch->output, true, err))
		return false;
	return !sv_same_file(&run->target.status, &run->source.status) ||
	       sv_fail(err, SV_EXIT_USAGE, "give -o a folder of its own",
	               "%s would hold plaintext among the encrypted files", run->source.name);
}

static bool decrypt_all(struct decryption *run, struct sv_error *err)
{
	uint64_t bytes = 0;

	if ((writes_output(run) && !open_target(run, err)) || !survey(run, err))
		return false;
	for (size_t i = 0; i < run->manifest.count; i++)
		bytes += run->manifest.members[i].size;
	sv_folder_run_all(&run->run, run->manifest.count, bytes);
	return !writes_output(run) || sv_tree_sync(&run->target, err);
}

bool sv_folder_decrypt(struct sv_batch *batch, struct sv_keyring *keyring,
                       struct sv_signers *signers, struct sv_error *err)
{
	struct decryption run = { .run = { .batch = batch, .process = process, .context = &run },
		                  .batch = batch,
		                  .keyring = keyring,
		                  .signers = signers };
	bool ok = sv_tree_open(&run.source, batch->inputs[0], false, err);
	struct sv_tree_path place = sv_tree_path(&run.source, SV_MANIFEST_NAME, "");
	struct sv_task manifest = { .input = place.text, .job.in = { -1, place.text } };

	sv_folder_run_init(&run.run);
	ok = ok && open_manifest(&run, &manifest, err) && decrypt_all(&run, err) &&
	     sv_folder_run_finish(&run.run, &manifest, run.source.name, run.target.name, err);
	sv_task_close(&manifest);
	free(run.by_digest);
	sv_manifest_free(&run.manifest);
	sv_tree_close(&run.source);
	sv_tree_close(&run.target);
	return ok;
}
