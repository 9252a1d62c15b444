/* A local socket pair that passes datagrams, with their paths, between threads. Any number of
 * threads may put into one end, with no lock or allocation of ours, so an audio thread can use a
 * transport that does its real work elsewhere. */
#pragma once

#include "base/error.h"
#include "net/transport.h"

/* What is put into one end is taken from the other. Neither blocks. */
struct sv_chute {
	int near, far;
};

SV_MUST_USE bool sv_chute_open(struct sv_chute *chute, struct sv_error *err);

/* Harmless on a zeroed chute. */
void sv_chute_close(struct sv_chute *chute);

/* Returns 0 or an errno value. */
int sv_chute_put(int end, const uint8_t *bytes, size_t len, const struct sv_path *path);
bool sv_chute_take(int end, struct sv_datagram *datagram);
