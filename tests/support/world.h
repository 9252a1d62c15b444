/* Channels on a simulated network with a simulated clock: a seed decides everything. It aborts if a
 * channel breaks the contract in channel.h. */
#pragma once

#include "base/prng.h"
#include "channel/channel.h"

#define WORLD_PARTIES_MAX 6
#define WORLD_FLIGHTS_MAX 512
#define WORLD_EVENT_KINDS (SV_EVENT_TURNED_AWAY + 1)

struct flight {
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
	sv_time due;

	bool answers;     /* as soon as it rings */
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
};

struct world {
	sv_time now;
	struct sv_prng prng;
	double loss, duplication;
	sv_time delay, jitter;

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

void world_dial(struct party *caller, const struct party *listener);
void world_run(struct world *world, sv_time duration);

/* Runs until `party` has seen one more event of this kind. False if `limit` passes first. */
bool world_await(struct party *party, enum sv_event_kind kind, sv_time limit);

/* Hands bytes straight to a party, past the network and its tap. */
void world_inject(struct party *to, const struct sv_address *from, const uint8_t *bytes,
                  size_t len);

/* One of 2^16 addresses, each in its own network. */
struct sv_address world_address(unsigned host);
