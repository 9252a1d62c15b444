#include "bench/frames.h"

#include <sodium.h>
#include <stdlib.h>

#include "bench/babble.h"
#include "bench/operations.h"
#include "bench/timing.h"
#include "bench/verify.h"
#include "channel/packet.h"
#include "frame/codec.h"

enum {
	FRAMES = 200,
	FRAMES_PER_OPENING = 10, /* the reference's RSA is slow to open */
	OPENINGS = FRAMES / FRAMES_PER_OPENING,
};

struct stage {
	struct sv_encoder *encoder;
	struct sv_epoch_key key;
	double total[FRAMES], sealing[FRAMES], opening[OPENINGS];
};

struct trial {
	struct stage stages[SV_STAGES];
	union sv_frame_secret secret;
	union sv_frame_public public_key;
	size_t contents_len;
};

static void make_frame_keys(struct trial *trial, const struct sv_suite *suite)
{
	sv_stage_select(SV_STAGE_HARDWARE);
	if (suite->id == SV_SUITE_NTRU) {
		sv_ntru_keygen(trial->public_key.ntru, trial->secret.ntru);
	} else if (suite->calls_only) {
		sv_rsa_generate(&trial->secret.rsa, suite->id == SV_SUITE_RSA_1024 ? 1024 : 2048);
		trial->public_key.rsa = trial->secret.rsa.public_key;
	}
}

static void make_epoch_key(struct sv_epoch_key *key, enum sv_stage stage,
                           const struct sv_suite *suite)
{
	const struct sv_kernel *table =
		sv_operation_kernel(sv_operation_named("aes-128-key"), "table");
	uint8_t chain[SV_SECRET_BYTES];

	randombytes_buf(chain, sizeof chain);
	sv_stage_select(stage);
	sv_epoch_next(key, chain, suite);
	if (stage == SV_STAGE_OPTIMISED &&
	    (suite->id == SV_SUITE_AES_128_CBC || suite->id == SV_SUITE_AES_128_CTR)) {
		sv_aes_init_with(&key->suite_key.aes, table, key->cipher_secret, 16);
		sv_aes_init_with(&key->suite_key.iv, table, chain, 16);
	}
}

static bool time_frame(struct trial *trial, struct stage *stage, uint32_t number,
                       const float *sound)
{
	uint8_t packet[SV_DATAGRAM_MAX] = { 0 };

	sv_store_be32(packet + SV_ADDRESSED_BYTES, number);
	sv_time start = sv_now();

	sv_encode(stage->encoder, sound, packet + SV_HEADER_BYTES + SV_INBAND_BYTES);
	sv_time encoded = sv_now();
	size_t len = trial->contents_len;
	size_t size = sv_packet_seal(packet, len, len, &stage->key, &trial->public_key);
	sv_time sealed = sv_now();

	stage->total[number] = (double)(sealed - start);
	stage->sealing[number] = (double)(sealed - encoded);
	if (!size || number % FRAMES_PER_OPENING)
		return size > 0;
	start = sv_now();
	bool ok = sv_packet_open(packet, size, len, &stage->key, &trial->secret) == len;

	stage->opening[number / FRAMES_PER_OPENING] = (double)(sv_now() - start);
	return ok;
}

/* The stages take turns at each frame, so that they meet the same conditions. */
static bool run_trial(struct trial *trial, const struct sv_frame_timing *timing,
                      struct sv_error *err)
{
	struct sv_babble babble = { 0 };
	float sound[SV_FRAME_SAMPLES];

	trial->contents_len = SV_INBAND_BYTES + timing->format.frame_bytes;
	make_frame_keys(trial, timing->suite);
	for (enum sv_stage stage = 0; stage < timing->stage_count; stage++) {
		make_epoch_key(&trial->stages[stage].key, stage, timing->suite);
		if (!(trial->stages[stage].encoder = sv_encoder_new(&timing->format, err)))
			return false;
	}
	for (uint32_t number = 0; number < FRAMES; number++) {
		sv_babble_next(&babble, sound);
		/* The first to go pays to teach the branch predictor this frame, so that rotates.
		 */
		for (unsigned turn = 0; turn < timing->stage_count; turn++) {
			enum sv_stage stage =
				(enum sv_stage)((number + turn) % timing->stage_count);

			sv_stage_select(stage);
			if (!time_frame(trial, &trial->stages[stage], number, sound))
				return sv_fail_wrong_result(err, timing->suite->name,
				                            sv_stage_name(stage),
				                            trial->contents_len);
		}
	}
	return true;
}

bool sv_time_frames(struct sv_frame_timing *timing, enum sv_codec codec,
                    const struct sv_suite *suite, struct sv_error *err)
{
	if (!sv_voice_format_choose(&timing->format, sv_codec_name(codec), 0, 1, err))
		return false;
	timing->suite = suite;
	timing->stage_count = sv_stage_count(suite->name);
	timing->wire_bytes = sv_packet_bytes(suite, timing->format.frame_bytes);
	struct trial *trial = calloc(1, sizeof *trial);

	if (!trial)
		return sv_fail_memory(err);
	bool ok = run_trial(trial, timing, err);

	for (size_t i = 0; i < timing->stage_count; i++) {
		struct stage *stage = &trial->stages[i];

		timing->stages[i].ns = sv_percentile(stage->total, FRAMES, 0.5);
		timing->stages[i].p99_ns = sv_percentile(stage->total, FRAMES, 0.99);
		timing->stages[i].seal_ns = sv_percentile(stage->sealing, FRAMES, 0.5);
		timing->stages[i].open_ns = sv_percentile(stage->opening, OPENINGS, 0.5);
		timing->stages[i].share =
			(timing->stages[i].ns + timing->stages[i].open_ns) / SV_FRAME_NS;
		sv_encoder_free(stage->encoder);
	}
	free(trial);
	return ok;
}
