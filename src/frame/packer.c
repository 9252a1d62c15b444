#include "frame/packer.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "frame/codec.h"
#include "frame/payload.h"

enum {
	PACKETS_KEPT = SV_SCHEME_REACH + 1,
};

struct sv_packer {
	struct sv_voice_format format;
	struct sv_encoder *encoder;
	struct sv_report report;
	uint64_t packets; /* finished since the start or the last skip */
	unsigned frames;  /* in the unfinished one */
	uint8_t slots[PACKETS_KEPT][SV_FRAMES_PER_PACKET_MAX][SV_FRAME_BYTES_MAX];
};

struct sv_packer *sv_packer_new(const struct sv_voice_format *format, struct sv_error *err)
{
	struct sv_packer *packer = calloc(1, sizeof *packer);

	if (!packer) {
		(void)sv_fail_memory(err);
		return NULL;
	}
	packer->format = *format;
	packer->encoder = sv_encoder_new(format, err);
	if (packer->encoder)
		return packer;
	free(packer);
	return NULL;
}

void sv_packer_free(struct sv_packer *packer)
{
	if (!packer)
		return;
	sv_encoder_free(packer->encoder);
	sv_wipe(packer, sizeof *packer);
	free(packer);
}

static uint8_t *slot_before(struct sv_packer *packer, unsigned back)
{
	return packer->slots[(packer->packets - back) % PACKETS_KEPT][packer->frames];
}

static enum sv_scheme_id choose_scheme(const struct sv_packer *packer)
{
	/* Parity must not reach back to counters that were skipped. */
	if (packer->packets < SV_SCHEME_REACH ||
	    !sv_scheme_fits(packer->report.wanted, &packer->format))
		return SV_SCHEME_PLAIN;
	return packer->report.wanted;
}

static void add_parity(struct sv_packer *packer, const struct sv_parity *parity, uint8_t *piece,
                       size_t bytes)
{
	for (unsigned t = 0; t < parity->term_count; t++) {
		const uint8_t *earlier = slot_before(packer, parity->back[t]);

		for (size_t i = 0; i < bytes; i++)
			piece[i] ^= earlier[i];
	}
}

static void fill_slot(struct sv_packer *packer, const float sound[static SV_FRAME_SAMPLES])
{
	enum sv_scheme_id id = choose_scheme(packer);
	size_t bytes = sv_scheme_piece_bytes(id, &packer->format);
	uint8_t *slot = slot_before(packer, 0);

	memset(slot, 0, packer->format.frame_bytes);
	sv_encode_sized(packer->encoder, sound, slot, bytes, id == SV_SCHEME_ROUGH_COPY);
	sv_slot_mark(&packer->format, slot, id);
	for (unsigned p = 0; p < sv_schemes[id].parity_count; p++)
		add_parity(packer, &sv_schemes[id].parity[p], slot + (1 + p) * bytes, bytes);
}

bool sv_packer_put(struct sv_packer *packer, const float sound[static SV_FRAME_SAMPLES],
                   uint8_t *payload)
{
	fill_slot(packer, sound);
	if (++packer->frames < packer->format.frames_per_packet)
		return false;
	for (unsigned i = 0; i < packer->frames; i++)
		sv_slot_store(&packer->format, payload, i,
		              packer->slots[packer->packets % PACKETS_KEPT][i]);
	packer->frames = 0;
	packer->packets++;
	return true;
}

void sv_packer_skip(struct sv_packer *packer)
{
	packer->frames = 0;
	packer->packets = 0;
}

void sv_packer_hear_report(struct sv_packer *packer, uint16_t report)
{
	packer->report = sv_report_unpack(report);
}

double sv_packer_peer_loss(const struct sv_packer *packer)
{
	return packer->report.loss;
}
