#include "net/stun.h"

#include <sodium.h>

#include "base/buffer.h"
#include "base/bytes.h"

enum {
	MAGIC = 0x2112a442,
	MAGIC_OFFSET = 4,
	ID_OFFSET = 8,
	XOR_MAPPED_ADDRESS = 0x20,
	FAMILY_IPV4 = 1,
};

struct sv_stun_request sv_stun_request(enum sv_stun_method method)
{
	struct sv_stun_request request = { { 0 } };

	sv_store_be16(request.bytes, (uint16_t)method);
	sv_store_be32(request.bytes + MAGIC_OFFSET, MAGIC);
	randombytes_buf(request.bytes + ID_OFFSET, sizeof request.bytes - ID_OFFSET);
	return request;
}

bool sv_stun_answers(const struct sv_stun_request *request, const uint8_t *bytes, size_t len)
{
	return len >= sizeof request->bytes &&
	       memcmp(bytes + MAGIC_OFFSET, request->bytes + MAGIC_OFFSET,
	              sizeof request->bytes - MAGIC_OFFSET) == 0;
}

bool sv_stun_read_mapped(struct sv_address *mapped, const uint8_t *bytes, size_t len)
{
	struct sv_reader in = sv_reader_of(bytes, len);

	sv_read_span(&in, sizeof(struct sv_stun_request));
	while (in.len && !in.failed) {
		uint64_t type = sv_read_uint(&in, 2);
		size_t padded_len = ((size_t)sv_read_uint(&in, 2) + 3) / 4 * 4;
		const uint8_t *value = sv_read_span(&in, padded_len);

		if (!value || type != XOR_MAPPED_ADDRESS || padded_len != 8 ||
		    value[1] != FAMILY_IPV4)
			continue;
		*mapped = (struct sv_address){ .ip = { [10] = 0xff, 0xff },
			                       .port = (uint32_t)(sv_load_be16(value + 2) ^
			                                          MAGIC >> 16) };
		sv_store_be32(mapped->ip + SV_IPV4_OFFSET, sv_load_be32(value + 4) ^ MAGIC);
		return true;
	}
	return false;
}
