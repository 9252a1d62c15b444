#include "support/check.h"

#include <pthread.h>
#include <sched.h>

#include "base/prng.h"
#include "base/ring.h"

enum {
	ITEMS = 200000,
	BATCH_MAX = 37,
};

static void a_full_ring_takes_no_more(void **state)
{
	struct sv_ring ring;
	int items[6] = { 1, 2, 3, 4, 5, 6 }, back[6] = { 0 };

	(void)state;
	assert_true(sv_ring_init(&ring, sizeof(int), 3));
	assert_int_equal(sv_ring_write(&ring, items, 6), 4);
	assert_int_equal(sv_ring_write(&ring, items, 1), 0);
	assert_int_equal(sv_ring_read(&ring, back, 6), 4);
	assert_memory_equal(back, items, 4 * sizeof(int));
	assert_int_equal(sv_ring_read(&ring, back, 1), 0);
	sv_ring_free(&ring);
}

static void *count_into(void *ring)
{
	struct sv_prng prng = { 1 };

	for (size_t next = 0, batch[BATCH_MAX]; next < ITEMS;) {
		for (size_t i = 0; i < BATCH_MAX; i++)
			batch[i] = next + i;
		size_t written = sv_ring_write(ring, batch, 1 + sv_prng_below(&prng, BATCH_MAX));
		if (!written)
			sched_yield();
		next += written;
	}
	return NULL;
}

static void items_cross_threads_in_order(void **state)
{
	struct sv_ring ring;
	struct sv_prng prng = { 2 };
	pthread_t writer;

	(void)state;
	assert_true(sv_ring_init(&ring, sizeof(size_t), 4096));
	assert_int_equal(pthread_create(&writer, NULL, count_into, &ring), 0);
	for (size_t next = 0, batch[BATCH_MAX]; next < ITEMS;) {
		size_t count = sv_ring_read(&ring, batch, 1 + sv_prng_below(&prng, BATCH_MAX));

		if (!count)
			sched_yield();
		for (size_t i = 0; i < count; i++)
			assert_int_equal(batch[i], next++);
	}
	pthread_join(writer, NULL);
	sv_ring_free(&ring);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_full_ring_takes_no_more),
		cmocka_unit_test(items_cross_threads_in_order),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
