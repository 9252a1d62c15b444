#include "world.h"

#include <stdio.h>
#include <stdlib.h>

#include "steered_random.h"

static void require(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "broken: %s\n", what);
	abort();
}

struct sv_address world_address(unsigned host)
{
	return (struct sv_address){
		.ip = { 0x20, 0x01, 0x0d, 0xb8, (uint8_t)(host >> 8), (uint8_t)host, [15] = 1 },
		.port = 7864,
	};
}

static void launch(struct world *world, const struct flight *flight)
{
	if (sv_prng_unit(&world->prng) < world->loss || world->flight_count == WORLD_FLIGHTS_MAX)
		return;
	struct flight *copy = &world->flights[world->flight_count++];

	*copy = *flight;
	copy->arrival += (sv_time)sv_prng_below(&world->prng, (size_t)world->jitter + 1);
}

static void on_send(void *context, const struct sv_path *path, const uint8_t *bytes, size_t len)
{
	struct party *party = context;
	struct world *world = party->world;
	struct flight *flight = &world->last_sent[bytes[0]];

	require(len <= SV_DATAGRAM_MAX, "datagrams fit the least MTU");
	world->sent[bytes[0]]++;
	flight->from = party->address;
	flight->to = path->remote;
	flight->arrival = world->now + world->delay;
	flight->len = len;
	memcpy(flight->bytes, bytes, len);
	if (world->tap && !world->tap(world, flight))
		return;
	launch(world, flight);
	if (sv_prng_unit(&world->prng) < world->duplication)
		launch(world, flight);
}

static void on_event(void *context, const struct sv_event *event)
{
	struct party *party = context;

	party->seen[event->kind]++;
	party->last[event->kind] = *event;
	if (event->peer)
		party->peer = *event->peer;
	if (event->kind == SV_EVENT_RINGING && party->answers)
		sv_channel_answer(party->channel);
	if (event->kind == SV_EVENT_ANSWERED) {
		require(!party->in_call, "one call at a time");
		snprintf(party->words, sizeof party->words, "%s", event->words);
		sv_sender_free(party->sender);
		party->sender = event->sender;
		party->counter = 0;
		party->next_tick = party->world->now;
		party->in_call = true;
	}
	if (event->kind == SV_EVENT_ENDED)
		party->in_call = false;
}

static uint8_t payload_byte(const struct party *party, uint32_t counter, size_t at)
{
	return party->says_zeroes ? 0 : (uint8_t)((counter >> at % 4 * 8) + at);
}

static void on_voice(void *context, uint32_t counter, const uint8_t *payload, size_t len)
{
	struct party *party = context;

	require(party->in_call, "voice comes only in a call");
	require(len == sv_voice_payload_bytes(&party->last[SV_EVENT_ANSWERED].terms.format),
	        "payloads have the agreed size");
	for (size_t at = 0; at < len && !party->hears_any; at++)
		require(payload[at] == payload_byte(party, counter, at), "payloads arrive as sent");
	party->heard++;
	party->last_heard = counter;
}

struct world *world_new(uint64_t seed)
{
	struct world *world = calloc(1, sizeof *world);

	require(world, "memory");
	world->prng.state = seed;
	world->now = 1000 * SV_SECOND;
	world->delay = 10 * SV_MS;
	steered_random_use(&world->prng);
	return world;
}

void world_free(struct world *world)
{
	static struct sv_prng afterwards;

	for (size_t i = 0; i < world->party_count; i++) {
		sv_channel_free(world->parties[i].channel);
		sv_sender_free(world->parties[i].sender);
		sv_identity_free(world->parties[i].identity);
	}
	free(world);
	steered_random_use(&afterwards);
}

