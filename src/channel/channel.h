/* An endpoint's secure connections (docs/protocol.md), dialled and accepted, in one table.
 *
 * It has no socket and no clock. One thread feeds it datagrams, commands and the time. Commands
 * only take note: all sending, and every event, happens inside sv_channel_receive() and
 * sv_channel_tick(). So a callback, but for `send` and `find_peer`, may call anything here except
 * those two and sv_channel_free().
 * A command for a connection that has ended, or that makes no sense in its state, does nothing.
 * Memory is bounded whatever arrives.
 *
 *     caller     dial, add_path -> CONNECTED -> RINGING -> ANSWERED -> ENDED
 *     listener   INCOMING -> ring -> answer -> ANSWERED -> ENDED
 *
 * ENDED can come at any point, and comes exactly once after each dial and each INCOMING. */
#pragma once

#include "channel/sender.h"
#include "channel/terms.h"
#include "channel/words.h"
#include "keys/identity.h"

#define SV_CONNECTIONS_MAX 16
#define SV_CONNECTION_PATHS_MAX 16
#define SV_PSK_BYTES 32

/* No datagram of the channel's starts with this byte or a higher one. */
#define SV_FIRST_BYTE_RESERVED 0xfe
/* Datagrams on an SV_PATH_HOST path leave room for the host's wrapper. */
#define SV_FORWARDED_DATAGRAM_MAX (SV_DATAGRAM_MAX - 16)

#define SV_MESSAGE_MAX 4096
#define SV_MESSAGES_IN_FLIGHT 8 /* of the greatest length; more of shorter ones */
#define SV_MESSAGE_TYPE_MIN 32  /* up to 255 they are the engine's, which ignores unknown ones */

/* Counts from 1, and is never used twice. */
typedef uint64_t sv_connection_id;
#define SV_NO_CONNECTION ((sv_connection_id)0)

enum sv_end_reason {
	SV_END_HUNG_UP,       /* by this end; before its answer a listener's is a rejection */
	SV_END_PEER_HUNG_UP,  /* which includes a caller who gives up */
	SV_END_REJECTED,      /* the listener declined, or expects someone else */
	SV_END_BUSY,          /* the listener has another call */
	SV_END_FULL,          /* the group is; protocol 1 can only say BUSY */
	SV_END_REMOVED,       /* from a group, by its host */
	SV_END_UNREACHABLE,   /* no handshake in the time given */
	SV_END_NO_ANSWER,     /* it rang for a minute */
	SV_END_TIMED_OUT,     /* no voice for the timeout, or nothing for 10 s before the answer */
	SV_END_NOT_HEARD,     /* the peer gave up because nothing of ours arrived */
	SV_END_REPLACED,      /* the peer fell silent and a new call came */
	SV_END_OTHER_VERSION, /* see `protocol`; also a group's dial that meets protocol 1 */
	SV_END_DOWNGRADE,     /* the peer is known to speak protocol 2, but only 1 gets through */
	SV_END_SMALL_PATH,    /* small datagrams are answered, but protocol 1 needs large ones */
	SV_END_WRONG_KEY,     /* see `fingerprint`, which is the right one if ML-KEM alone failed */
	SV_END_REFUSED_SUITE, /* see `suite` */
	SV_END_REFUSED_TERMS, /* an unknown codec or critical field, or packets too large */
	SV_END_WRONG_OPENING, /* the listener broke its commitment: someone may be in the middle */
	SV_END_PROTOCOL,      /* the peer sent something authentic that makes no sense, or failed */
	SV_END_NO_MEMORY,
};

enum sv_event_kind {
	/* A caller has proved its key. It waits to be rung, answered or hung up on. */
	SV_EVENT_INCOMING,
	/* The listener that was dialled has proved its key, and has accepted our proof. */
	SV_EVENT_CONNECTED,
	SV_EVENT_RINGING, /* at the caller */
	/* Both ends have the answer and each other's keys, so nothing sent from now on comes too
	 * early. `words`, and `sender`, which the receiver of the event must free. */
	SV_EVENT_ANSWERED,
	SV_EVENT_ENDED, /* `reason`, `by_peer` */
	SV_EVENT_MOVED, /* we now send by `path`, which has proved itself */
	SV_EVENT_FLOW,  /* `hearing` or `heard` has changed; both are true at the answer */
	/* A dial has met something that anyone could have sent, so it goes on. `reason` (WRONG_KEY,
	 * OTHER_VERSION, DOWNGRADE or SMALL_PATH) is what it will end with if nothing better comes.
	 */
	SV_EVENT_NOTICE,
	/* A caller got no INCOMING; there is no connection. `reason` is BUSY (the table is full),
	 * WRONG_KEY or DOWNGRADE (it is pinned), REFUSED_SUITE or REFUSED_TERMS, with
	 * `fingerprint`; OTHER_VERSION; or UNREACHABLE, when its datagrams arrive and ours do not.
	 * Rate-limited. */
	SV_EVENT_TURNED_AWAY,
};

