/* A local socket pair that passes datagrams, with their paths, between threads. Any number of
 * threads may put into one end, with no lock or allocation of ours, so an audio thread can use a
 * transport that does its real work elsewhere. */
#pragma once

#include "base/error.h"
#include "net/transport.h"

/* What is put into one end is taken from the other. Neither blocks. */
struct sv_datagram_pipe {
	int near, far;
};

SV_MUST_USE bool sv_datagram_pipe_open(struct sv_datagram_pipe *ends, struct sv_error *err);

/* Harmless on a zeroed pipe. */
void sv_datagram_pipe_close(struct sv_datagram_pipe *ends);

/* Returns 0 or an errno value. */
int sv_datagram_pipe_put(int end, const uint8_t *bytes, size_t len, const struct sv_path *path);
bool sv_datagram_pipe_take(int end, struct sv_datagram *datagram);
