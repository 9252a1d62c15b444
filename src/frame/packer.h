/* The sending half of a call's voice: frames in, payloads of one size out, protected against as
 * much loss as the peer reports. Only creation allocates. One thread. */
#pragma once

#include "frame/format.h"

struct sv_packer;

/* NULL on failure. */
struct sv_packer *sv_packer_new(const struct sv_voice_format *format, struct sv_error *err);

/* Wipes the speech that it holds. Harmless on NULL. */
void sv_packer_free(struct sv_packer *packer);

/* Encodes a frame. On every frames_per_packet'th call it fills `payload` with
 * sv_voice_payload_bytes() and returns true. Payloads refer to those before them, so each must be
 * sent under the counter after the last, unless sv_packer_skip() came between. */
SV_MUST_USE bool sv_packer_put(struct sv_packer *packer, const float sound[static SV_FRAME_SAMPLES],
                               uint8_t *payload);

/* Says that the counter has jumped over some ticks. Drops the frames of an unfinished payload. */
void sv_packer_skip(struct sv_packer *packer);

/* Takes the peer's latest sv_playout_report(), as often as you like. Any value is safe. */
void sv_packer_hear_report(struct sv_packer *packer, uint16_t report);

/* The share of our packets that the peer last reported lost, from 0 to 1. */
double sv_packer_peer_loss(const struct sv_packer *packer);
