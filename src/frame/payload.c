#include "frame/payload.h"

#include <math.h>
#include <string.h>

enum {
	/* Version 2's header is a byte: codec, frames less one, scheme. MELP with nothing else in
	 * its slots has no byte to spare, and its header is only the first two bits, both 0. */
	HEADER_CODEC_SHIFT = 6,
	HEADER_FRAMES_SHIFT = 3,
	SHORT_HEADER_BITS = 2,

	/* Opus's first byte (RFC 6716, 3.1) for one mono frame of 20 ms is cccc1000, or cccc1011 if
	 * the frame is padded. */
	TOC_CONFIGURATION = 0xf0,
	TOC_20_MS = 0x08,
	TOC_PADDED = 0x03,
	MARK_PADDED = 0x01,
	MARK_SCHEME_SHIFT = 1,

	MUSIC_PIECE_BYTES_MIN = 4,

	REPORT_SCHEME_BITS = 3,
};

const struct sv_scheme sv_schemes[SV_SCHEME_COUNT] = {
	[SV_SCHEME_COPY_1] = { 1, { { 1, { 1 } } } },
	[SV_SCHEME_COPY_2] = { 1, { { 1, { 2 } } } },
	[SV_SCHEME_COPY_3] = { 1, { { 1, { 3 } } } },
	[SV_SCHEME_SUM_1_2] = { 1, { { 2, { 1, 2 } } } },
	[SV_SCHEME_SUM_1_3] = { 1, { { 2, { 1, 3 } } } },
	[SV_SCHEME_TWO_COPIES] = { 2, { { 1, { 1 } }, { 1, { 2 } } } },
};

static const struct {
	unsigned bits;
	double steps; /* from no loss to all */
} report_loss[] = { [SV_PAYLOAD_1] = { 7, 200 }, [SV_PAYLOAD_2] = { 6, 100 } };

static bool is_bare_melp(const struct sv_layout *layout)
{
	return layout->codec == SV_CODEC_MELP && layout->slot_bytes == SV_MELP_FRAME_BYTES;
}

static size_t header_bits(const struct sv_layout *layout)
{
	if (layout->version == SV_PAYLOAD_1)
		return 0;
	return is_bare_melp(layout) ? SHORT_HEADER_BITS : 8;
}

static size_t slot_bits(const struct sv_layout *layout)
{
	return is_bare_melp(layout) ? SV_MELP_FRAME_BITS : 8 * layout->slot_bytes;
}

size_t sv_layout_payload_bytes(const struct sv_layout *layout)
{
	return (header_bits(layout) + layout->frames * slot_bits(layout) + 7) / 8;
}

unsigned sv_layout_piece_bytes(const struct sv_layout *layout)
{
	if (layout->codec == SV_CODEC_MELP)
		return SV_MELP_FRAME_BYTES;
	return layout->slot_bytes / (1 + sv_schemes[layout->scheme].parity_count);
}

static struct sv_layout read_header(uint8_t header, unsigned len)
{
	unsigned frames = (header >> HEADER_FRAMES_SHIFT) % SV_FRAMES_PER_PACKET_MAX + 1;

	if (!(header >> HEADER_CODEC_SHIFT))
		return (struct sv_layout){ SV_PAYLOAD_2, SV_CODEC_MELP,
			                   (8 * len - SHORT_HEADER_BITS) / SV_MELP_FRAME_BITS,
			                   SV_MELP_FRAME_BYTES, SV_SCHEME_PLAIN };
	return (struct sv_layout){ SV_PAYLOAD_2, header >> HEADER_CODEC_SHIFT, frames,
		                   (len - 1) / frames, header % SV_SCHEME_COUNT };
}

size_t sv_music_block_bytes(const struct sv_layout *layout)
{
	return (size_t)layout->frames * sv_layout_piece_bytes(layout);
}

size_t sv_music_block_offset(const struct sv_layout *layout, unsigned back)
{
	return 1 + back * sv_music_block_bytes(layout);
}

static bool is_playable_music(const struct sv_layout *layout)
{
	bool has_only_repeats = layout->scheme == SV_SCHEME_PLAIN ||
	                        layout->scheme == SV_SCHEME_COPY_1 ||
	                        layout->scheme == SV_SCHEME_TWO_COPIES;

	return layout->codec == SV_CODEC_MUSIC && layout->version != SV_PAYLOAD_1 &&
	       has_only_repeats && SV_FRAMES_PER_PACKET_MAX % layout->frames == 0 &&
	       sv_layout_piece_bytes(layout) >= MUSIC_PIECE_BYTES_MIN &&
	       sv_music_block_bytes(layout) <= SV_FRAME_BYTES_MAX;
}

static bool is_playable(const struct sv_layout *layout, const struct sv_voice_format *format)
{
	bool is_stand_in = layout->codec == SV_CODEC_MELP && format->codec == SV_CODEC_OPUS;
	unsigned pieces = 1 + sv_schemes[layout->scheme].parity_count;

	if (format->codec == SV_CODEC_MUSIC)
		return is_playable_music(layout);
	return (layout->codec == format->codec || is_stand_in) && layout->frames >= 1 &&
	       layout->frames <= SV_FRAMES_PER_PACKET_MAX &&
	       layout->slot_bytes >= sv_codec_info(layout->codec)->bytes_min &&
	       layout->slot_bytes >= pieces * sv_layout_piece_bytes(layout) &&
	       layout->slot_bytes <= SV_FRAME_BYTES_MAX;
}

