/* Datagrams from someone without the keys, at any stage of a call. The first byte chooses the
 * stage, the suite and the handshake. Then come records: flags (1), the datagram's length (2), a
 * count (1), and so many bytes to XOR over a true datagram. Once CONFIRM is sent, none may keep the
 * call from working.
 */
#include <stdlib.h>

#include "channel/wire.h"
#include "support/world.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define RECORDS_MAX 32

static void inject(struct world *world, uint8_t flags, size_t len, const uint8_t *changes,
                   size_t count)
{
	const struct flight *model = &world->last_sent[0xf0 | (flags & 7) | (flags >> 1 & 8)];
	uint8_t *bytes = calloc(1, len + !len); /* no larger, so that reading past it shows */

	memcpy(bytes, model->bytes, SV_MIN(len, model->len));
	for (size_t at = 0; at < SV_MIN(len, count); at++)
		bytes[at] ^= changes[at];
	world_inject(&world->parties[flags >> 3 & 1], &model->from, bytes, len);
	free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	if (size < 1)
		return 0;
	/* The RSA suites take too long to set up; they check the same tag first as `ntru`. */
	struct sv_terms terms = { .format = SV_VOICE_FORMAT_DEFAULT,
		                  .suite = &sv_suites[data[0] / 8 % 5] };
	struct world *world = world_new(1);
	unsigned kind = data[0] / 40 % 3; /* version 1, strangers, pinned peers */

	world->protocol = kind ? 2 : 1;
	struct party *caller = world_add(world, false, &terms);
	struct party *listener = world_add(world, true, &terms);

	if (kind == 2) {
		caller->saved[0] = &listener->identity->public_key;
		listener->saved[0] = &caller->identity->public_key;
	}
	world_dial_as(caller, (struct sv_dial){ .peer = caller->saved[0] });
	world_add_path(caller, listener->address, WORLD_UDP);
	world_run(world, data[0] % 8 * world->delay);
	bool must_work = world->sent[SV_TYPE_CONFIRM] > 0;

	for (size_t at = 1, records = 0; at + 4 <= size && records < RECORDS_MAX; records++) {
		size_t count = SV_MIN(data[at + 3], size - at - 4);

		inject(world, data[at], sv_load_be16(data + at + 1) % 1300, data + at + 4, count);
		at += 4 + count;
	}
	world_run(world, 250 * SV_MS);
	if (must_work &&
	    !(caller->heard && listener->heard && caller->in_call && listener->in_call))
		abort();
	world_free(world);
	return 0;
}