struct party *world_add_as(struct world *world, struct sv_identity *identity, bool listens,
                           const struct sv_terms *preferences)
{
	require(identity && world->party_count < WORLD_PARTIES_MAX, "room for a party");
	struct party *party = &world->parties[world->party_count++];
	struct sv_channel_config config = {
		.identity = identity,
		.listens = listens,
		.preferences = preferences ? *preferences
		                           : (struct sv_terms){ .format = SV_VOICE_FORMAT_DEFAULT },
		.context = party,
		.send = on_send,
		.event = on_event,
		.voice = on_voice,
	};

	party->world = world;
	party->identity = identity;
	party->address = world_address((unsigned)world->party_count);
	party->prng.state = sv_prng_next(&world->prng);
	party->answers = listens;
	steered_random_use(&party->prng);
	party->channel = sv_channel_new(&config);
	require(party->channel, "memory");
	return party;
}

struct party *world_add(struct world *world, bool listens, const struct sv_terms *preferences)
{
	steered_random_use(&world->prng);
	return world_add_as(world, sv_identity_generate(), listens, preferences);
}

void world_dial(struct party *caller, const struct party *listener)
{
	steered_random_use(&caller->prng);
	sv_channel_dial(caller->channel, &(struct sv_path){ .remote = listener->address }, 1,
	                30 * SV_SECOND, caller->world->now);
}

static void tick(struct party *party)
{
	steered_random_use(&party->prng);
	party->due = sv_channel_tick(party->channel, party->world->now);
	if (party->due <= party->world->now)
		party->due = sv_channel_tick(party->channel, party->world->now);
	require(party->due > party->world->now, "a channel does not spin");
}

void world_inject(struct party *to, const struct sv_address *from, const uint8_t *bytes, size_t len)
{
	steered_random_use(&to->prng);
	sv_channel_receive(to->channel, bytes, len, &(struct sv_path){ .remote = *from },
	                   to->world->now);
	tick(to);
}

static void speak(struct party *party)
{
	const struct sv_voice_format *format = &party->last[SV_EVENT_ANSWERED].terms.format;
	size_t len = sv_voice_payload_bytes(format);
	uint8_t payload[SV_PAYLOAD_MAX];
	struct sv_datagram datagram;

	for (size_t at = 0; at < len; at++)
		payload[at] = payload_byte(party, party->counter, at);
	steered_random_use(&party->prng);
	require(sv_sender_seal(party->sender, &datagram, party->counter++, payload,
	                       party->world->now),
	        "a call's sender seals");
	on_send(party, &datagram.path, datagram.bytes, datagram.len);
	party->next_tick += sv_voice_tick(format);
}

static void land_flights(struct world *world)
{
	for (size_t at = 0; at < world->flight_count;) {
		if (world->flights[at].arrival > world->now) {
			at++;
			continue;
		}
		struct flight flight = world->flights[at];

		memmove(&world->flights[at], &world->flights[at + 1],
		        (--world->flight_count - at) * sizeof flight);
		for (size_t i = 0; i < world->party_count; i++)
			if (!world->parties[i].dead &&
			    sv_address_equal(&world->parties[i].address, &flight.to))
				world_inject(&world->parties[i], &flight.from, flight.bytes,
				             flight.len);
	}
}

/* Does all that is due, and returns when there is more. */
static sv_time step(struct world *world)
{
	sv_time next = SV_NEVER;

	land_flights(world);
	for (size_t i = 0; i < world->party_count; i++) {
		struct party *party = &world->parties[i];

		if (party->dead)
			continue;
		tick(party);
		while (party->in_call && party->next_tick <= world->now)
			speak(party);
		next = SV_MIN(next,
		              party->in_call ? SV_MIN(party->due, party->next_tick) : party->due);
	}
	for (size_t at = 0; at < world->flight_count; at++)
		next = SV_MIN(next, world->flights[at].arrival);
	return next;
}

static bool run_until(struct world *world, sv_time duration, const unsigned *watched)
{
	sv_time end = world->now + duration;
	unsigned before = *watched;

	for (;;) {
		sv_time next = step(world);

		if (*watched != before || world->now == end)
			return *watched != before;
		world->now = SV_MIN(next, end);
	}
}

void world_run(struct world *world, sv_time duration)
{
	static const unsigned nothing;

	run_until(world, duration, &nothing);
}

bool world_await(struct party *party, enum sv_event_kind kind, sv_time limit)
{
	return run_until(party->world, limit, &party->seen[kind]);
}
