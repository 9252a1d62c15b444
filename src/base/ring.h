/* A wait-free queue of equal-sized items between one writing and one reading thread. */
#pragma once

#include <stdatomic.h>

#include "base/base.h"

struct sv_ring {
	uint8_t *items;
	size_t item_size;
	size_t capacity; /* a power of two */
	atomic_size_t written, read;
};

/* Makes room for at least `capacity` items. False if memory is short. */
SV_MUST_USE bool sv_ring_init(struct sv_ring *ring, size_t item_size, size_t capacity);

/* Wipes the items, which may be speech. Harmless on a zeroed ring. */
void sv_ring_free(struct sv_ring *ring);

/* Each moves as many of `count` items as it can and returns that number. Neither blocks.
 * What has been read is wiped from the ring. */
size_t sv_ring_write(struct sv_ring *ring, const void *items, size_t count);
size_t sv_ring_read(struct sv_ring *ring, void *items, size_t count);

/* The reader can read, and the writer write, at least this many items. */
size_t sv_ring_readable(const struct sv_ring *ring);
size_t sv_ring_writable(const struct sv_ring *ring);
