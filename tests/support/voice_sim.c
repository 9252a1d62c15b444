#include "voice_sim.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/prng.h"
#include "frame/packer.h"

enum {
	IN_FLIGHT_MAX = 1024,
	CANNED_PACKETS = 128,
	REPORT_TICKS = 8, /* the way back takes up to this many */
};

#define START (1000 * SV_SECOND) /* the monotonic clock does not begin with the call */
#define SPEAKER_DELAY (3 * SV_MS)
#define WAKE_JITTER (100 * SV_US)

struct packet {
	uint32_t counter;
	sv_time sent, arrival;
	uint8_t payload[SV_PAYLOAD_MAX];
};

struct sim {
	const struct sim_scene *scene;
	struct sv_packer *packer;
	struct sv_playout *playout;
	struct sv_prng network_prng, wake_prng;

	int64_t ticks;
	uint32_t counter;
	bool in_burst;
	uint16_t report;
	uint8_t canned[CANNED_PACKETS][SV_PAYLOAD_MAX];
	sv_time sent[IN_FLIGHT_MAX]; /* by counter */

	struct packet in_flight[IN_FLIGHT_MAX];
	size_t in_flight_count;

	unsigned marks[SIM_SECONDS_MAX];
	struct sim_outcome outcome;
};

static sv_time from_seconds(double seconds)
{
	return (sv_time)(seconds * SV_SECOND);
}

static bool is_within(struct sim_span span, sv_time time)
{
	return time >= from_seconds(span.from) && time < from_seconds(span.to);
}

static bool is_lost(struct sim *sim, const struct sim_network *network)
{
	double draw = sv_prng_unit(&sim->network_prng), loss = network->loss;

	if (network->burst <= 1)
		return draw < loss;
	sim->in_burst = sim->in_burst ? draw >= 1 / network->burst
	                              : draw < loss / (1 - loss) / network->burst;
	return sim->in_burst;
}

static void launch(struct sim *sim, const struct packet *packet)
{
	if (sim->in_flight_count < IN_FLIGHT_MAX)
		sim->in_flight[sim->in_flight_count++] = *packet;
}

static void transmit(struct sim *sim, struct packet *packet)
{
	const struct sim_scene *scene = sim->scene;
	const struct sim_network *network =
		is_within(scene->spell, packet->sent) ? &scene->spell_network : &scene->network;
	double extra_ms = -network->jitter_ms * log(1 - sv_prng_unit(&sim->network_prng));
	sv_time released = is_within(scene->stall, packet->sent) ? from_seconds(scene->stall.to)
	                                                         : packet->sent;

	if (is_lost(sim, network))
		return;
	packet->arrival = released + from_seconds((network->delay_ms + extra_ms) / 1000);
	launch(sim, packet);
	if (sv_prng_unit(&sim->network_prng) < network->duplicate) {
		packet->arrival += from_seconds(sv_prng_unit(&sim->network_prng) / 2);
		launch(sim, packet);
	}
}

static void encode(struct sim *sim, uint8_t *payload)
{
	const struct sim_scene *scene = sim->scene;
	size_t at = (size_t)sim->ticks * scene->format.frames_per_packet * SV_FRAME_SAMPLES;
	uint8_t *canned = sim->canned[sim->ticks % CANNED_PACKETS];
	float frame[SV_FRAME_SAMPLES];

	for (bool done = scene->is_canned && sim->ticks >= CANNED_PACKETS; !done;) {
		for (size_t i = 0; i < SV_FRAME_SAMPLES; i++)
			frame[i] = scene->speech[at++ % scene->speech_samples];
		done = sv_packer_put(sim->packer, frame, canned);
	}
	memcpy(payload, canned, sv_voice_payload_bytes(&scene->format));
}

static sv_time next_tick(const struct sim *sim)
{
	return (sv_time)((double)((sim->ticks + 1) * sv_voice_tick(&sim->scene->format)) /
	                 (1 + sim->scene->sender_ppm / 1e6));
}

static void tick(struct sim *sim)
{
	struct packet packet = { .counter = sim->counter, .sent = next_tick(sim) };

	if (sim->ticks % REPORT_TICKS == 0) {
		sv_packer_hear_report(sim->packer, sim->report);
		sim->report = sv_playout_report(sim->playout);
	}
	if (is_within(sim->scene->sender_stopped, packet.sent)) {
		sv_packer_skip(sim->packer);
		sim->counter++;
	} else if (!is_within(sim->scene->sender_frozen, packet.sent)) {
		encode(sim, packet.payload);
		sim->sent[sim->counter++ % IN_FLIGHT_MAX] = packet.sent;
		transmit(sim, &packet);
	}
	sim->ticks++;
}