/* Pointers, but for `sender` and the suites, last only as long as the callback. */
struct sv_event {
	enum sv_event_kind kind;
	sv_connection_id connection;
	struct sv_path path;
	/* NULL until the peer has proved its key. Whole from ANSWERED on: protocol 2 shows only
	 * `call` before that. */
	const struct sv_public_key *peer;
	struct sv_fingerprint fingerprint; /* of the call key */
	struct sv_terms terms;             /* as agreed; a caller learns them only in the answer */
	unsigned protocol;                 /* of the connection, or else the peer's */
	bool post_quantum_auth;            /* the peer has proved the ML-KEM key that pins it */
	bool has_psk;                      /* and that it knows the pre-shared key */
	const char *words;
	struct sv_sender *sender;
	enum sv_end_reason reason;
	bool by_peer;                 /* the peer ended it, and `reason` is the peer's */
	const struct sv_suite *suite; /* the one that the peer wants; NULL if unknown */
	bool hearing;                 /* the peer's packets arrive here */
	bool heard;                   /* ours arrive there, as far as we know */
};

struct sv_channel_config {
	const struct sv_identity *identity; /* must outlive the channel */
	sv_time timeout; /* an answered connection ends after so long without voice; 0 is 30 s */

	void *context;
	void (*send)(void *context, const struct sv_path *path, const uint8_t *bytes, size_t len);
	void (*event)(void *context, const struct sv_event *event);
	/* An authentic packet's payload: once each, in order of arrival, only between ANSWERED and
	 * ENDED. */
	void (*voice)(void *context, sv_connection_id id, uint32_t counter, const uint8_t *payload,
	              size_t len);

	/* The rest may be NULL. */

	/* What the peer gave to sv_channel_send_message(), once each and in order. */
	void (*message)(void *context, sv_connection_id id, unsigned type, const uint8_t *bytes,
	                size_t len);
	/* The saved key of the peer with this call key, or NULL; it is copied at once. One with
	 * version 2 keys pins the peer, in both roles. Strangers can cause calls: do not block. */
	const struct sv_public_key *(*find_peer)(void *context,
	                                         const uint8_t call_key[static SV_X25519_BYTES]);
	/* Asks for sv_frame_key_new(suite) to be run on another thread, and the result passed to
	 * sv_channel_give_frame_key(). If this is NULL the channel runs it itself. */
	void (*make_frame_key)(void *context, sv_connection_id id, const struct sv_suite *suite);
};

/* Who is accepted. At first all is zero, and nobody is. */
struct sv_listening {
	bool listens;   /* if not, only callers who have the psk or come by an SV_PATH_HOST path */
	bool is_silent; /* not one byte for a caller that lacks our version 2 key or the psk */
	struct sv_terms preferences; /* must pass sv_terms_check() */
	const uint8_t *psk;          /* SV_PSK_BYTES, or NULL */
};

struct sv_dial {
	/* Whom to accept: this key, or else this call key's fingerprint, or else anyone. Our own
	 * key is shown to nobody else. A key with version 2 keys is dialled in protocol 2 alone,
	 * and only such a dial uses a multicast path. */
	const struct sv_public_key *peer;
	const struct sv_fingerprint *fingerprint;
	const uint8_t *psk;    /* SV_PSK_BYTES, or NULL. The listener must have the same. */
	struct sv_terms terms; /* must pass sv_terms_check() */
	sv_time patience;      /* for the handshake; may be SV_NEVER */
};

struct sv_connection_info {
	unsigned protocol; /* 0 while dialling */
	bool post_quantum_auth;
	struct sv_path path;
	sv_time last_heard; /* a new authentic packet; from the answer on, of voice */
	sv_time round_trip; /* smoothed; 0 until measured, which starts at the answer */
	size_t undelivered; /* bytes of messages that the peer has yet to acknowledge */
	uint64_t voice_packets, forged, replayed;
};

