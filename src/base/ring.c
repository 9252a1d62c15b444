#include "base/ring.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

bool sv_ring_init(struct sv_ring *ring, size_t item_size, size_t capacity)
{
	ring->item_size = item_size;
	for (ring->capacity = 1; ring->capacity < capacity;)
		ring->capacity *= 2;
	atomic_init(&ring->written, 0);
	atomic_init(&ring->read, 0);
	ring->items = calloc(ring->capacity, item_size);
	return ring->items != NULL;
}

void sv_ring_free(struct sv_ring *ring)
{
	if (ring->items)
		sv_wipe(ring->items, ring->capacity * ring->item_size);
	free(ring->items);
	ring->items = NULL;
}

size_t sv_ring_readable(const struct sv_ring *ring)
{
	return atomic_load(&ring->written) - atomic_load(&ring->read);
}

size_t sv_ring_writable(const struct sv_ring *ring)
{
	return ring->capacity - sv_ring_readable(ring);
}

size_t sv_ring_write(struct sv_ring *ring, const void *items, size_t count)
{
	size_t room = sv_ring_writable(ring), size = ring->item_size;
	size_t start = atomic_load(&ring->written) & (ring->capacity - 1);
	size_t total = SV_MIN(count, room), before_wrap = SV_MIN(total, ring->capacity - start);

	memcpy(ring->items + start * size, items, before_wrap * size);
	memcpy(ring->items, (const uint8_t *)items + before_wrap * size,
	       (total - before_wrap) * size);
	atomic_fetch_add(&ring->written, total);
	return total;
}

size_t sv_ring_read(struct sv_ring *ring, void *items, size_t count)
{
	size_t ready = sv_ring_readable(ring), size = ring->item_size;
	size_t start = atomic_load(&ring->read) & (ring->capacity - 1);
	size_t total = SV_MIN(count, ready), before_wrap = SV_MIN(total, ring->capacity - start);

	memcpy(items, ring->items + start * size, before_wrap * size);
	memcpy((uint8_t *)items + before_wrap * size, ring->items, (total - before_wrap) * size);
	memset(ring->items + start * size, 0, before_wrap * size);
	memset(ring->items, 0, (total - before_wrap) * size);
	atomic_fetch_add(&ring->read, total);
	return total;
}
