#include "frame/packer.h"

#include <string.h>

void sv_packer_init(struct sv_packer *packer, const struct sv_ladder *ladder)
{
	*packer = (struct sv_packer){ .ladder = *ladder,
		                      .layout = sv_rung_layout(ladder, 0, SV_SCHEME_PLAIN) };
}

void sv_packer_hear_report(struct sv_packer *packer, uint16_t report)
{
	packer->report = sv_report_unpack(report, packer->ladder.version);
}

static bool can_share_parity(const struct sv_layout *a, const struct sv_layout *b)
{
	if (a->codec == SV_CODEC_MUSIC && a->scheme != b->scheme)
		return false;
	return a->codec == b->codec && a->frames == b->frames &&
	       (a->codec == SV_CODEC_MELP || a->slot_bytes == b->slot_bytes);
}

static void begin_packet(struct sv_packer *packer)
{
	unsigned wanted = packer->report.rung;

	/* A packet's first frame is a multiple of its length. */
	if (packer->first_frame % sv_rung_format(&packer->ladder, wanted).frames_per_packet == 0)
		packer->rung = wanted;

	struct sv_layout layout =
		sv_rung_layout(&packer->ladder, packer->rung, packer->report.scheme);

	if (!can_share_parity(&layout, &packer->layout))
		packer->packets = 0;
	if (packer->packets < SV_SCHEME_REACH && layout.codec != SV_CODEC_MUSIC)
		layout.scheme = SV_SCHEME_PLAIN;
	packer->layout = layout;
}

struct sv_coding sv_packer_next_coding(struct sv_packer *packer)
{
	const struct sv_layout *layout = &packer->layout;

	if (packer->frames == 0)
		begin_packet(packer);
	if (layout->codec == SV_CODEC_MUSIC)
		return (struct sv_coding){ layout->codec, (unsigned)sv_music_block_bytes(layout),
			                   .frames = layout->frames, .part = packer->frames };
	return (struct sv_coding){ layout->codec, sv_layout_piece_bytes(layout),
		                   .has_rough_copy = layout->scheme == SV_SCHEME_ROUGH_COPY };
}

static uint8_t *slot_before(struct sv_packer *packer, unsigned back, unsigned index)
{
	return packer->slots[(packer->packets - back) % SV_COUNT(packer->slots)][index];
}

static void add_parity(struct sv_packer *packer, const struct sv_parity *parity, uint8_t *piece,
                       size_t bytes)
{
	for (unsigned t = 0; t < parity->term_count; t++) {
		const uint8_t *earlier = slot_before(packer, parity->back[t], packer->frames);

		for (size_t i = 0; i < bytes; i++)
			piece[i] ^= earlier[i];
	}
}

static void fill_slot(struct sv_packer *packer, const uint8_t *frame)
{
	const struct sv_scheme *scheme = &sv_schemes[packer->layout.scheme];
	size_t bytes = sv_layout_piece_bytes(&packer->layout);
	uint8_t *slot = slot_before(packer, 0, packer->frames);

	memset(slot, 0, packer->layout.slot_bytes);
	memcpy(slot, frame, bytes);
	sv_slot_mark(&packer->layout, slot);
	for (unsigned p = 0; p < scheme->parity_count; p++)
		add_parity(packer, &scheme->parity[p], slot + (1 + p) * bytes, bytes);
}

static void store_slots(struct sv_packer *packer, uint8_t *payload)
{
	for (unsigned i = 0; i < packer->layout.frames; i++)
		sv_slot_store(&packer->layout, payload, i, slot_before(packer, 0, i));
}

static void store_blocks(struct sv_packer *packer, const uint8_t *block, uint8_t *payload)
{
	const struct sv_layout *layout = &packer->layout;
	uint64_t repeats = SV_MIN(sv_schemes[layout->scheme].parity_count, packer->packets);
	size_t bytes = sv_music_block_bytes(layout);

	memcpy(slot_before(packer, 0, 0), block, bytes);
	sv_music_payload_clear(layout, payload);
	for (unsigned back = 0; back <= repeats; back++)
		memcpy(payload + sv_music_block_offset(layout, back), slot_before(packer, back, 0),
		       bytes);
}

bool sv_packer_put(struct sv_packer *packer, const uint8_t *frame, struct sv_payload *payload)
{
	const struct sv_layout *layout = &packer->layout;
	unsigned frames_per_count = layout->version == SV_PAYLOAD_1 ? layout->frames : 1;

	if (layout->codec != SV_CODEC_MUSIC)
		fill_slot(packer, frame);
	if (++packer->frames < layout->frames)
		return false;
	if (layout->codec == SV_CODEC_MUSIC)
		store_blocks(packer, frame, payload->bytes);
	else
		store_slots(packer, payload->bytes);
	payload->len = sv_layout_payload_bytes(layout);
	payload->counter = (uint32_t)(packer->first_frame / frames_per_count);
	packer->first_frame += layout->frames;
	packer->frames = 0;
	packer->packets++;
	return true;
}

void sv_packer_skip(struct sv_packer *packer, unsigned frames)
{
	uint64_t length = packer->layout.frames;

	packer->first_frame += (packer->frames + frames + length - 1) / length * length;
	packer->frames = 0;
	packer->packets = 0;
}