/* Counts run from the making of the channel, and take in every connection's. */
struct sv_channel_stats {
	uint64_t voice_packets; /* accepted */
	uint64_t malformed;     /* not svoice's, or of the wrong length */
	uint64_t stray;         /* for no connection or handshake that we have */
	uint64_t forged;        /* failed authentication */
	uint64_t replayed;      /* seen before, or too old to tell */
	uint64_t throttled;     /* handshakes that were put off under load */
};

struct sv_channel;

/* NULL if memory is short. */
SV_MUST_USE struct sv_channel *sv_channel_new(const struct sv_channel_config *config);

/* Wipes everything, and tells nobody: hang up first. Takes NULL. */
void sv_channel_free(struct sv_channel *channel);

/* Copies `listening`, which holds for callers from now on. */
void sv_channel_listen(struct sv_channel *channel, const struct sv_listening *listening);

/* Copies `dial`. It has no path yet. SV_NO_CONNECTION if the table is full or memory is short. */
SV_MUST_USE sv_connection_id sv_channel_dial(struct sv_channel *channel, const struct sv_dial *dial,
                                             sv_time now);

/* At any time, at either end. A dial tries every path, and goes on with the first on which the
 * listener proves itself. In protocol 2 a connection then probes the paths of a better kind, moves
 * to one that answers, and falls back within a second when its own dies. It learns by itself those
 * by which the peer's packets come. Adding a path again has it tried again. */
void sv_channel_add_path(struct sv_channel *channel, sv_connection_id id,
                         const struct sv_path *path, sv_time now);

/* The path in use is kept until another has proved itself. */
void sv_channel_drop_path(struct sv_channel *channel, sv_connection_id id,
                          const struct sv_path *path);

/* After INCOMING. Answering rings too. Past a burst, answers to callers who are not pinned are
 * held to two a second. */
void sv_channel_ring(struct sv_channel *channel, sv_connection_id id);
void sv_channel_answer(struct sv_channel *channel, sv_connection_id id);

/* ENDED follows, with `reason`. The peer is told HUNG_UP, REJECTED (also for WRONG_KEY), BUSY,
 * FULL, REMOVED, NO_ANSWER, NOT_HEARD (for REPLACED) or REFUSED_TERMS, and otherwise that we
 * failed. After ANSWERED, HUNG_UP rides in the next few voice packets: keep sealing until ENDED.
 * Undelivered messages are dropped. */
void sv_channel_hang_up(struct sv_channel *channel, sv_connection_id id, enum sv_end_reason reason);

/* The same for one who seals no more: the peer is told at the next tick. */
void sv_channel_disconnect(struct sv_channel *channel, sv_connection_id id,
                           enum sv_end_reason reason);

/* From INCOMING or CONNECTED on, in protocol 2. False, and nothing is sent, at any other time, if
 * `type` or `len` is out of range, or if there is no room until more has been delivered. */
SV_MUST_USE bool sv_channel_send_message(struct sv_channel *channel, sv_connection_id id,
                                         unsigned type, const void *bytes, size_t len);

/* A key pair for one connection in a per-frame suite. Making it, on any thread, can take a second.
 * NULL if memory is short. The channel takes it over, NULL too, even if the connection has ended;
 * free one only if the channel is gone. */
struct sv_frame_key;
SV_MUST_USE struct sv_frame_key *sv_frame_key_new(const struct sv_suite *suite);
void sv_frame_key_free(struct sv_frame_key *key);
void sv_channel_give_frame_key(struct sv_channel *channel, sv_connection_id id,
                               struct sv_frame_key *key);

/* Takes any bytes of any length. */
void sv_channel_receive(struct sv_channel *channel, const uint8_t *bytes, size_t len,
                        const struct sv_path *from, sv_time now);

/* Carries out commands and timers, and returns when it is next due, or SV_NEVER. It is cheap:
 * call it before every wait, that is, after any commands and datagrams. */
sv_time sv_channel_tick(struct sv_channel *channel, sv_time now);

/* All zeroes for an id that is not in the table. It still works in ENDED's callback. */
struct sv_connection_info sv_channel_info(const struct sv_channel *channel, sv_connection_id id);
struct sv_channel_stats sv_channel_stats(const struct sv_channel *channel);
