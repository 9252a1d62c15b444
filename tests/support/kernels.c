#include "kernels.h"

#include <sys/mman.h>

#include "check.h"

enum {
	ROOM = 128 * 1024,
	FENCE = 64 * 1024,
};

void for_each_kernel(const struct sv_kernel *const *table, void (*test)(const struct sv_kernel *))
{
	for (; *table; table++) {
		if (!sv_kernel_runs_here(*table))
			continue;
		print_message("  %s\n", (*table)->name);
		sv_kernel_prefer((*table)->name);
		test(*table);
	}
	sv_kernel_prefer(NULL);
}

uint8_t *fenced(unsigned slot, size_t len)
{
	static uint8_t *rooms[4];

	assert_true(slot < SV_COUNT(rooms) && len <= ROOM);
	if (!rooms[slot]) {
		rooms[slot] =
			mmap(NULL, ROOM + FENCE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		assert_int_equal(mprotect(rooms[slot], ROOM, PROT_READ | PROT_WRITE), 0);
	}
	return rooms[slot] + ROOM - len;
}
