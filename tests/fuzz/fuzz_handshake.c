/* Parts of a HELLO or a REPLY with the right MAC, which anyone can make for first contact, and
 * anyone with the listener's key for a saved peer. The first byte chooses the handshake and who
 * gets them. Then come records: first unit and count (1), the message's length in units of 16 bytes
 * or 0 to leave it (1), where to change it (2), a count (1), and so many bytes to XOR there. */
#include <stdlib.h>

#include "channel/parts.h"
#include "support/world.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define RECORDS_MAX 16

/* Turns `handshake` into the listener's, with its REPLY to what the caller has in flight. */
static void reply_to_caller(struct world *world, struct sv_handshake *handshake,
                            struct sv_noise_message *reply)
{
	const struct party *caller = &world->parties[0], *listener = &world->parties[1];
	struct sv_assembly hello = { 0 };
	struct sv_part part = { 0 };

	for (size_t i = 0; i < world->flight_count; i++)
		if (sv_part_read(&part, world->flights[i].bytes, world->flights[i].len))
			sv_assembly_add(&hello, &part);
	handshake->peer_id = part.caller_id;
	if (!sv_hello_read(handshake, &hello.message, listener->identity, NULL) ||
	    !sv_reply_write(handshake, reply, &caller->identity->public_key))
		abort();
}

static void send_record(struct sv_reader *in, struct party *to,
                        const struct sv_handshake *handshake, struct sv_noise_message *message)
{
	unsigned place = (unsigned)sv_read_uint(in, 1);
	size_t len = 16 * (size_t)sv_read_uint(in, 1), at = (size_t)sv_read_uint(in, 2);
	struct flight flight = { .transport = WORLD_SERVER,
		                 .from = world_address(100 + place / 64) };
	struct sv_wire_datagram datagram;

	message->len = len ? SV_MIN(len, sizeof message->bytes) : message->len;
	for (size_t count = (size_t)sv_read_uint(in, 1); count > 0; count--)
		message->bytes[at++ % message->len] ^= (uint8_t)sv_read_uint(in, 1);
	sv_part_write(&datagram, handshake, message,
	              (struct sv_units){ place % SV_UNITS, place / SV_UNITS % SV_UNITS + 1 }, NULL);
	flight.len = datagram.len;
	memcpy(flight.bytes, datagram.bytes, datagram.len);
	world_land(to, &flight);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sv_reader in = sv_reader_of(data, size);
	uint64_t choice = sv_read_uint(&in, 1);
	bool is_saved = choice & 1, is_reply = choice & 2;
	struct world *world = world_new(1);
	struct party *caller = world_add(world, false, NULL),
		     *listener = world_add(world, true, NULL);
	const struct sv_public_key *key = is_saved ? &listener->identity->public_key : NULL;
	struct sv_handshake handshake = { .pattern = is_saved ? SV_PATTERN_SAVED
		                                              : SV_PATTERN_FIRST_CONTACT };
	struct sv_noise_message message = { 0 };

	world_dial_as(caller, (struct sv_dial){ .peer = key });
	world_add_path(caller, listener->address, WORLD_SERVER);
	if (is_reply)
		reply_to_caller(world, &handshake, &message);
	else if (!sv_hello_write(&handshake, &message, caller->identity, key, NULL))
		abort();
	for (int records = 0; in.len > 0 && !in.failed && records < RECORDS_MAX; records++)
		send_record(&in, is_reply ? caller : listener, &handshake, &message);
	/* What a listener gets must not keep the true caller out. */
	if (!world_await(caller, SV_EVENT_ANSWERED, SV_SECOND / 2) && !is_reply)
		abort();
	world_free(world);
	return 0;
}
