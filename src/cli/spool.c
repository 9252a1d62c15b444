#include "cli/spool.h"

#include <fcntl.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"
#include "base/thread.h"

#define DRAIN_CHECK (2 * SV_MS)
#define TALK_PATIENCE (500 * SV_MS)

enum {
	BACKED_UP_BYTES = 16 << 10,
	CAPACITY_BYTES = 1 << 20, /* also holds all the events that were held back, at an exit */
};

/* The threads last as long as the process, since one may be stuck in a write for good. */
struct spool {
	int from, to;
	FILE *stream;
	struct sv_thread thread;
	atomic_bool is_copying, has_failed;
};

static struct spool spools[2], *_Atomic data, *_Atomic talk;

FILE *sv_data_stream(void)
{
	return data ? data->stream : stdout;
}

FILE *sv_talk_stream(void)
{
	return talk ? talk->stream : stderr;
}

static int waiting_bytes(const struct spool *spool)
{
	int count = 0;

	ioctl(spool->from, FIONREAD, &count);
	return count;
}

static bool is_busy(const struct spool *spool)
{
	return spool && (waiting_bytes(spool) || spool->is_copying);
}

/* So that whoever reads an event finds what was said before it, unless that is blocked. */
static void let_talk_go_first(void)
{
	static bool is_blocked;
	sv_time deadline = sv_now() + TALK_PATIENCE;

	while (!is_blocked && is_busy(talk) && sv_now() < deadline)
		sv_sleep_until(sv_now() + DRAIN_CHECK);
	is_blocked = is_busy(talk);
}

static void *copy(void *argument)
{
	struct spool *spool = argument;
	struct pollfd readable = { .fd = spool->from, .events = POLLIN };
	struct sv_error ignored;
	char bytes[PIPE_BUF];

	for (;;) {
		sv_poll_until(&readable, 1, SV_NEVER);
		spool->is_copying = true;
		ssize_t len = read(spool->from, bytes, sizeof bytes);

		if (spool != talk)
			let_talk_go_first();
		if (len > 0 && !sv_write_full(spool->to, "", bytes, (size_t)len, &ignored))
			spool->has_failed = true;
		spool->is_copying = false;
	}
	return NULL;
}

static bool start(struct spool *spool, int to, struct sv_error *err)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0 || !(spool->stream = fdopen(ends[1], "w")))
		return sv_fail_errno(err, "make", "a pipe");
	fcntl(ends[0], F_SETPIPE_SZ, CAPACITY_BYTES);
	setvbuf(spool->stream, NULL, _IOLBF, 0);
	spool->from = ends[0];
	spool->to = to;
	return sv_thread_start(&spool->thread, "print", copy, spool, err);
}

/* Then they share a spool, to keep their order. */
static bool are_one_file(void)
{
	struct stat out, error;

	return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &error) == 0 &&
	       out.st_dev == error.st_dev && out.st_ino == error.st_ino;
}

bool sv_spool_start(struct sv_error *err)
{
	bool shares = are_one_file();

	if (!start(&spools[0], STDOUT_FILENO, err) ||
	    (!shares && !start(&spools[1], STDERR_FILENO, err)))
		return false;
	data = &spools[0];
	talk = &spools[!shares];
	return true;
}

static const struct spool *spool_of(const FILE *stream)
{
	return !data ? NULL : stream == data->stream ? data : talk;
}

bool sv_spool_is_busy(FILE *stream)
{
	return is_busy(spool_of(stream));
}

bool sv_spool_is_backed_up(FILE *stream)
{
	const struct spool *spool = spool_of(stream);

	return spool && waiting_bytes(spool) > BACKED_UP_BYTES;
}

bool sv_spool_drain(sv_time deadline)
{
	while (sv_spool_is_busy(sv_data_stream()) || sv_spool_is_busy(sv_talk_stream())) {
		if (sv_now() >= deadline)
			return false;
		sv_sleep_until(sv_now() + DRAIN_CHECK);
	}
	return true;
}

bool sv_spool_has_failed(void)
{
	return data && data->has_failed;
}