bool sv_layout_read(struct sv_layout *layout, const struct sv_voice_format *format,
                    enum sv_payload_version version, const uint8_t *payload, size_t len)
{
	if (len == 0 || len > SV_PAYLOAD_MAX)
		return false;
	if (version == SV_PAYLOAD_1)
		*layout = (struct sv_layout){ version, format->codec, format->frames_per_packet,
			                      format->frame_bytes, SV_SCHEME_PLAIN };
	else
		*layout = read_header(payload[0], (unsigned)len);
	if (header_bits(layout) == SHORT_HEADER_BITS && payload[0] >> HEADER_CODEC_SHIFT)
		return false;
	return is_playable(layout, format) && sv_layout_payload_bytes(layout) == len;
}

/* Bits count from the highest of the first byte. The rest of the last byte written is cleared. */
static void copy_bits(uint8_t *to, size_t to_bit, const uint8_t *from, size_t from_bit,
                      size_t count)
{
	if ((to_bit | from_bit | count) % 8 == 0) {
		memcpy(to + to_bit / 8, from + from_bit / 8, count / 8);
		return;
	}
	for (size_t end = to_bit + count; to_bit < end; to_bit++, from_bit++) {
		unsigned bit = from[from_bit / 8] >> (7 - from_bit % 8) & 1U;
		unsigned before = to_bit % 8 ? to[to_bit / 8] : 0;

		to[to_bit / 8] = (uint8_t)(before | bit << (7 - to_bit % 8));
	}
}

static uint8_t header_of(const struct sv_layout *layout)
{
	if (is_bare_melp(layout))
		return 0;
	return (uint8_t)(layout->codec << HEADER_CODEC_SHIFT |
	                 (layout->frames - 1) << HEADER_FRAMES_SHIFT | layout->scheme);
}

void sv_music_payload_clear(const struct sv_layout *layout, uint8_t *payload)
{
	memset(payload, 0, sv_layout_payload_bytes(layout));
	payload[0] = header_of(layout);
}

static size_t slot_start(const struct sv_layout *layout, unsigned index)
{
	return header_bits(layout) + index * slot_bits(layout);
}

void sv_slot_store(const struct sv_layout *layout, uint8_t *payload, unsigned index,
                   const uint8_t *slot)
{
	if (index == 0 && layout->version != SV_PAYLOAD_1)
		payload[0] = header_of(layout);
	copy_bits(payload, slot_start(layout, index), slot, 0, slot_bits(layout));
}

void sv_slot_load(const struct sv_layout *layout, const uint8_t *payload, unsigned index,
                  uint8_t *slot)
{
	copy_bits(slot, 0, payload, slot_start(layout, index), slot_bits(layout));
}

void sv_slot_mark(const struct sv_layout *layout, uint8_t *slot)
{
	if (layout->codec == SV_CODEC_OPUS)
		slot[0] = (uint8_t)((slot[0] & (TOC_CONFIGURATION | MARK_PADDED)) |
		                    (int)layout->scheme << MARK_SCHEME_SHIFT);
}

void sv_slot_unmark(const struct sv_layout *layout, uint8_t *slot)
{
	if (layout->codec == SV_CODEC_OPUS)
		slot[0] = (uint8_t)((slot[0] & TOC_CONFIGURATION) | TOC_20_MS |
		                    (slot[0] & MARK_PADDED ? TOC_PADDED : 0));
}

enum sv_scheme_id sv_slot_scheme(const struct sv_layout *layout, const uint8_t *slot)
{
	if (layout->codec != SV_CODEC_OPUS)
		return layout->scheme;
	return (enum sv_scheme_id)((slot[0] >> MARK_SCHEME_SHIFT) % SV_SCHEME_COUNT);
}

uint16_t sv_report_pack(struct sv_report report, enum sv_payload_version version)
{
	unsigned loss_bits = report_loss[version].bits;
	long loss = lround(report.loss * report_loss[version].steps);
	unsigned rung = version == SV_PAYLOAD_1 ? 0 : report.rung;

	return (uint16_t)((rung << REPORT_SCHEME_BITS | report.scheme) << loss_bits |
	                  (unsigned)SV_CLAMP(loss, 0, (1 << loss_bits) - 1));
}

struct sv_report sv_report_unpack(uint16_t bits, enum sv_payload_version version)
{
	unsigned loss_bits = report_loss[version].bits, wishes = (unsigned)bits >> loss_bits;

	return (struct sv_report){
		.scheme = (enum sv_scheme_id)(wishes % SV_SCHEME_COUNT),
		.loss = (bits % (1U << loss_bits)) / report_loss[version].steps,
		.rung = version == SV_PAYLOAD_1 ? 0 : (wishes >> REPORT_SCHEME_BITS) % SV_RUNGS,
	};
}
