#include "file/parallel_chunks.h"

#include <fcntl.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/thread.h"

/* A load fits in a core's second-level cache, and is long enough to hide the change of turn. */
#define LOAD_PIECES 8
#define PIPE_BYTES (1 << 20)

struct run {
	const struct sv_parallel_chunks *chunks;
	bool may_block;
	struct sv_wakeup stop;

	/*
	 * Workers take turns to read and to deliver. A pipe may hold either up for ever, so they
	 * wait on a condition: ThreadSanitizer keeps a signal from a thread that waits for a mutex.
	 */
	pthread_mutex_t lock;
	pthread_cond_t turn_changed;
	uint64_t reading_turn, delivering_turn; /* the loads that are next */
	atomic_uint_least64_t loads_begun;

	/* Belongs to the worker whose turn it is to read. */
	uint64_t next_to_read;
	bool input_ended;
	uint8_t read_ahead[SV_FILE_SIGNATURE];
	size_t read_ahead_len;

	/* Belongs to the worker whose turn it is to deliver. */
	bool failed;
	struct sv_error *error;
};

struct worker {
	struct run *run;
	struct sv_thread thread;
	uint8_t *buffer;
	size_t slots_used;

	/* The load. If it `failed`, the `count` pieces are those before the failure. */
	struct sv_piece pieces[LOAD_PIECES];
	uint64_t load;
	size_t count;
	bool failed;
	struct sv_error error;
};

static size_t slot_len(const struct sv_parallel_chunks *chunks)
{
	return chunks->margin_before + chunks->piece_len + chunks->trailer_len +
	       chunks->margin_after;
}

static void await_turn(struct run *run, const uint64_t *turn, uint64_t load)
{
	pthread_mutex_lock(&run->lock);
	while (*turn != load)
		pthread_cond_wait(&run->turn_changed, &run->lock);
	pthread_mutex_unlock(&run->lock);
}

static void pass_turn(struct run *run, uint64_t *turn)
{
	pthread_mutex_lock(&run->lock);
	++*turn;
	pthread_mutex_unlock(&run->lock);
	pthread_cond_broadcast(&run->turn_changed);
}

/* False once the run has failed. */
static bool await_input(const struct run *run)
{
	struct pollfd fds[] = { { .fd = run->chunks->in.fd, .events = POLLIN },
		                { .fd = run->stop.fd, .events = POLLIN } };

	while (run->may_block && !fds[0].revents && !fds[1].revents)
		sv_poll_until(fds, SV_COUNT(fds), SV_NEVER);
	return !fds[1].revents;
}

static bool piece_is_waiting(const struct run *run)
{
	int waiting = 0;

	return !run->may_block || ioctl(run->chunks->in.fd, FIONREAD, &waiting) != 0 ||
	       (size_t)waiting >= run->chunks->piece_len;
}

static bool read_piece(struct run *run, struct sv_piece *piece, struct sv_error *err)
{
	const struct sv_parallel_chunks *chunks = run->chunks;
	size_t wanted = chunks->piece_len + chunks->trailer_len, got;

	memcpy(piece->bytes, run->read_ahead, run->read_ahead_len);
	for (piece->len = run->read_ahead_len; piece->len < wanted; piece->len += got) {
		if (!await_input(run) ||
		    !sv_read_some(chunks->in.fd, chunks->in.name, piece->bytes + piece->len,
		                  wanted - piece->len, &got, err))
			return false;
		piece->is_last = got == 0;
		if (piece->is_last)
			return true;
	}
	piece->len = chunks->piece_len;
	run->read_ahead_len = chunks->trailer_len;
	memcpy(run->read_ahead, piece->bytes + piece->len, run->read_ahead_len);
	return true;
}