/* A process that was stopped first sees its packets when it runs again. */
static sv_time seen_at(const struct sim *sim, sv_time arrival)
{
	struct sim_span stopped = sim->scene->receiver_stopped;

	return is_within(stopped, arrival) ? from_seconds(stopped.to) : arrival;
}

static void deliver(struct sim *sim, sv_time now)
{
	for (;;) {
		struct packet *first = NULL;

		for (size_t i = 0; i < sim->in_flight_count; i++)
			if (!first || sim->in_flight[i].arrival < first->arrival)
				first = &sim->in_flight[i];
		if (!first || first->arrival > now)
			return;
		sv_playout_put(sim->playout, first->counter, first->payload,
		               START + seen_at(sim, first->arrival));
		*first = sim->in_flight[--sim->in_flight_count];
	}
}

static void observe(struct sim *sim, sv_time now)
{
	struct sim_outcome *outcome = &sim->outcome;
	struct sv_playout_stats stats = sv_playout_stats(sim->playout);
	size_t second = (size_t)SV_MIN(now / SV_SECOND, SIM_SECONDS_MAX - 1);

	if (stats.last.decoded_at == START + now) {
		sim->marks[second]++;
		outcome->delay_ms[second] +=
			sv_milliseconds(now - sim->sent[stats.last.counter % IN_FLIGHT_MAX]);
	}
	outcome->concealed[second] += (unsigned)(stats.concealed - outcome->stats.concealed);
	outcome->stats = stats;
}

static size_t play(struct sim *sim, sv_time due, float sound[static SV_PIECE_MAX])
{
	sv_time now = due + (sv_time)sv_prng_below(&sim->wake_prng, WAKE_JITTER);

	while (next_tick(sim) <= now)
		tick(sim);
	if (is_within(sim->scene->receiver_stopped, now)) {
		memset(sound, 0, SV_FRAME_SAMPLES * sizeof *sound);
		return SV_FRAME_SAMPLES;
	}
	deliver(sim, now);

	size_t count =
		sv_playout_next(sim->playout, sound, START + now, START + due + SPEAKER_DELAY);

	observe(sim, now);
	return count;
}

const struct sim_outcome *sim_run(const struct sim_scene *scene)
{
	static struct sim sim;
	struct sv_error err;
	size_t total = (size_t)(scene->seconds * SV_SAMPLE_RATE);

	memset(&sim, 0, sizeof sim);
	sim.scene = scene;
	sim.counter = scene->first_counter;
	sim.network_prng.state = scene->seed;
	sim.wake_prng.state = ~scene->seed;
	sim.packer = sv_packer_new(&scene->format, &err);
	sim.playout = sv_playout_new(&scene->format, &err);
	if (!sim.packer || !sim.playout)
		abort();
	for (size_t played = 0, count; played < total; played += count) {
		float sound[SV_PIECE_MAX];

		count = play(&sim, sv_samples_to_time((int64_t)played), sound);
		if (scene->heard)
			memcpy(scene->heard + played, sound,
			       SV_MIN(count, total - played) * sizeof *sound);
	}
	for (size_t s = 0; s < SIM_SECONDS_MAX; s++)
		sim.outcome.delay_ms[s] =
			sim.marks[s] ? sim.outcome.delay_ms[s] / sim.marks[s] : NAN;
	sim.outcome.reported_loss = sv_packer_peer_loss(sim.packer);
	sv_packer_free(sim.packer);
	sv_playout_free(sim.playout);
	return &sim.outcome;
}

void sim_make_speech(float *speech, size_t count)
{
	struct sv_prng prng = { 1 };
	double phase = 0;

	for (size_t i = 0; i < count; i++) {
		double t = (double)i / SV_SAMPLE_RATE, in_phrase = fmod(t, 1.44), voice = 0;
		double level = in_phrase < 1.2 ? fabs(sin(M_PI * in_phrase / 0.3)) : 0;

		phase += 2 * M_PI * (140 + 30 * sin(2.2 * t) + 10 * sin(7.1 * t)) / SV_SAMPLE_RATE;
		for (int harmonic = 1; harmonic <= 8; harmonic++)
			voice += sin(harmonic * phase) / harmonic;
		speech[i] = (float)(0.1 * level * voice +
		                    (0.0002 + 0.004 * level) * (sv_prng_unit(&prng) - 0.5));
	}
}
