/* Channels on a simulated network with a simulated clock: a seed decides everything. It aborts if a
 * channel breaks the contract in channel.h. */
#pragma once

#include "base/prng.h"
#include "channel/channel.h"

#define WORLD_PARTIES_MAX 6
#define WORLD_FLIGHTS_MAX 512
#define WORLD_SAVED_MAX 4
#define WORLD_EVENT_KINDS (SV_EVENT_TURNED_AWAY + 1)

/* Every party has its one address on each. */
enum world_transport {
	WORLD_UDP,
	WORLD_SERVER,
	WORLD_HOST,
	WORLD_LAN,
	WORLD_TRANSPORTS
};

struct flight {
	enum world_transport transport;
	struct sv_address from, to;
	sv_time arrival;
	size_t len;
	uint8_t bytes[SV_DATAGRAM_MAX];
};

struct party {
	struct world *world;
	struct sv_identity *identity;
	struct sv_channel *channel;
	struct sv_address address;
	struct sv_prng prng;
	sv_time due, link_free_at;
	struct sv_terms terms;
	const struct sv_public_key *saved[WORLD_SAVED_MAX];
	const struct sv_public_key *saved_for_all; /* pins whoever else calls */
	sv_connection_id call;                     /* the latest; only this one speaks */

	bool answers;     /* as soon as it is called; else it only rings */
	bool screens;     /* does not even ring */
	bool dead;        /* sends and takes nothing */
	bool says_zeroes; /* else each payload follows from its counter, and is checked */
	bool hears_any;   /* skip that check */
	bool in_call;

	unsigned seen[WORLD_EVENT_KINDS];
	struct sv_event last[WORLD_EVENT_KINDS];
	struct sv_public_key peer;
	char words[SV_WORDS_SIZE];

	struct sv_sender *sender;
	uint32_t counter;
	sv_time next_tick;
	size_t heard;
	uint32_t last_heard;
	size_t payload_len, last_payload_len; /* if the first is 0, as agreed */

	size_t messages; /* each is checked against world_message_byte() */
	size_t sent_bytes;
	unsigned frame_keys_asked;
};

struct world {
	sv_time now;
	struct sv_prng prng;
	double loss, duplication;
	sv_time delay, jitter;
	size_t datagram_max;    /* larger ones are lost */
	double bits_per_second; /* of each party's link, whose queue has no end; 0 for no limit */
	bool is_down[WORLD_TRANSPORTS];
	sv_time timeout;   /* of new parties */
	bool has_workers;  /* new parties leave frame keys to the test */
	unsigned protocol; /* the highest that new parties speak */

	/* Sees each datagram as it is sent, may change it, and returns false to drop it. */
	bool (*tap)(struct world *world, struct flight *flight);
	void *context;

	struct flight last_sent[256]; /* by type */
	size_t sent[256];

	struct party parties[WORLD_PARTIES_MAX];
	size_t party_count;
	struct flight flights[WORLD_FLIGHTS_MAX];
	size_t flight_count;
};

struct world *world_new(uint64_t seed);
void world_free(struct world *world);

/* NULL `preferences` are the defaults. A listener answers by itself. */
struct party *world_add(struct world *world, bool listens, const struct sv_terms *preferences);

/* The same for a party that has `identity`, and takes it over. */
struct party *world_add_as(struct world *world, struct sv_identity *identity, bool listens,
                           const struct sv_terms *preferences);

/* The first dials by UDP and expects nobody. The second has no path yet, and fills in the terms
 * and, if it is 0, the patience. */
void world_dial(struct party *caller, const struct party *listener);
void world_dial_as(struct party *caller, struct sv_dial dial);
void world_add_path(struct party *party, struct sv_address to, enum world_transport transport);
struct sv_path world_path(struct sv_address to, enum world_transport transport);

void world_hang_up(struct party *party);

/* Message number `index` of a connection has the type SV_MESSAGE_TYPE_MIN + index % 100. */
uint8_t world_message_byte(size_t index, size_t at);
bool world_send_message(struct party *party, size_t index, size_t len);

void world_run(struct world *world, sv_time duration);

/* Runs until `party` has seen one more event of this kind. False if `limit` passes first. */
bool world_await(struct party *party, enum sv_event_kind kind, sv_time limit);

/* Hands bytes straight to a party, past the network and its tap. */
void world_inject(struct party *to, const struct sv_address *from, const uint8_t *bytes,
                  size_t len);
void world_land(struct party *to, const struct flight *flight);

/* Every party gets what is sent to this on WORLD_LAN. */
#define WORLD_MULTICAST ((struct sv_address){ .ip = { 0xff, 0x02, [15] = 1 }, .port = 7864 })

/* One of 2^16 addresses, each in its own network. */
struct sv_address world_address(unsigned host);
