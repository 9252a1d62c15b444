#include "crypto/ntru/pack.h"

#include "base/bytes.h"

/* Eight coefficients fill eleven bytes. After 84 such groups, four are left for six bytes. */
enum {
	GROUPS = NTRU_DEGREE / 8
};

void sv_ntru_pack_3(uint8_t bytes[static NTRU_PACKED_3_BYTES], const struct sv_ntru_poly *a)
{
	for (size_t i = 0; i < NTRU_PACKED_3_BYTES; i++) {
		const uint16_t *at = a->at + 5 * i;

		bytes[i] = (uint8_t)(at[0] + 3 * (at[1] + 3 * (at[2] + 3 * (at[3] + 3 * at[4]))));
	}
}

void sv_ntru_unpack_3(struct sv_ntru_poly *a, const uint8_t bytes[static NTRU_PACKED_3_BYTES])
{
	for (size_t i = 0; i < NTRU_PACKED_3_BYTES; i++) {
		/* The byte over 243, rounded up to 16 binary places: tripling it lifts out the
		 * digits, highest first. */
		uint32_t fraction = (bytes[i] * 270U) & 0xffff;

#pragma GCC unroll 5
		for (size_t digit = 5; digit > 0; digit--) {
			a->at[5 * i + digit - 1] = (uint16_t)(3 * fraction >> 16);
			fraction = 3 * fraction & 0xffff;
		}
	}
	sv_ntru_clear_from(a, NTRU_DEGREE);
}

static inline uint64_t pack_four(const uint16_t *at)
{
	uint64_t bits = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++)
		bits |= (uint64_t)(at[i] & (NTRU_Q - 1)) << i * NTRU_Q_BITS;
	return bits;
}

static inline void unpack_four(uint16_t *at, uint64_t bits)
{
#pragma GCC unroll 4
	for (size_t i = 0; i < 4; i++)
		at[i] = bits >> i * NTRU_Q_BITS & (NTRU_Q - 1);
}

void sv_ntru_pack_q(uint8_t bytes[static NTRU_PACKED_Q_BYTES], const struct sv_ntru_poly *a)
{
	const uint16_t *at = a->at;

	for (size_t group = 0; group < GROUPS; group++, at += 8, bytes += NTRU_Q_BITS) {
		uint64_t low = pack_four(at), high = pack_four(at + 4);

		sv_store_le64(bytes, low | high << 44);
		sv_store_le32(bytes + 8, (uint32_t)(high >> 20));
	}
	sv_store_le32(bytes, (uint32_t)pack_four(at));
	sv_store_le16(bytes + 4, (uint16_t)(pack_four(at) >> 32));
}

void sv_ntru_unpack_q(struct sv_ntru_poly *a, const uint8_t bytes[static NTRU_PACKED_Q_BYTES])
{
	uint16_t *at = a->at;

	for (size_t group = 0; group < GROUPS; group++, at += 8, bytes += NTRU_Q_BITS) {
		unpack_four(at, sv_load_le64(bytes));
		unpack_four(at + 4, sv_load_le64(bytes + 3) >> 20);
	}
	unpack_four(at, sv_load_le32(bytes) | (uint64_t)sv_load_le16(bytes + 4) << 32);
	sv_ntru_clear_from(a, NTRU_DEGREE);
}
