#include "voice_sim.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/prng.h"
#include "frame/encoder_pool.h"
#include "frame/music_playout.h"
#include "frame/packer.h"
#include "frame/reception.h"

enum {
	IN_FLIGHT_MAX = 1024,
	CANNED_FRAMES = 128,
	REPORT_FRAMES = 4, /* a report leaves this often */
	REPORTS_MAX = 64,
	HEADER_BYTES = 54, /* IPv4, UDP and ours */
	RIVAL_PACKET_BITS = 12000,
};

#define TRACE_STEP (2500 * SV_US)
#define START (1000 * SV_SECOND) /* the monotonic clock does not begin with the call */
#define SPEAKER_DELAY (3 * SV_MS)
#define WAKE_JITTER (100 * SV_US)

struct packet {
	sv_time sent, arrival;
	struct sv_payload payload;
};

struct report {
	uint16_t bits;
	sv_time arrival;
};

struct sim {
	const struct sim_scene *scene;
	struct sv_packer packer;
	struct sv_encoder_pool *encoders;
	struct sv_encoder_use encoding;
	struct sv_reception reception;
	struct sv_playout *playout; /* one or the other */
	struct sv_music_playout *music;
	struct sv_prng network_prng, wake_prng;

	int64_t ticks, frames; /* of the sender's clock; encoded */
	unsigned missed;
	bool in_burst;
	struct report reports[REPORTS_MAX];
	size_t reports_sent, reports_heard;
	struct {
		struct sv_coding coding;
		uint8_t frame[SV_FRAME_BYTES_MAX];
	} canned[CANNED_FRAMES];
	sv_time sent[IN_FLIGHT_MAX]; /* by the counter of a mark */

