/* The datagrams that carry a HELLO or a REPLY. In version 2 a message is SV_UNITS equal units, and
 * a part is any run of them under a MAC, so parts that were cut differently still fit together.
 * In version 1 the one part is the whole message, and has no MAC. */
#pragma once

#include "channel/handshake.h"

struct sv_units {
	unsigned first, count;
};

/* Points into its datagram. */
struct sv_part {
	unsigned protocol;
	uint32_t caller_id;
	struct sv_units units;
	size_t message_len;
	const uint8_t *datagram, *data, *mac, *cookie;
	size_t cookie_len;
};

/* Zeroed, it is empty. */
struct sv_assembly {
	unsigned held; /* a bit for each unit */
	struct sv_noise_message message;
};

/* How many units of a HELLO fit a datagram of `size` bytes. */
unsigned sv_hello_units_within(const struct sv_handshake *handshake,
                               const struct sv_noise_message *hello, size_t size);

/* Writes units of this end's message: a caller's HELLO, with `cookie`, or a listener's REPLY.
 * Leaves out those past the last. */
void sv_part_write(struct sv_wire_datagram *out, const struct sv_handshake *handshake,
                   const struct sv_noise_message *message, struct sv_units units,
                   const uint8_t *cookie);

/* Takes a datagram of a HELLO's or a REPLY's type. */
SV_MUST_USE bool sv_part_read(struct sv_part *part, const uint8_t *bytes, size_t len);
SV_MUST_USE bool sv_part_has_mac(const struct sv_part *part,
                                 const uint8_t key[static SV_SECRET_BYTES]);

/* Whether `part` could belong to the same message as what is held. */
bool sv_assembly_fits(const struct sv_assembly *assembly, const struct sv_part *part);

/* Takes a part that fits. True if the message is now whole. */
bool sv_assembly_add(struct sv_assembly *assembly, const struct sv_part *part);
