/* The encodings are those of the ARMv7-M Architecture Reference Manual, A5.2 and A5.3. The times
 * are from section 3.3 of each core's Technical Reference Manual, and for refills from section 18.2
 * of the Cortex-M3's revision r1p1. */
#include "thumb_model.h"

#include "base/bytes.h"

#define BIT(reg) (1U << (reg))

enum {
	SP = 13,
	PC = 15,

	REFILL_FROM_IMMEDIATE = 1,
	REFILL_FROM_REGISTER = 2,
	REFILL_FROM_MEMORY = 3, /* which is also the most */
};

/* What an instruction does, as far as its time depends on it. */
struct effect {
	unsigned address;  /* the registers that make one */
	unsigned loaded;   /* by a single load */
	unsigned computed; /* by data processing */
	unsigned extra;    /* cycles beyond the first, stalls aside */
	bool is_multiple;  /* moves several words */
	bool is_indexed_store;
	bool loads_pc, moves_pc;
};

static struct effect single(bool loads, unsigned target, unsigned base, unsigned index)
{
	return (struct effect){ .address = (BIT(base) | BIT(index)) & ~BIT(PC),
		                .loaded = loads ? BIT(target) : 0,
		                .is_indexed_store = !loads && index != PC,
		                .loads_pc = loads && target == PC };
}

static struct effect multiple(unsigned base, unsigned words, bool loads_pc)
{
	return (struct effect){
		.address = BIT(base), .extra = words, .is_multiple = true, .loads_pc = loads_pc
	};
}

static struct effect computing(unsigned target)
{
	return (struct effect){ .computed = BIT(target) & ~BIT(PC) };
}

static unsigned count_of(unsigned registers)
{
	return (unsigned)__builtin_popcount(registers);
}

static struct effect decode_narrow_data(unsigned code)
{
	unsigned low = code & 7, middle = code >> 8 & 7, any = (code >> 4 & 8) | low;
	unsigned operation = code >> 6 & 15;
	bool only_tests = operation == 8 || operation == 10 || operation == 11;

	if (code < 0x2000 || (code & 0xf700) == 0xb200 || (code >> 10 == 0x10 && !only_tests))
		return computing(low);
	if ((code < 0x4000 && code >> 11 != 5) || code >> 12 == 0xa)
		return computing(middle);
	if (code >> 8 == 0x47 || ((code & 0xfd00) == 0x4400 && any == PC))
		return (struct effect){ .moves_pc = true };
	if ((code & 0xfd00) == 0x4400) /* ADD and MOV, on any registers */
		return computing(any);
	return computing(code >> 8 == 0xb0 ? SP : PC);
}

static struct effect decode_narrow(unsigned code)
{
	unsigned base = code >> 3 & 7, middle = code >> 8 & 7;
	bool loads = code & 0x800;

	if (code >> 11 == 0x09 || code >> 12 == 9)
		return single(loads, middle, code >> 12 == 9 ? SP : PC, PC);
	if (code >> 12 == 5)
		return single(code >= 0x5600, code & 7, base, code >> 6 & 7);
	if (code >= 0x6000 && code < 0x9000)
		return single(loads, code & 7, base, PC);
	if ((code & 0xf600) == 0xb400) /* PUSH and POP */
		return multiple(SP, count_of(code & 0x1ff), loads && code & 0x100);
	if (code >> 12 == 0xc)
		return multiple(middle, count_of(code & 0xff), false);
	return decode_narrow_data(code);
}

/* Where the time depends on the operands, this is the longest. */
static struct effect decode_multiplication(unsigned first, unsigned second, enum thumb_rules rules)
{
	struct effect effect = computing(second >> 8 & 15);
	bool is_long = first & 0x80, on_m3 = rules == THUMB_M3;

	if ((first & 0xd0) == 0x90) { /* division */
		effect.extra = rules == THUMB_BASIC ? 0 : 11;
	} else if (is_long) {
		effect.computed |= BIT(second >> 12);
		effect.extra = !on_m3 ? 0 : first & 0x40 ? 6 : 4;
	} else {
		effect.extra = on_m3 && second >> 12 != PC; /* it accumulates */
	}
	return effect;
}

