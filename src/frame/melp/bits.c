#include "frame/melp/bits.h"

#include <string.h>

/* The standard's names for the fields. */
enum field {
	L1,
	L2,
	L3,
	L4,
	G1,
	G2,
	P,
	FM,
	BP,
	AF,
	SYNC,
	ZERO,
	FIELDS
};

struct place {
	uint8_t field, bit;
};

static const struct place order[SV_MELP_BITS] = {
	{ G2, 0 }, { BP, 0 }, { P, 0 },  { L2, 0 }, { L3, 0 }, { G2, 3 },   { G2, 4 }, { L3, 5 },
	{ G2, 1 }, { G2, 2 }, { P, 4 },  { L3, 4 }, { P, 5 },  { P, 1 },    { P, 2 },  { L4, 0 },
	{ P, 6 },  { L1, 0 }, { L1, 6 }, { L4, 5 }, { P, 3 },  { L1, 5 },   { L1, 4 }, { L2, 5 },
	{ BP, 3 }, { L1, 3 }, { L1, 2 }, { L2, 4 }, { L4, 4 }, { FM, 0 },   { L1, 1 }, { L2, 3 },
	{ FM, 7 }, { FM, 6 }, { FM, 5 }, { G1, 1 }, { G1, 0 }, { BP, 2 },   { BP, 1 }, { L2, 1 },
	{ L3, 3 }, { L2, 2 }, { L3, 2 }, { L3, 1 }, { L4, 3 }, { L4, 2 },   { AF, 0 }, { L4, 1 },
	{ FM, 4 }, { FM, 3 }, { FM, 2 }, { FM, 1 }, { G1, 2 }, { SYNC, 0 },
};

/* An unvoiced frame spends the bits that it has no use for on four Hamming codes. */
static const struct hamming {
	int parity_bits;
	struct place data[4], parity[4];
} codes[] = {
	{ 4,
	  { { L1, 6 }, { L1, 5 }, { L1, 4 }, { L1, 3 } },
	  { { BP, 3 }, { BP, 2 }, { BP, 1 }, { BP, 0 } } },
	{ 3,
	  { { L1, 2 }, { L1, 1 }, { L1, 0 }, { ZERO, 0 } },
	  { { FM, 7 }, { FM, 6 }, { FM, 5 } } },
	{ 3, { { G2, 4 }, { G2, 3 }, { G2, 2 }, { G2, 1 } }, { { FM, 4 }, { FM, 3 }, { FM, 2 } } },
	{ 3, { { G2, 0 }, { G1, 2 }, { G1, 1 }, { G1, 0 } }, { { FM, 1 }, { FM, 0 }, { AF, 0 } } },
};

/* For each data bit, the parity bits that cover it. */
static const unsigned coverage[4] = { 0xb, 0xd, 0xe, 0x7 };

/* Pitch codes have at least this many ones, so that one wrong bit cannot turn voiced into
 * unvoiced, whose code is 0, or the reverse. */
enum {
	PITCH_CODE_ONES = 3
};

static unsigned bit_at(const uint8_t values[FIELDS], struct place place)
{
	return (unsigned)values[place.field] >> place.bit & 1;
}

static void flip_if(uint8_t values[FIELDS], struct place place, unsigned condition)
{
	values[place.field] ^= (uint8_t)((condition & 1) << place.bit);
}

static unsigned parity_mask(const struct hamming *code)
{
	return (1u << code->parity_bits) - 1;
}

/* The parity bits that disagree with the data. */
static unsigned syndrome(const uint8_t values[FIELDS], const struct hamming *code)
{
	unsigned wrong = 0;

	for (int i = 0; i < 4; i++)
		wrong ^= bit_at(values, code->data[i]) * coverage[i];
	for (int i = 0; i < code->parity_bits; i++)
		wrong ^= bit_at(values, code->parity[i]) << i;
	return wrong & parity_mask(code);
}

static void protect(uint8_t values[FIELDS], const struct hamming *code)
{
	unsigned wrong = syndrome(values, code);

	for (int i = 0; i < code->parity_bits; i++)
		flip_if(values, code->parity[i], wrong >> i);
}

static bool correct(uint8_t values[FIELDS], const struct hamming *code)
{
	unsigned wrong = syndrome(values, code);

	for (int i = 0; i < 4; i++) {
		if (wrong == (coverage[i] & parity_mask(code))) {
			flip_if(values, code->data[i], 1);
			return true;
		}
	}
	return __builtin_popcount(wrong) <= 1;
}

static uint8_t pitch_code(int level)
{
	unsigned code = 0;

	while (level >= 0)
		level -= __builtin_popcount(++code) >= PITCH_CODE_ONES;
	return (uint8_t)code;
}

static uint8_t pitch_level(unsigned code)
{
	int level = 0;

	while (code-- > 0)
		level += __builtin_popcount(code) >= PITCH_CODE_ONES;
	return (uint8_t)level;
}

void sv_melp_pack(uint8_t frame[static SV_MELP_BYTES], const struct sv_melp_fields *fields)
{
	uint8_t values[FIELDS] = {
		[G1] = fields->middle_gain, [G2] = fields->gain, [SYNC] = fields->sync
	};

	memcpy(&values[L1], fields->lsf, SV_MELP_STAGES);
	if (fields->voiced) {
		values[P] = pitch_code(fields->pitch);
		values[FM] = fields->magnitudes;
		values[BP] = fields->bands;
		values[AF] = fields->aperiodic;
	} else {
		for (size_t i = 0; i < SV_COUNT(codes); i++)
			protect(values, &codes[i]);
	}
	memset(frame, 0, SV_MELP_BYTES);
	for (int i = 0; i < SV_MELP_BITS; i++)
		frame[i / 8] |= (uint8_t)(bit_at(values, order[i]) << (7 - i % 8));
}

bool sv_melp_unpack(struct sv_melp_fields *fields, const uint8_t frame[static SV_MELP_BYTES])
{
	uint8_t values[FIELDS] = { 0 };

	for (int i = 0; i < SV_MELP_BITS; i++)
		flip_if(values, order[i], (unsigned)frame[i / 8] >> (7 - i % 8));

	int ones = __builtin_popcount(values[P]);
	bool intact = ones != PITCH_CODE_ONES - 1;

	*fields =
		(struct sv_melp_fields){ .voiced = ones >= PITCH_CODE_ONES, .sync = values[SYNC] };
	if (fields->voiced) {
		fields->pitch = pitch_level(values[P]);
		fields->magnitudes = values[FM];
		fields->bands = values[BP];
		fields->aperiodic = values[AF];
	} else {
		for (size_t i = 0; i < SV_COUNT(codes); i++)
			intact &= correct(values, &codes[i]);
	}
	memcpy(fields->lsf, &values[L1], SV_MELP_STAGES);
	fields->middle_gain = values[G1];
	fields->gain = values[G2];
	return intact;
}
