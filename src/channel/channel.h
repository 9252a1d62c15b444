/* One end of secure calls (docs/protocol.md): a caller, or a listener that takes call after call.
 *
 * It has no socket and no clock. One thread feeds it datagrams, commands and the time, and it
 * answers through callbacks, on that thread and before the function returns. A callback may give
 * commands (answer, hang up), which take effect at the next sv_channel_tick(), but must not call
 * anything else here. Memory is bounded whatever arrives. */
#pragma once

#include "channel/sender.h"
#include "channel/terms.h"
#include "channel/words.h"
#include "keys/identity.h"

#define SV_CANDIDATES_MAX 16

enum sv_end_reason {
	SV_END_HUNG_UP,       /* by this end, which includes rejecting a caller */
	SV_END_PEER_HUNG_UP,  /* which includes a caller who gives up */
	SV_END_REJECTED,      /* the listener declined, or expects someone else */
	SV_END_BUSY,          /* the listener has another call */
	SV_END_UNREACHABLE,   /* no handshake in the time given */
	SV_END_NO_ANSWER,     /* it rang for a minute */
	SV_END_TIMED_OUT,     /* nothing authentic for 30 s, or for 10 s before the answer */
	SV_END_NOT_HEARD,     /* the peer gave up because nothing of ours arrived */
	SV_END_REPLACED,      /* the peer fell silent and a new call came */
	SV_END_OTHER_VERSION, /* see `version` */
	SV_END_WRONG_KEY,     /* not the expected peer: see `fingerprint` */
	SV_END_REFUSED_SUITE, /* see `suite` */
	SV_END_REFUSED_TERMS, /* an unknown codec or critical field, or packets too large */
	SV_END_WRONG_OPENING, /* the listener broke its commitment: someone may be in the middle */
	SV_END_PROTOCOL,      /* the peer sent something authentic that makes no sense */
	SV_END_NO_MEMORY,
};

enum sv_event_kind {
	/* The peer has proved its key: `peer`, `terms`. A listener should answer or hang up. */
	SV_EVENT_RINGING,
	/* `peer`, `terms`, `words`, and `sender`, which the receiver of the event must free. */
	SV_EVENT_ANSWERED,
	/* `reason`. Comes once after each dial, and at a listener once after each RINGING. */
	SV_EVENT_ENDED,
	/* The peer has proved a new address, `path`. */
	SV_EVENT_MOVED,
	/* `hearing` or `heard` has changed. Both are true when a call is answered. */
	SV_EVENT_FLOW,
	/* A listener sent a caller away without ringing; a call in progress goes on. `reason` is
	 * BUSY, WRONG_KEY, REFUSED_SUITE or REFUSED_TERMS, with `fingerprint`; OTHER_VERSION; or
	 * UNREACHABLE, when the caller's datagrams arrive and our replies do not. Rate-limited. */
	SV_EVENT_TURNED_AWAY,
};

/* Pointers, but for `sender` and `suite`, last only as long as the callback. */
struct sv_event {
	enum sv_event_kind kind;
	struct sv_path path;
	const struct sv_public_key *peer; /* whole, with any file keys */
	struct sv_fingerprint fingerprint;
	struct sv_terms terms; /* as agreed; a caller learns them only in the answer */
	const char *words;
	struct sv_sender *sender;
	enum sv_end_reason reason;
	unsigned version;             /* the peer's */
	const struct sv_suite *suite; /* the one that the peer wants; NULL if unknown */
	bool hearing;                 /* the peer's packets arrive here */
	bool heard;                   /* ours arrive there, as far as we know */
};

struct sv_channel_config {
	const struct sv_identity *identity; /* must outlive the channel */
	bool listens;
	struct sv_terms preferences; /* must pass sv_terms_check() */

	void *context;
	void (*send)(void *context, const struct sv_path *path, const uint8_t *bytes, size_t len);
	void (*event)(void *context, const struct sv_event *event);
	/* An authentic packet's payload: once each, in order of arrival, only between ANSWERED and
	 * ENDED. `counter` is the peer's tick. */
	void (*voice)(void *context, uint32_t counter, const uint8_t *payload, size_t len);
};

/* Counts run from the making of the channel. */
struct sv_channel_stats {
	uint64_t voice_packets; /* accepted */
	uint64_t malformed;     /* not svoice's, or of the wrong length */
	uint64_t stray;         /* for no call or handshake that we have */
	uint64_t forged;        /* failed authentication */
	uint64_t replayed;      /* seen before, or too old to tell */
	uint64_t throttled;     /* handshakes that were put off under load */
	sv_time round_trip;     /* of the latest call, smoothed; 0 until measured */
};

struct sv_channel;

/* NULL if memory is short. */
SV_MUST_USE struct sv_channel *sv_channel_new(const struct sv_channel_config *config);

/* Wipes everything, and tells nobody: hang up first. Takes NULL. */
void sv_channel_free(struct sv_channel *channel);

/* From now on accepts only this peer, or with NULL anyone. A caller that meets another key never
 * shows its own. */
void sv_channel_expect(struct sv_channel *channel, const struct sv_fingerprint *peer);

/* An idle caller tries from 1 to SV_CANDIDATES_MAX paths at once, for as long as `patience`, and
 * keeps the first that replies. */
void sv_channel_dial(struct sv_channel *channel, const struct sv_path *candidates, size_t count,
                     sv_time patience, sv_time now);

/* Answers the ringing call, if there is one. Past a burst, answers are held to two a second. */
void sv_channel_answer(struct sv_channel *channel);

/* Gives up dialling, rejects a ringing call, or hangs up; ENDED follows. An answered call takes a
 * few ticks more, since the hang-up rides in voice packets: keep sealing until ENDED. */
void sv_channel_hang_up(struct sv_channel *channel);

/* Takes any bytes of any length. */
void sv_channel_receive(struct sv_channel *channel, const uint8_t *bytes, size_t len,
                        const struct sv_path *from, sv_time now);

/* Carries out commands and timers, and returns when it is next due, or SV_NEVER. It is cheap:
 * call it before every wait, that is, after any commands and datagrams. */
sv_time sv_channel_tick(struct sv_channel *channel, sv_time now);

struct sv_channel_stats sv_channel_stats(const struct sv_channel *channel);
