#include "channel/parts.h"

#include <sodium.h>

#include "crypto/sha256/hmac.h"

#define MAC_BYTES 16
#define HELLO_OVERHEAD (SV_PREAMBLE_BYTES + 1 + MAC_BYTES + SV_SHORT_COOKIE_BYTES)
#define ALL_UNITS ((1u << SV_UNITS) - 1)

unsigned sv_hello_units_within(const struct sv_handshake *handshake,
                               const struct sv_noise_message *hello, size_t size)
{
	if (handshake->pattern == SV_PATTERN_V1)
		return SV_UNITS;
	size_t most = (size - HELLO_OVERHEAD) / (hello->len / SV_UNITS), parts = 1;

	while (parts * most < SV_UNITS)
		parts++;
	return (unsigned)((SV_UNITS + parts - 1) / parts);
}

static void write_units(struct sv_writer *out, const struct sv_noise_message *message,
                        struct sv_units units, const uint8_t key[static SV_SECRET_BYTES])
{
	size_t unit_len = message->len / SV_UNITS;
	unsigned count = SV_MIN(units.count, SV_UNITS - units.first);
	uint8_t mac[SV_SHA256_LEN];

	sv_write_uint(out, units.first << 4 | count, 1);
	sv_write_bytes(out, message->bytes + units.first * unit_len, count * unit_len);
	sv_hmac(mac, key, SV_SECRET_BYTES, out->bytes, out->len);
	sv_write_bytes(out, mac, MAC_BYTES);
}

void sv_part_write(struct sv_wire_datagram *out, const struct sv_handshake *handshake,
                   const struct sv_noise_message *message, struct sv_units units,
                   const uint8_t *cookie)
{
	struct sv_writer part = sv_writer_of(out->bytes, sizeof out->bytes);
	unsigned protocol = sv_pattern_protocol(handshake->pattern);
	bool is_hello = handshake->noise.initiator;

	if (is_hello)
		sv_write_preamble(&part, sv_pattern_hello_type(handshake->pattern), protocol,
		                  handshake->own_id);
	else
		sv_write_addressed(&part, protocol == 1 ? SV_TYPE_REPLY_V1 : SV_TYPE_REPLY,
		                   handshake->peer_id);
	if (protocol == 1) {
		sv_write_bytes(&part, cookie, is_hello ? SV_COOKIE_BYTES : 0);
		sv_write_bytes(&part, message->bytes, message->len);
	} else {
		write_units(&part, message, units,
		            is_hello ? handshake->hello_mac_key : handshake->reply_mac_key);
		sv_write_bytes(&part, cookie, is_hello ? SV_SHORT_COOKIE_BYTES : 0);
	}
	out->len = part.failed ? 0 : part.len;
}

static bool read_whole(struct sv_part *part, struct sv_reader *in, bool is_hello)
{
	part->cookie_len = is_hello ? SV_COOKIE_BYTES : 0;
	part->cookie = sv_read_span(in, part->cookie_len);
	part->units = (struct sv_units){ 0, SV_UNITS };
	part->data = in->bytes;
	part->message_len = in->len;
	return !in->failed && (!is_hello || part->message_len >= SV_HELLO_V1_MIN);
}

static bool read_units(struct sv_part *part, struct sv_reader *in, bool is_hello)
{
	unsigned place = (unsigned)sv_read_uint(in, 1), first = place >> 4, count = place & 0xf;

	part->cookie_len = is_hello ? SV_SHORT_COOKIE_BYTES : 0;
	size_t len = in->len - SV_MIN(in->len, MAC_BYTES + part->cookie_len);

	part->data = sv_read_span(in, len);
	part->mac = sv_read_span(in, MAC_BYTES);
	part->cookie = sv_read_span(in, part->cookie_len);
	if (in->failed || count == 0 || first + count > SV_UNITS || len % count != 0)
		return false;
	part->units = (struct sv_units){ first, count };
	part->message_len = len / count * SV_UNITS;
	return part->message_len >= (is_hello ? SV_HELLO_V2_MIN : SV_UNITS) &&
	       part->message_len <= SV_NOISE_MESSAGE_MAX;
}

bool sv_part_read(struct sv_part *part, const uint8_t *bytes, size_t len)
{
	struct sv_reader in = sv_reader_of(bytes, len);
	bool is_hello = bytes[0] == SV_TYPE_HELLO || bytes[0] == SV_TYPE_FIRST_HELLO;

	if (!sv_read_span(&in, is_hello ? SV_PREAMBLE_BYTES : SV_ADDRESSED_BYTES))
		return false;
	*part = (struct sv_part){
		.protocol = bytes[0] == SV_TYPE_REPLY_V1 ? 1 : 2,
		.caller_id = is_hello ? sv_preamble_id(bytes) : sv_receiver_id(bytes),
		.datagram = bytes,
	};
	if (bytes[0] == SV_TYPE_HELLO && sv_preamble_version(bytes) == 1)
		part->protocol = 1;
	if (is_hello && (!sv_has_preamble(bytes) || sv_preamble_version(bytes) != part->protocol))
		return false;
	return part->protocol == 1 ? read_whole(part, &in, is_hello)
	                           : read_units(part, &in, is_hello);
}

bool sv_part_has_mac(const struct sv_part *part, const uint8_t key[static SV_SECRET_BYTES])
{
	uint8_t mac[SV_SHA256_LEN];

	sv_hmac(mac, key, SV_SECRET_BYTES, part->datagram, (size_t)(part->mac - part->datagram));
	return sodium_memcmp(mac, part->mac, MAC_BYTES) == 0;
}

/* In version 1 the length is no multiple of SV_UNITS, but there all units come together. */
static size_t offset_of(const struct sv_part *part, unsigned unit)
{
	return unit * part->message_len / SV_UNITS;
}

bool sv_assembly_fits(const struct sv_assembly *assembly, const struct sv_part *part)
{
	size_t start = offset_of(part, part->units.first);

	if (assembly->held && assembly->message.len != part->message_len)
		return false;
	for (unsigned unit = part->units.first; unit < part->units.first + part->units.count;
	     unit++) {
		size_t at = offset_of(part, unit), len = offset_of(part, unit + 1) - at;

		if (assembly->held >> unit & 1 &&
		    memcmp(assembly->message.bytes + at, part->data + (at - start), len) != 0)
			return false;
	}
	return true;
}

bool sv_assembly_add(struct sv_assembly *assembly, const struct sv_part *part)
{
	struct sv_units units = part->units;
	size_t start = offset_of(part, units.first);

	assembly->message.len = part->message_len;
	memcpy(assembly->message.bytes + start, part->data,
	       offset_of(part, units.first + units.count) - start);
	assembly->held |= ((1u << units.count) - 1) << units.first;
	return assembly->held == ALL_UNITS;
}
