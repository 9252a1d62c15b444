#include "steered_random.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static struct sv_prng *source;
static const uint8_t *fed;
static size_t fed_len;

static void fill(void *const bytes, const size_t len)
{
	if (fed_len == 0) {
		sv_prng_fill(source, bytes, len);
		return;
	}
	if (len > fed_len)
		abort();
	memcpy(bytes, fed, len);
	fed += len;
	fed_len -= len;
}

static uint32_t word(void)
{
	return (uint32_t)sv_prng_next(source);
}

static const char *name(void)
{
	return "steered";
}

void steered_random_use(struct sv_prng *prng)
{
	static randombytes_implementation steered = { .implementation_name = name,
		                                      .random = word,
		                                      .buf = fill };

	if (!source && (sodium_init() < 0 || randombytes_set_implementation(&steered) != 0))
		abort();
	source = prng;
}

void steered_random_feed(const uint8_t *bytes, size_t len)
{
	fed = bytes;
	fed_len = len;
}
