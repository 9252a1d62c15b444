#include "bench/whole_call.h"

#include <math.h>
#include <string.h>

#include "base/sound.h"
#include "bench/offload.h"
#include "bench/operations.h"
#include "bench/verify.h"
#include "channel/noise.h"
#include "channel/packet.h"

#define BUDGET (200 * SV_MS)

enum {
	ENDS = 2,
	PACKETS = SV_CALL_MINUTES * 60 * SV_SECOND / SV_FRAME_NS,
	HANDSHAKE_PAYLOAD = 64,
};

struct call {
	struct sv_identity *identities[ENDS];
	uint8_t chains[ENDS][SV_SECRET_BYTES];
	sv_time spent[SV_CALL_PARTS];
};

static const struct message {
	size_t count;
	enum sv_noise_token tokens[5];
} messages[] = {
	{ 2, { SV_NOISE_E, SV_NOISE_E1 } },
	{ 5, { SV_NOISE_E, SV_NOISE_EE, SV_NOISE_EKEM1, SV_NOISE_S, SV_NOISE_ES } },
	{ 2, { SV_NOISE_S, SV_NOISE_SE } },
};

static bool pass_message(const struct message *message, struct sv_noise *from, struct sv_noise *to)
{
	uint8_t datagram[SV_DATAGRAM_MAX], payload[SV_DATAGRAM_MAX] = { 0 }, *end = datagram;
	size_t len;

	for (size_t i = 0; i < message->count; i++)
		if (!sv_noise_write_token(from, message->tokens[i], &end))
			return false;
	sv_noise_write_payload(from, payload, HANDSHAKE_PAYLOAD, &end);
	struct sv_noise_input in = { datagram, (size_t)(end - datagram) };

	for (size_t i = 0; i < message->count; i++)
		if (!sv_noise_read_token(to, message->tokens[i], &in))
			return false;
	return sv_noise_read_payload(to, &in, payload, &len);
}

static bool shake_hands(struct call *call)
{
	struct sv_noise ends[ENDS];
	sv_time start = sv_now();

	for (size_t i = 0; i < ENDS; i++)
		sv_noise_start(&ends[i], SV_PROTOCOL_NAME, i == 0, call->identities[i],
		               (const uint8_t *)SV_MAGIC, strlen(SV_MAGIC));
	for (size_t i = 0; i < SV_COUNT(messages); i++)
		if (!pass_message(&messages[i], &ends[i % ENDS], &ends[(i + 1) % ENDS]))
			return false;
	for (size_t i = 0; i < ENDS; i++)
		sv_noise_split(&ends[i], call->chains);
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

		for (; counter < PACKETS && sv_epoch_of(counter) == epoch; counter++) {
			sv_store_be32(packet + SV_ADDRESSED_BYTES, counter);
			if (!sv_packet_seal(packet, SV_PACKET_BYTES, &keys[0], NULL) ||
			    !sv_packet_open(packet, SV_PACKET_BYTES, &keys[1], NULL))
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
