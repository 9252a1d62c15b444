#include "frame/payload.h"

#include <math.h>
#include <string.h>

enum {
	/* Opus's first byte (RFC 6716, 3.1) for one mono frame of 20 ms is cccc1000, or cccc1011 if
	 * the frame is padded. */
	TOC_CONFIGURATION = 0xf0,
	TOC_20_MS = 0x08,
	TOC_PADDED = 0x03,
	MARK_PADDED = 0x01,
	MARK_SCHEME_SHIFT = 1,

	ROUGH_COPY_BYTES_MIN = 62, /* below this Opus leaves it out */
	PROTECTED_BYTES_MIN = 22,

	REPORT_LOSS_MAX = 0x7f,
	REPORT_LOSS_STEPS = 200,
	REPORT_SCHEME_SHIFT = 7,
};

const struct sv_scheme sv_schemes[SV_SCHEME_COUNT] = {
	[SV_SCHEME_COPY_1] = { 1, { { 1, { 1 } } } },
	[SV_SCHEME_COPY_2] = { 1, { { 1, { 2 } } } },
	[SV_SCHEME_COPY_3] = { 1, { { 1, { 3 } } } },
	[SV_SCHEME_SUM_1_2] = { 1, { { 2, { 1, 2 } } } },
	[SV_SCHEME_SUM_1_3] = { 1, { { 2, { 1, 3 } } } },
	[SV_SCHEME_TWO_COPIES] = { 2, { { 1, { 1 } }, { 1, { 2 } } } },
};

size_t sv_scheme_piece_bytes(enum sv_scheme_id id, const struct sv_voice_format *format)
{
	return format->frame_bytes / (1 + sv_schemes[id].parity_count);
}

bool sv_scheme_fits(enum sv_scheme_id id, const struct sv_voice_format *format)
{
	size_t least = id == SV_SCHEME_ROUGH_COPY ? ROUGH_COPY_BYTES_MIN : PROTECTED_BYTES_MIN;

	return id == SV_SCHEME_PLAIN ||
	       (format->codec == SV_CODEC_OPUS && sv_scheme_piece_bytes(id, format) >= least);
}

/* Bits count from the highest of the first byte. The rest of the last byte written is cleared. */
static void copy_bits(uint8_t *to, size_t to_bit, const uint8_t *from, size_t from_bit,
                      size_t count)
{
	for (size_t end = to_bit + count; to_bit < end; to_bit++, from_bit++) {
		unsigned bit = from[from_bit / 8] >> (7 - from_bit % 8) & 1U;
		unsigned before = to_bit % 8 ? to[to_bit / 8] : 0;

		to[to_bit / 8] = (uint8_t)(before | bit << (7 - to_bit % 8));
	}
}

void sv_slot_store(const struct sv_voice_format *format, uint8_t *payload, unsigned index,
                   const uint8_t *slot)
{
	size_t bits = sv_voice_frame_bits(format);

	if (bits % 8)
		copy_bits(payload, index * bits, slot, 0, bits);
	else
		memcpy(payload + index * bits / 8, slot, bits / 8);
}

void sv_slot_load(const struct sv_voice_format *format, const uint8_t *payload, unsigned index,
                  uint8_t *slot)
{
	size_t bits = sv_voice_frame_bits(format);

	if (bits % 8)
		copy_bits(slot, 0, payload, index * bits, bits);
	else
		memcpy(slot, payload + index * bits / 8, bits / 8);
}

void sv_slot_mark(const struct sv_voice_format *format, uint8_t *slot, enum sv_scheme_id id)
{
	if (format->codec == SV_CODEC_OPUS)
		slot[0] = (uint8_t)((slot[0] & (TOC_CONFIGURATION | MARK_PADDED)) |
		                    (int)id << MARK_SCHEME_SHIFT);
}

void sv_slot_unmark(const struct sv_voice_format *format, uint8_t *slot)
{
	if (format->codec == SV_CODEC_OPUS)
		slot[0] = (uint8_t)((slot[0] & TOC_CONFIGURATION) | TOC_20_MS |
		                    (slot[0] & MARK_PADDED ? TOC_PADDED : 0));
}

enum sv_scheme_id sv_slot_scheme(const struct sv_voice_format *format, const uint8_t *slot)
{
	if (format->codec != SV_CODEC_OPUS)
		return SV_SCHEME_PLAIN;
	return (enum sv_scheme_id)((slot[0] >> MARK_SCHEME_SHIFT) % SV_SCHEME_COUNT);
}

uint16_t sv_report_pack(struct sv_report report)
{
	long steps = lround(report.loss * REPORT_LOSS_STEPS);

	return (uint16_t)((long)report.wanted << REPORT_SCHEME_SHIFT |
	                  SV_CLAMP(steps, 0, REPORT_LOSS_MAX));
}

struct sv_report sv_report_unpack(uint16_t bits)
{
	return (struct sv_report){
		.wanted = (enum sv_scheme_id)((bits >> REPORT_SCHEME_SHIFT) % SV_SCHEME_COUNT),
		.loss = (double)(bits & REPORT_LOSS_MAX) / REPORT_LOSS_STEPS,
	};
}