static struct effect decode_wide(unsigned first, unsigned second, enum thumb_rules rules)
{
	unsigned base = first & 15;
	bool loads = first & 0x10;

	if ((first & 0xfe00) == 0xf800) {
		bool indexed = base != PC && !(first & 0x80) && !(second & 0xfc0);

		return single(loads, second >> 12, base, indexed ? second & 15 : PC);
	}
	if ((first & 0xfff0) == 0xe8d0 && (second & 0xffe0) == 0xf000) { /* TBB and TBH */
		struct effect effect = single(true, PC, base, second & 15);

		effect.extra = rules != THUMB_BASIC;
		return effect;
	}
	if ((first & 0xfe40) == 0xe840) /* LDRD and STRD */
		return multiple(base, 2, false);
	if ((first & 0xfe40) == 0xe800)
		return multiple(base, count_of(second), second & BIT(PC));
	if (first >> 8 == 0xfb)
		return decode_multiplication(first, second, rules);
	bool is_data = first >> 9 == 0x75 || first >> 8 == 0xfa ||
	               (first >> 11 == 0x1e && !(second & 0x8000));

	return computing(is_data ? second >> 8 & 15 : PC);
}

static size_t length_of(const uint8_t *instruction)
{
	return sv_load_le16(instruction) >= 0xe800 ? 4 : 2;
}

static unsigned refill_to(const struct thumb_model *model, const uint8_t *target)
{
	bool straddles = length_of(target) == 4 && (uintptr_t)target % 4;

	return model->rules == THUMB_BASIC ? 2
	                                   : SV_MIN(model->refill + straddles, REFILL_FROM_MEMORY);
}

static unsigned catch_up(struct thumb_model *model, const uint8_t *instruction)
{
	unsigned cycles = 0;

	for (; model->conditional && model->next != instruction; model->conditional--, cycles++)
		model->next += length_of(model->next);
	if (model->next && model->next != instruction)
		cycles += refill_to(model, instruction);
	if (cycles)
		model->just_loaded = model->just_computed = 0;
	return cycles;
}

static unsigned cycles_of(const struct thumb_model *model, const struct effect *effect)
{
	bool pipelined = model->just_loaded && !(model->just_loaded & effect->address);
	unsigned cycles = 1 + effect->extra + (effect->loaded && !pipelined);

	if (model->rules == THUMB_BASIC)
		return cycles;
	return cycles + (effect->is_indexed_store && !pipelined) +
	       !!(model->just_computed & effect->address);
}

unsigned thumb_model_step(struct thumb_model *model, const uint8_t *instruction, unsigned *own)
{
	unsigned passed = catch_up(model, instruction), code = sv_load_le16(instruction);
	struct effect effect =
		length_of(instruction) == 2
			? decode_narrow(code)
			: decode_wide(code, sv_load_le16(instruction + 2), model->rules);

	*own = cycles_of(model, &effect);
	model->just_loaded = effect.loaded;
	model->just_computed = effect.computed;
	model->needs_alignment = effect.is_multiple;
	model->refill = effect.loads_pc   ? REFILL_FROM_MEMORY
	                : effect.moves_pc ? REFILL_FROM_REGISTER
	                                  : REFILL_FROM_IMMEDIATE;
	model->next = instruction + length_of(instruction);
	if (code >> 8 == 0xbf && code & 15) /* IT, whose mask ends in a marker bit */
		model->conditional = 4 - (unsigned)__builtin_ctz(code);
	else if (model->conditional)
		model->conditional--;
	return passed;
}

unsigned thumb_model_load_penalty(const struct thumb_model *model, uint64_t address, unsigned size)
{
	if (model->rules == THUMB_BASIC || address % SV_MIN(size, 4) == 0)
		return 0;
	return size == 4 && address % 2 ? 2 : 1;
}
