#include "world.h"

#include <stdio.h>
#include <stdlib.h>

#include "channel/wire.h"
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

struct sv_path world_path(struct sv_address to, enum world_transport transport)
{
	static const enum sv_path_kind kinds[] = { SV_PATH_IPV6, SV_PATH_SERVER, SV_PATH_HOST,
		                                   SV_PATH_LOCAL };

	return (struct sv_path){ .remote = to, .transport = transport, .kind = kinds[transport] };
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
	require(path->kind != SV_PATH_HOST || len <= SV_FORWARDED_DATAGRAM_MAX, "room to forward");
	require(bytes[0] < SV_FIRST_BYTE_RESERVED, "the engine's first bytes are left alone");
	world->sent[bytes[0]]++;
	party->sent_bytes += len;
	party->link_free_at = SV_MAX(party->link_free_at, world->now);
	if (world->bits_per_second > 0)
		party->link_free_at += (sv_time)((double)(len + 28) * 8e9 / world->bits_per_second);
	flight->transport = path->transport;
	flight->from = party->address;
	flight->to = path->remote;
	flight->arrival = party->link_free_at + world->delay;
	flight->len = len;
	memcpy(flight->bytes, bytes, len);
	if ((world->tap && !world->tap(world, flight)) || len > world->datagram_max ||
	    world->is_down[flight->transport])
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
	if (event->kind == SV_EVENT_INCOMING) {
		party->call = event->connection;
		party->in_call = false;
	}
	if (event->kind == SV_EVENT_INCOMING && !party->screens)
		(party->answers ? sv_channel_answer : sv_channel_ring)(party->channel, party->call);
	if (event->connection != party->call) {
		sv_sender_free(event->sender);
		return;
	}
	if (event->kind == SV_EVENT_ANSWERED) {
		require(!party->in_call, "a call is answered once");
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

static void on_voice(void *context, sv_connection_id id, uint32_t counter, const uint8_t *payload,
                     size_t len)
{
	struct party *party = context;

	if (id != party->call)
		return;
	require(party->in_call, "voice comes only in a call");
	require(len >= 1 && len <= SV_PAYLOAD_MAX, "payloads are within bounds");
	party->last_payload_len = len;
	for (size_t at = 0; at < len && !party->hears_any; at++)
		require(payload[at] == payload_byte(party, counter, at), "payloads arrive as sent");
	party->heard++;
	party->last_heard = counter;
}

uint8_t world_message_byte(size_t index, size_t at)
{
	return (uint8_t)(index * 31 + at * 7 + at / 256);
}

bool world_send_message(struct party *party, size_t index, size_t len)
{
	uint8_t bytes[SV_MESSAGE_MAX + 1];

	for (size_t at = 0; at < len; at++)
		bytes[at] = world_message_byte(index, at);
	return sv_channel_send_message(party->channel, party->call,
	                               SV_MESSAGE_TYPE_MIN + (unsigned)(index % 100), bytes, len);
}

static void on_message(void *context, sv_connection_id id, unsigned type, const uint8_t *bytes,
                       size_t len)
{
	struct party *party = context;
	size_t index = party->messages++;

	require(id == party->call && len <= SV_MESSAGE_MAX, "messages come only in a connection");
	require(party->hears_any || type == SV_MESSAGE_TYPE_MIN + index % 100, "and in order");
	for (size_t at = 0; at < len && !party->hears_any; at++)
		require(bytes[at] == world_message_byte(index, at), "messages arrive as sent");
}

static const struct sv_public_key *find_peer(void *context,
                                             const uint8_t call_key[static SV_X25519_BYTES])
{
	const struct party *party = context;

	for (size_t i = 0; i < WORLD_SAVED_MAX; i++)
		if (party->saved[i] &&
		    memcmp(party->saved[i]->call, call_key, SV_X25519_BYTES) == 0)
			return party->saved[i];
	return party->saved_for_all;
}

static void on_make_frame_key(void *context, sv_connection_id id, const struct sv_suite *suite)
{
	struct party *party = context;

	require(id == party->call && suite->calls_only, "only a per-frame suite needs a key");
	party->frame_keys_asked++;
}

struct world *world_new(uint64_t seed)
{
	struct world *world = calloc(1, sizeof *world);

	require(world, "memory");
	world->prng.state = seed;
	world->now = 1000 * SV_SECOND;
	world->delay = 10 * SV_MS;
	world->datagram_max = SV_DATAGRAM_MAX;
	world->protocol = SV_PROTOCOL_MAX;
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
		.context = party,
		.send = on_send,
		.event = on_event,
		.voice = on_voice,
		.message = on_message,
		.find_peer = find_peer,
		.make_frame_key = world->has_workers ? on_make_frame_key : NULL,
		.timeout = world->timeout,
	};

	identity->public_key.has_v2_keys = world->protocol > 1;
	party->terms =
		preferences ? *preferences : (struct sv_terms){ .format = SV_VOICE_FORMAT_DEFAULT };
	party->world = world;
	party->identity = identity;
	party->address = world_address((unsigned)world->party_count);
	party->prng.state = sv_prng_next(&world->prng);
	party->answers = listens;
	steered_random_use(&party->prng);
	party->channel = sv_channel_new(&config);
	require(party->channel, "memory");
	sv_channel_listen(party->channel, &(struct sv_listening){ .listens = listens,
	                                                          .preferences = party->terms });
	return party;
}

struct party *world_add(struct world *world, bool listens, const struct sv_terms *preferences)
{
	steered_random_use(&world->prng);
	return world_add_as(world, sv_identity_generate(), listens, preferences);
}

static void tick(struct party *party)
{
	steered_random_use(&party->prng);
	party->due = sv_channel_tick(party->channel, party->world->now);
	if (party->due <= party->world->now)
		party->due = sv_channel_tick(party->channel, party->world->now);
	require(party->due > party->world->now, "a channel does not spin");
}

void world_dial_as(struct party *caller, struct sv_dial dial)
{
	dial.terms = caller->terms;
	dial.patience = dial.patience ? dial.patience : 30 * SV_SECOND;
	steered_random_use(&caller->prng);
	caller->call = sv_channel_dial(caller->channel, &dial, caller->world->now);
	caller->in_call = false;
}

void world_add_path(struct party *party, struct sv_address to, enum world_transport transport)
{
	struct sv_path path = world_path(to, transport);

	steered_random_use(&party->prng);
	sv_channel_add_path(party->channel, party->call, &path, party->world->now);
	tick(party);
}

void world_dial(struct party *caller, const struct party *listener)
{
	world_dial_as(caller, (struct sv_dial){ 0 });
	world_add_path(caller, listener->address, WORLD_UDP);
}

void world_hang_up(struct party *party)
{
	sv_channel_hang_up(party->channel, party->call, SV_END_HUNG_UP);
}

static void receive(struct party *to, const struct sv_path *from, const uint8_t *bytes, size_t len)
{
	steered_random_use(&to->prng);
	sv_channel_receive(to->channel, bytes, len, from, to->world->now);
	tick(to);
}

void world_inject(struct party *to, const struct sv_address *from, const uint8_t *bytes, size_t len)
{
	struct sv_path path = world_path(*from, WORLD_UDP);

	receive(to, &path, bytes, len);
}

void world_land(struct party *to, const struct flight *flight)
{
	struct sv_path path = world_path(flight->from, flight->transport);

	if (sv_address_equal(&flight->to, &WORLD_MULTICAST))
		path.local = flight->to;
	receive(to, &path, flight->bytes, flight->len);
}

static bool reaches(const struct flight *flight, const struct party *party)
{
	return sv_address_equal(&flight->to, &WORLD_MULTICAST)
	               ? !sv_address_equal(&flight->from, &party->address)
	               : sv_address_equal(&flight->to, &party->address);
}

static void speak(struct party *party)
{
	const struct sv_voice_format *format = &party->last[SV_EVENT_ANSWERED].terms.format;
	size_t len = party->payload_len ? party->payload_len : sv_voice_payload_bytes(format);
	uint8_t payload[SV_PAYLOAD_MAX];
	struct sv_datagram datagram;

	for (size_t at = 0; at < len; at++)
		payload[at] = payload_byte(party, party->counter, at);
	steered_random_use(&party->prng);
	require(sv_sender_seal(party->sender, &datagram, party->counter++, payload, len,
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
			if (!world->parties[i].dead && reaches(&flight, &world->parties[i]))
				world_land(&world->parties[i], &flight);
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