/* A load is cut short when a pipe runs dry, so that a live stream is not held back. */
static bool read_load(struct worker *worker)
{
	struct run *run = worker->run;

	worker->load = run->loads_begun++;
	await_turn(run, &run->reading_turn, worker->load);
	worker->count = 0;
	while (!run->input_ended && worker->count < LOAD_PIECES &&
	       (worker->count == 0 || piece_is_waiting(run))) {
		struct sv_piece *piece = &worker->pieces[worker->count];
		uint8_t *slot = worker->buffer + worker->count * slot_len(run->chunks);

		*piece = (struct sv_piece){ .index = run->next_to_read++,
			                    .bytes = slot + run->chunks->margin_before };
		worker->slots_used = SV_MAX(worker->slots_used, worker->count + 1);
		worker->failed = !read_piece(run, piece, &worker->error);
		worker->count += !worker->failed;
		run->input_ended = piece->is_last || worker->failed;
	}
	pass_turn(run, &run->reading_turn);
	return worker->count > 0 || worker->failed;
}

static void transform_load(struct worker *worker)
{
	const struct sv_parallel_chunks *chunks = worker->run->chunks;

	for (size_t i = 0; i < worker->count; i++) {
		if (!chunks->transform(chunks->context, &worker->pieces[i], &worker->error)) {
			worker->count = i;
			worker->failed = true;
		}
	}
}

/* Returns whether to go on. */
static bool deliver_load(struct worker *worker)
{
	struct run *run = worker->run;

	await_turn(run, &run->delivering_turn, worker->load);
	for (size_t i = 0; i < worker->count && !run->failed; i++)
		run->failed =
			!run->chunks->deliver(run->chunks->context, &worker->pieces[i], run->error);
	if (worker->failed && !run->failed) {
		*run->error = worker->error;
		run->failed = true;
	}

	bool failed = run->failed;
	pass_turn(run, &run->delivering_turn);
	if (failed)
		sv_wakeup_signal(&run->stop);
	return !failed;
}

static bool move_load(struct worker *worker)
{
	if (!read_load(worker))
		return false;
	transform_load(worker);
	return deliver_load(worker);
}

static void *work(void *worker)
{
	while (move_load(worker))
		continue;
	return NULL;
}

size_t sv_worker_count(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
		return SV_WORKERS_MAX;
	return (size_t)SV_MIN(CPU_COUNT(&allowed), SV_WORKERS_MAX);
}

/* A small file is done before any thread starts, and one that cannot start is not missed. */
static void run_workers(struct run *run, struct worker *workers, size_t count)
{
	if (!move_load(&workers[0]) || run->input_ended)
		return;
	for (size_t i = 1; i < count; i++)
		if (!sv_thread_start(&workers[i].thread, "chunks", work, &workers[i],
		                     &workers[i].error))
			break;
	work(&workers[0]);
	for (size_t i = 1; i < count; i++)
		sv_thread_join(&workers[i].thread);
}

bool sv_parallel_chunks_run(const struct sv_parallel_chunks *chunks, struct sv_error *err)
{
	struct stat status;
	struct run run = {
		.chunks = chunks,
		.may_block = fstat(chunks->in.fd, &status) != 0 || !S_ISREG(status.st_mode),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.turn_changed = PTHREAD_COND_INITIALIZER,
		.error = err,
	};
	struct worker workers[SV_WORKERS_MAX];
	size_t count = sv_worker_count(), load_len = LOAD_PIECES * slot_len(chunks);
	uint8_t *buffers = malloc(count * load_len);

	if (!buffers)
		return sv_fail_memory(err);
	for (size_t i = 0; i < SV_WORKERS_MAX; i++)
		workers[i] = (struct worker){ .run = &run,
			                      .buffer = i < count ? buffers + i * load_len : NULL };
	if (run.may_block)
		fcntl(chunks->in.fd, F_SETPIPE_SZ, PIPE_BYTES);
	run.failed = !sv_wakeup_open(&run.stop, err);
	if (!run.failed)
		run_workers(&run, workers, count);
	for (size_t i = 0; i < count; i++)
		sv_wipe(workers[i].buffer, workers[i].slots_used * slot_len(chunks));
	free(buffers);
	sv_wakeup_close(&run.stop);
	return !run.failed;
}
