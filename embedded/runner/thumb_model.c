/* The encodings are those of the ARMv7-M Architecture Reference Manual, A5.2 and A5.3. */
#include "thumb_model.h"

#include "base/bytes.h"

enum {
	TAKEN_BRANCH = 2,
	SP = 13,
	PC = 15,
};

/* A single load has `loaded` and `address`, as sets of registers; anything that moves several words
 * has `words`. The rest, stores included, has neither. */
struct transfer {
	unsigned loaded, address, words;
};

static struct transfer load(unsigned target, unsigned base, unsigned index)
{
	return (struct transfer){ .loaded = 1U << target, .address = 1U << base | 1U << index };
}

static struct transfer multiple(unsigned registers)
{
	return (struct transfer){ .words = (unsigned)__builtin_popcount(registers) };
}

static struct transfer decode_narrow(unsigned code)
{
	unsigned top = code >> 11, base = code >> 3 & 7;

	if (top == 0x09 || top == 0x13)
		return load(code >> 8 & 7, top == 0x09 ? PC : SP, PC);
	if (code >= 0x5600 && code < 0x6000)
		return load(code & 7, base, code >> 6 & 7);
	if (top == 0x0d || top == 0x0f || top == 0x11)
		return load(code & 7, base, PC);
	if ((code & 0xf600) == 0xb400) /* PUSH and POP */
		return multiple(code & 0x1ff);
	return multiple(code >> 12 == 0xc ? code & 0xff : 0);
}

static struct transfer decode_wide(unsigned first, unsigned second)
{
	unsigned base = first & 15;

	if ((first & 0xfe10) == 0xf810) {
		bool indexed = base != PC && !(first & 0x80) && !(second & 0xfc0);

		return load(second >> 12, base, indexed ? second & 15 : PC);
	}
	if ((first & 0xfff0) == 0xe8d0 && (second & 0xffe0) == 0xf000) /* TBB and TBH */
		return load(PC, base, second & 15);
	if ((first & 0xfe40) == 0xe840) /* LDRD and STRD */
		return (struct transfer){ .words = 2 };
	return multiple((first & 0xfe40) == 0xe800 ? second : 0);
}

static size_t length_of(const uint8_t *instruction)
{
	return sv_load_le16(instruction) >= 0xe800 ? 4 : 2;
}

static unsigned catch_up(struct thumb_model *model, const uint8_t *instruction)
{
	unsigned cycles = 0;

	for (; model->conditional && model->next != instruction; model->conditional--, cycles++)
		model->next += length_of(model->next);
	if (model->next && model->next != instruction)
		cycles += TAKEN_BRANCH;
	if (cycles)
		model->just_loaded = 0;
	return cycles;
}

unsigned thumb_model_step(struct thumb_model *model, const uint8_t *instruction, unsigned *own)
{
	unsigned passed = catch_up(model, instruction), code = sv_load_le16(instruction);
	struct transfer transfer = length_of(instruction) == 2
	                                   ? decode_narrow(code)
	                                   : decode_wide(code, sv_load_le16(instruction + 2));
	bool pipelined = model->just_loaded && !(model->just_loaded & transfer.address);

	*own = 1 + transfer.words + (transfer.loaded && !pipelined);
	model->just_loaded = transfer.loaded;
	model->needs_alignment = transfer.words;
	model->next = instruction + length_of(instruction);
	if (code >> 8 == 0xbf && code & 15) /* IT, whose mask ends in a marker bit */
		model->conditional = 4 - (unsigned)__builtin_ctz(code);
	else if (model->conditional)
		model->conditional--;
	return passed;
}