	sv_time busy_until;                   /* the bottleneck */
	double rival_window, rival_threshold; /* in bits */
	sv_time rival_next, rival_calm_from;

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

static size_t second_of(sv_time time)
{
	return (size_t)SV_MIN(time / SV_SECOND, SIM_SECONDS_MAX - 1);
}

static const struct sim_network *network_at(const struct sim *sim, sv_time time)
{
	return is_within(sim->scene->spell, time) ? &sim->scene->spell_network
	                                          : &sim->scene->network;
}

static sv_time queue_at(const struct sim *sim, sv_time time)
{
	return network_at(sim, time)->kbit_per_s > 0 ? SV_MAX(sim->busy_until - time, 0) : 0;
}

/* When it has passed the bottleneck, or SV_NEVER. */
static sv_time enqueue(struct sim *sim, sv_time time, size_t bits)
{
	const struct sim_network *network = network_at(sim, time);

	if (network->kbit_per_s == 0)
		return time;
	if (sv_milliseconds(queue_at(sim, time)) > network->queue_ms)
		return SV_NEVER;
	sim->busy_until = SV_MAX(sim->busy_until, time) +
	                  from_seconds((double)bits / network->kbit_per_s / 1000);
	return sim->busy_until;
}

/* Reno, paced: it doubles its window each round trip, then adds a packet, and halves it at a loss.
 */
static void run_rival(struct sim *sim, sv_time until)
{
	const struct sim_network *network = network_at(sim, until);

	if (network->rival_kbit == 0 || sim->rival_window == 0) {
		sim->rival_window = network->rival_kbit * 1000;
		sim->rival_threshold = INFINITY;
		sim->rival_next = until;
		return;
	}
	for (sv_time now; (now = sim->rival_next) <= until;) {
		double trip = sv_seconds(queue_at(sim, now)) + (2 * network->delay_ms + 5) / 1000;

		if (enqueue(sim, now, RIVAL_PACKET_BITS) != SV_NEVER) {
			sim->rival_window += RIVAL_PACKET_BITS *
			                     (sim->rival_window < sim->rival_threshold
			                              ? 1
			                              : RIVAL_PACKET_BITS / sim->rival_window);
		} else if (now >= sim->rival_calm_from) {
			sim->rival_threshold = sim->rival_window =
				SV_MAX(sim->rival_window / 2, 2 * RIVAL_PACKET_BITS);
			sim->rival_calm_from = now + from_seconds(trip);
		}
		sim->rival_next += from_seconds(trip * RIVAL_PACKET_BITS / sim->rival_window);
	}
}

static void transmit(struct sim *sim, struct packet *packet)
{
	const struct sim_scene *scene = sim->scene;
	const struct sim_network *network = network_at(sim, packet->sent);
	double extra_ms = -network->jitter_ms * log(1 - sv_prng_unit(&sim->network_prng));
	double *queue_ms = &sim->outcome.queue_ms[second_of(packet->sent)];

	run_rival(sim, packet->sent);
	*queue_ms = SV_MAX(*queue_ms, sv_milliseconds(queue_at(sim, packet->sent)));
	if (is_lost(sim, network))
		return;

	sv_time released = enqueue(sim, packet->sent, 8 * (packet->payload.len + HEADER_BYTES));

	if (released == SV_NEVER)
		return;
	if (is_within(scene->stall, packet->sent))
		released = from_seconds(scene->stall.to);
	if (scene->trace_ms)
		extra_ms += scene->trace_ms[(size_t)(packet->sent / TRACE_STEP) % scene->trace_len];
	packet->arrival = released + from_seconds((network->delay_ms + extra_ms) / 1000);
	launch(sim, packet);
	if (sv_prng_unit(&sim->network_prng) < network->duplicate) {
		packet->arrival += from_seconds(sv_prng_unit(&sim->network_prng) / 2);
		launch(sim, packet);
	}
}

static const uint8_t *encode(struct sim *sim)
{
	const struct sim_scene *scene = sim->scene;
	struct sv_encoder_use *use = &sim->encoding;
	struct sv_coding coding = sv_packer_next_coding(&sim->packer);
	size_t channels = sv_voice_channels(&scene->format);
	size_t length = sv_voice_frame_samples(&scene->format) * channels;
	size_t can = (size_t)sim->frames % CANNED_FRAMES, at = (size_t)sim->frames++ * length;
	const struct sv_coding *canned = &sim->canned[can].coding;
	bool has_onset = sim->music && sim->frames <= 2L * CANNED_FRAMES; /* it would click */
	float frame[SV_FRAME_SAMPLES];

	if (scene->is_canned && !has_onset && canned->bytes == coding.bytes &&
	    canned->frames == coding.frames && canned->part == coding.part)
		return sim->canned[can].frame;
	for (size_t i = 0; i < length; i++)
		frame[i] = scene->speech[at++ % (scene->speech_samples * channels)];
	use->coding = sim->canned[can].coding = coding;
	sv_encoder_pool_run(sim->encoders, frame, &use, 1);
	return memcpy(sim->canned[can].frame, use->frame, coding.bytes);
}

static sv_time next_tick(const struct sim *sim)
{
	return (sv_time)((double)((sim->ticks + 1) * sv_voice_frame_time(&sim->scene->format)) /
	                 (1 + sim->scene->sender_ppm / 1e6));
}

/* A process that was stopped first sees its packets when it runs again. */
static sv_time seen_at(const struct sim *sim, sv_time arrival)
{
	struct sim_span stopped = sim->scene->receiver_stopped;

	return is_within(stopped, arrival) ? from_seconds(stopped.to) : arrival;
}

static void put(struct sim *sim, const struct sv_received_packet *packet)
{
	if (sim->music)
		sv_music_playout_put(sim->music, packet);
	else
		sv_playout_put(sim->playout, packet);
}

static void deliver(struct sim *sim, sv_time now)
{
	for (;;) {
		struct packet *first = NULL;

		for (size_t i = 0; i < sim->in_flight_count; i++)
			if (!first || sim->in_flight[i].arrival < first->arrival)
				first = &sim->in_flight[i];
		if (!first || seen_at(sim, first->arrival) > now)
			return;

		const struct sv_payload *payload = &first->payload;
		struct sv_received_packet packet;

		if (sv_reception_take(&sim->reception, payload->counter, payload->bytes,
		                      payload->len, START + seen_at(sim, first->arrival), &packet))
			put(sim, &packet);
		*first = sim->in_flight[--sim->in_flight_count];
	}
}

static void carry_reports(struct sim *sim, sv_time now)
{
	const struct sim_network *network = network_at(sim, now);
	sv_time way_back = from_seconds(network->delay_ms / 1000) +
	                   2 * sv_voice_frame_time(&sim->scene->format) +
	                   (network->is_one_way ? 0 : queue_at(sim, now));

	deliver(sim, now);
	if (sim->ticks % REPORT_FRAMES == 0 && sim->reports_sent - sim->reports_heard < REPORTS_MAX)
		sim->reports[sim->reports_sent++ % REPORTS_MAX] =
			(struct report){ sv_reception_report(&sim->reception), now + way_back };
	while (sim->reports_heard < sim->reports_sent &&
	       sim->reports[sim->reports_heard % REPORTS_MAX].arrival <= now)
		sv_packer_hear_report(&sim->packer,
		                      sim->reports[sim->reports_heard++ % REPORTS_MAX].bits);
}

static void send_frame(struct sim *sim, sv_time now)
{
	struct sim_outcome *outcome = &sim->outcome;
	struct packet packet = { .sent = now };

	if (sim->missed)
		sv_packer_skip(&sim->packer, sim->missed);
	sim->missed = 0;

	uint64_t mark = sim->packer.first_frame / sim->scene->format.frames_per_packet;

	if (!sv_packer_put(&sim->packer, encode(sim), &packet.payload))
		return;
	sim->sent[mark % IN_FLIGHT_MAX] = now;
	outcome->rung[second_of(now)] = SV_MAX(outcome->rung[second_of(now)], sim->packer.rung);
	if (sv_seconds(now) < sim->scene->seconds - 0.1) /* the last piece may end anywhere */
		outcome->sizes_digest = (outcome->sizes_digest * 1193 + packet.payload.len) * 8191 +
		                        packet.payload.counter;
	transmit(sim, &packet);
}

static void tick(struct sim *sim)
{
	sv_time now = next_tick(sim);

	carry_reports(sim, now);
	if (is_within(sim->scene->sender_stopped, now))
		sim->missed++;
	else if (!is_within(sim->scene->sender_frozen, now))
		send_frame(sim, now);
	sim->ticks++;
}

static void observe(struct sim *sim, sv_time now)
{
	struct sim_outcome *outcome = &sim->outcome;
	struct sv_playout_stats stats =
		sim->music ? sv_music_playout_stats(sim->music) : sv_playout_stats(sim->playout);
	size_t second = second_of(now);

	sv_reception_add_stats(&sim->reception, &stats, START + now);
	if (stats.last.decoded_at == START + now) {
		sim->marks[second]++;
		outcome->delay_ms[second] +=
			sv_milliseconds(now - sim->sent[stats.last.counter % IN_FLIGHT_MAX]);
	}
	outcome->concealed[second] += (unsigned)(stats.concealed - outcome->stats.concealed);
	outcome->stats = stats;
}

static size_t play(struct sim *sim, sv_time due, float sound[static SV_BLOCK_MAX * SV_CHANNELS_MAX])
{
	sv_time now = due + (sv_time)sv_prng_below(&sim->wake_prng, WAKE_JITTER);

	while (next_tick(sim) <= now)
		tick(sim);
	if (is_within(sim->scene->receiver_stopped, now)) {
		memset(sound, 0, sizeof *sound * SV_FRAME_SAMPLES * SV_CHANNELS_MAX);
		return SV_FRAME_SAMPLES;
	}
	deliver(sim, now);

	struct sv_music_turn turn = { START + now, START + due, START + due + SPEAKER_DELAY };
	size_t count = sim->music ? sv_music_playout_next(sim->music, sound, &turn)
	                          : sv_playout_next(sim->playout, sound, turn.now, turn.heard_at);

	observe(sim, now);
	return count;
}

const struct sim_outcome *sim_run(const struct sim_scene *scene)
{
	static struct sim sim;
	struct sv_ladder ladder = { scene->format,
		                    scene->is_version_1 ? SV_PAYLOAD_1 : SV_PAYLOAD_2,
		                    scene->keeps_codec };
	struct sv_error err;
	size_t total = (size_t)(scene->seconds * SV_SAMPLE_RATE);
	size_t channels = sv_voice_channels(&scene->format);

	memset(&sim, 0, sizeof sim);
	sim.scene = scene;
	sim.busy_until = from_seconds(scene->backlog_ms / 1000);
	sim.network_prng.state = scene->seed;
	sim.wake_prng.state = ~scene->seed;
	sv_packer_init(&sim.packer, &ladder);
	sim.packer.first_frame = (uint64_t)scene->first_counter * scene->format.frames_per_packet;
	sim.encoders = sv_encoder_pool_new(&scene->format, 1, &err);
	sv_reception_init(&sim.reception, &ladder, START);
	if (scene->format.codec == SV_CODEC_MUSIC)
		sim.music = sv_music_playout_new(&scene->format, &err);
	else
		sim.playout = sv_playout_new(&scene->format, &err);
	if (!sim.encoders || !(sim.playout || sim.music))
		abort();
	for (size_t played = 0, count; played < total; played += count) {
		float sound[SV_BLOCK_MAX * SV_CHANNELS_MAX];

		count = play(&sim, sv_samples_to_time((int64_t)played), sound);
		if (scene->heard)
			memcpy(scene->heard + played * channels, sound,
			       SV_MIN(count, total - played) * channels * sizeof *sound);
		if (scene->hear)
			scene->hear(scene->context, sound, count);
	}
	for (size_t s = 0; s < SIM_SECONDS_MAX; s++)
		sim.outcome.delay_ms[s] =
			sim.marks[s] ? sim.outcome.delay_ms[s] / sim.marks[s] : NAN;
	sim.outcome.reported_loss = sim.packer.report.loss;
	sv_encoder_pool_free(sim.encoders);
	sv_playout_free(sim.playout);
	sv_music_playout_free(sim.music);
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
