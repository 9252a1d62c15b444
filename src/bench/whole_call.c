#include "bench/whole_call.h"

#include <math.h>
#include <string.h>

#include "base/sound.h"
#include "bench/offload.h"
#include "bench/operations.h"
#include "bench/verify.h"
#include "channel/handshake.h"
#include "channel/packet.h"

#define BUDGET (200 * SV_MS)

enum {
	ENDS = 2,
	PACKETS = SV_CALL_MINUTES * 60 * SV_SECOND / SV_FRAME_NS,
};

struct call {
	struct sv_identity *identities[ENDS];
	uint8_t chains[ENDS][SV_SECRET_BYTES];
	sv_time spent[SV_CALL_PARTS];
};

/* Between peers who have saved each other. */
static bool shake_hands(struct call *call)
{
	const struct sv_identity *caller = call->identities[0], *listener = call->identities[1];
	struct sv_terms terms = { .format = SV_VOICE_FORMAT_DEFAULT, .suite = SV_SUITE_DEFAULT };
	struct sv_handshake ends[ENDS] = { { .pattern = SV_PATTERN_SAVED },
		                           { .pattern = SV_PATTERN_SAVED } };
	struct sv_noise_message message;
	struct sv_wire_datagram confirm;
	struct sv_handshake_payload proposal;
	sv_time start = sv_now();

	if (!sv_hello_write(&ends[0], &message, caller, &listener->public_key, NULL) ||
	    !sv_hello_read(&ends[1], &message, listener, NULL) ||
	    !sv_reply_write(&ends[1], &message, &caller->public_key) ||
	    !sv_reply_read(&ends[0], &message) ||
	    !sv_confirm_write(&ends[0], &confirm, &terms, &listener->public_key) ||
	    !sv_confirm_read(&ends[1], &proposal, confirm.bytes, confirm.len))
		return false;
	for (size_t i = 0; i < ENDS; i++)
		sv_noise_split(&ends[i].noise, call->chains);
	call->spent[SV_CALL_HANDSHAKE] += sv_now() - start;
	return true;
}

/* One direction: a sender and a receiver, each with its own chain of keys. */
static bool talk(struct call *call, const uint8_t *first_chain)
{
	uint8_t packet[SV_DATAGRAM_MAX] = { 0 }, chains[ENDS][SV_SECRET_BYTES];
	struct sv_epoch_key keys[ENDS];

	for (size_t i = 0; i < ENDS; i++)
		memcpy(chains[i], first_chain, SV_SECRET_BYTES);
	for (uint32_t counter = 0, epoch = 0; counter < PACKETS; epoch++) {
		sv_time start = sv_now();

		for (size_t i = 0; i < ENDS; i++)
			sv_epoch_next(&keys[i], chains[i], SV_SUITE_DEFAULT);
		sv_time keyed = sv_now();

		for (; counter < PACKETS && counter / SV_EPOCH_LENGTH == epoch; counter++) {
			sv_store_be32(packet + SV_ADDRESSED_BYTES, counter);
			size_t size = sv_packet_seal(packet, SV_PACKET_BYTES, SV_PACKET_BYTES,
			                             &keys[0], NULL);

			if (!sv_packet_open(packet, size, SV_PACKET_BYTES, &keys[1], NULL))
				return false;
		}
		call->spent[SV_CALL_REKEYING] += keyed - start;
		call->spent[SV_CALL_PACKETS] += sv_now() - keyed;
	}
	return true;
}

/* Repeats the call, and keeps each part's best time. */
static bool measure(struct sv_call_cost *cost, struct call *call, const char *kernel,
                    const struct sv_meter *meter, struct sv_error *err)
{
	double reading = sv_meter_read(meter);
	unsigned calls = 0;

	*cost = (struct sv_call_cost){ .bytes = (size_t)ENDS * PACKETS * SV_PACKET_BYTES };
	sv_kernel_prefer(kernel);
	for (sv_time end = sv_now() + BUDGET; !calls || sv_now() < end; calls++) {
		memset(call->spent, 0, sizeof call->spent);
		if (!shake_hands(call) || !talk(call, call->chains[0]) ||
		    !talk(call, call->chains[1]))
			return sv_fail_wrong_result(err, "a call", kernel ? kernel : "default",
			                            SV_PACKET_BYTES);
		for (size_t part = 0; part < SV_CALL_PARTS; part++)
			cost->ns[part] = fmin(calls ? cost->ns[part] : INFINITY,
			                      (double)call->spent[part] / ENDS);
	}
	cost->nanojoules = sv_meter_nanojoules_since(meter, reading) / calls / ENDS;
	for (size_t part = 0; part < SV_CALL_PARTS; part++)
		cost->total_ns += cost->ns[part];
	return true;
}

bool sv_time_whole_call(struct sv_call_timing *timing, const struct sv_meter *meter,
                        struct sv_error *err)
{
	struct call call = { .identities = { sv_identity_generate(), sv_identity_generate() } };
	bool ok = ((call.identities[0] && call.identities[1]) || sv_fail_memory(err)) &&
	          measure(&timing->software, &call, "portable", meter, err) &&
	          measure(&timing->accelerated, &call, NULL, meter, err);

	timing->has_engine = sv_offload_of(SV_SUITE_DEFAULT->name).is_external;
	if (ok && timing->has_engine)
		ok = measure(&timing->engine, &call, "openssl", meter, err);
	for (size_t i = 0; i < ENDS; i++)
		sv_identity_free(call.identities[i]);
	return ok;
}
