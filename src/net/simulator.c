#include "net/simulator.h"

#include <stdlib.h>

#include "base/priority.h"
#include "base/thread.h"
#include "net/datagram_pipe.h"

enum {
	HELD_MAX = 256
}; /* over 5 s of voice; more is dropped, as by a full router */

struct held {
	sv_time due;
	struct sv_datagram datagram;
};

struct simulator {
	struct sv_transport transport;
	struct sv_transport *inner;
	struct sv_impairment impairment;
	struct sv_datagram_pipe pipe;
	struct sv_thread thread;
	struct sv_wakeup closing;
	size_t held_count;
	struct held held[HELD_MAX];
};

static void hold_new(struct simulator *simulator)
{
	struct held next;

	while (sv_datagram_pipe_take(simulator->pipe.far, &next.datagram)) {
		sv_time delay = sv_impairment_next(&simulator->impairment);

		if (delay == SV_NEVER || simulator->held_count == HELD_MAX)
			continue;
		next.due = sv_now() + delay;
		simulator->held[simulator->held_count++] = next;
	}
}

/* Sends what is due, oldest first, and returns when the next one is. */
static sv_time release_due(struct simulator *simulator)
{
	while (simulator->held_count) {
		struct held *first = simulator->held;

		for (size_t i = 1; i < simulator->held_count; i++)
			if (simulator->held[i].due < first->due)
				first = &simulator->held[i];
		if (first->due > sv_now())
			return first->due;
		simulator->inner->send(simulator->inner, first->datagram.bytes, first->datagram.len,
		                       &first->datagram.path);
		*first = simulator->held[--simulator->held_count];
	}
	return SV_NEVER;
}

static void *run(void *argument)
{
	struct simulator *simulator = argument;
	struct pollfd fds[] = { { .fd = simulator->pipe.far, .events = POLLIN },
		                { .fd = simulator->closing.fd, .events = POLLIN } };

	sv_priority_raise(SV_PRIORITY_CAPTURE); /* or a busy machine would add jitter of its own */
	while (!fds[1].revents) {
		sv_poll_until(fds, SV_COUNT(fds), release_due(simulator));
		hold_new(simulator);
	}
	for (sv_time limit = sv_now() + SV_SECOND, due; (due = release_due(simulator)) < limit;)
		sv_sleep_until(due);
	return NULL;
}

static int simulator_send(struct sv_transport *transport, const uint8_t *bytes, size_t len,
                          const struct sv_path *to)
{
	return sv_datagram_pipe_put(((struct simulator *)transport)->pipe.near, bytes, len, to);
}

static bool simulator_receive(struct sv_transport *transport, struct sv_datagram *datagram)
{
	struct sv_transport *inner = ((struct simulator *)transport)->inner;

	return inner->receive(inner, datagram);
}

static void simulator_close(struct sv_transport *transport)
{
	struct simulator *simulator = (struct simulator *)transport;

	if (simulator->thread.is_running)
		sv_wakeup_signal(&simulator->closing);
	sv_thread_join(&simulator->thread);
	sv_wakeup_close(&simulator->closing);
	sv_datagram_pipe_close(&simulator->pipe);
	sv_transport_close(simulator->inner);
	free(simulator);
}

struct sv_transport *sv_simulator_open(struct sv_transport *inner,
                                       const struct sv_impairment *impairment, struct sv_error *err)
{
	struct simulator *simulator = calloc(1, sizeof *simulator);

	if (!simulator) {
		sv_transport_close(inner);
		return sv_fail_memory(err), NULL;
	}
	simulator->transport = (struct sv_transport){ inner->fd, simulator_send, simulator_receive,
		                                      simulator_close };
	simulator->inner = inner;
	simulator->impairment = *impairment;
	if (sv_datagram_pipe_open(&simulator->pipe, err) &&
	    sv_wakeup_open(&simulator->closing, err) &&
	    sv_thread_start(&simulator->thread, "simulator", run, simulator, err))
		return &simulator->transport;
	simulator_close(&simulator->transport);
	return NULL;
}
