/* All that an endpoint knows about networks: which paths lead to a peer, and how datagrams travel
 * on them. The channel decides which of them a call uses.
 *
 * After sv_paths_new(), everything but sv_paths_send() belongs to one thread at a time, and nothing
 * blocks. Callbacks come only from sv_paths_tick(); they may call anything here but _tick and
 * _free, and their pointers last until they return. `id` is the caller's name for a connection,
 * and one that is unknown here is ignored. */
#pragma once

#include "keys/identity.h"
#include "keys/peers.h"
#include "net/impairment.h"
#include "net/invitation.h"
#include "net/server.h"
#include "net/transport.h"

#define SV_PATHS_CONTROL_MAX 256

struct sv_paths_callbacks {
	void *context;
	/* Give this path to the connection: to dial on, or during a call to probe. One that it
	 * already has is to be probed afresh. */
	void (*found)(void *context, uint64_t id, const struct sv_path *path);
	/* Nothing is left to try: end the dial or the invitation, unless the peer has been reached.
	 */
	void (*failed)(void *context, uint64_t id, const struct sv_error *why);
	/* Send this on the control stream, for the peer's sv_paths_control(). Drop it if the
	 * connection has no such stream. */
	void (*control)(void *context, uint64_t id, const uint8_t *bytes, size_t len);
	/* A listener is now reachable through `server`; or, with a `problem`, is not, and goes on
	 * trying. Only changes are reported. */
	void (*server)(void *context, const char *server, const struct sv_error *problem);

	/* Show this invitation or reply, with the `warning` unless that is NULL. */
	void (*code)(void *context, uint64_t id, const char *text, bool is_reply,
	             const char *warning);
	/* An invitation has led to `path`, where only `peer` is to be accepted. The inviter now
	 * waits for a call, and the other end dials. */
	void (*met)(void *context, uint64_t id, const struct sv_path *path,
	            const struct sv_fingerprint *peer);

	/* `server` may hold voice messages or receipts: a listener has connected to it, or had a
	 * notice. This callback may be NULL, and also comes from sv_paths_receive(). */
	void (*mail)(void *context, const struct sv_server *server);
};

/* Text is copied, and may be NULL. */
struct sv_paths_config {
	const struct sv_identity *identity; /* must outlive the paths */
	const char *local;  /* [[ADDR:]PORT] or ADDR; NULL is 7864 if it listens, else any port */
	bool listens;       /* at `local`, on the LAN and at servers; false for an inviter */
	const char *server; /* HOST[:PORT][/PIN] used beside each peer's own; "none" forbids any */
	const char *proxy;  /* socks5://HOST:PORT: then there is no UDP, DNS or multicast */
	const struct sv_impairment *impairment; /* of all that is sent, or NULL */
	const char *stun, *turn;                /* HOST[:PORT], for invitations */
	const char *turn_user, *turn_password;
	struct sv_paths_callbacks callbacks;
};

struct sv_paths;

/* Checks the configuration and binds the socket; contacts nobody. It blocks only if `local` is a
 * host name. NULL on failure. */
SV_MUST_USE struct sv_paths *sv_paths_new(const struct sv_paths_config *config,
                                          struct sv_error *err);

/* Lets what was sent leave, for a second at most. No thread may still be sending. Takes NULL. */
void sv_paths_free(struct sv_paths *paths);

/* Where the UDP socket is bound, or NULL behind a proxy. Constant, so any thread may ask. */
const struct sv_address *sv_paths_bound(const struct sv_paths *paths);

/* Polls readable when there is something for sv_paths_receive() or sv_paths_tick(). */
int sv_paths_fd(const struct sv_paths *paths);

/* False if nothing is waiting, or to end a long turn. The path has its `transport` and `kind`. */
bool sv_paths_receive(struct sv_paths *paths, struct sv_datagram *datagram);

/* Call before every wait. Returns when it is next due, or SV_NEVER. */
sv_time sv_paths_tick(struct sv_paths *paths, sv_time now);

/* From any thread; never blocks or allocates, and is harmless on a path that is gone. Returns 0 or
 * an errno value, which says only that this datagram did not leave. */
int sv_paths_send(struct sv_paths *paths, const struct sv_path *to, const uint8_t *bytes,
                  size_t len);

/* A listener becomes reachable for each of these at that peer's server. Keeps no pointer. Call it
 * again whenever the list may have changed; servers that stay are not disturbed. */
void sv_paths_set_peers(struct sv_paths *paths, const struct sv_peers *peers);

/* Starts looking for paths on which to dial. Either argument may be NULL; `address`, which is
 * HOST[:PORT], replaces the peer's saved one. Keeps no pointer. Fails for what is wrong at sight.
 */
SV_MUST_USE bool sv_paths_find(struct sv_paths *paths, uint64_t id, const char *address,
                               const struct sv_peer *peer, struct sv_error *err);

/* The path straight to `remote`. False behind a proxy, or if the socket cannot use that address. */
bool sv_paths_direct(const struct sv_paths *paths, const struct sv_address *remote,
                     struct sv_path *path);

/* At both ends, for every call: it was answered on `path`. Starts the search for a better path and
 * for one to fall back on. `peer` is NULL for someone who is not saved. */
void sv_paths_answered(struct sv_paths *paths, uint64_t id, const struct sv_peer *peer,
                       const struct sv_path *path);

/* The call's voice now takes `path`. */
void sv_paths_moved(struct sv_paths *paths, uint64_t id, const struct sv_path *path);

/* Takes any bytes that the peer's `control` callback gave. Call sv_paths_answered() first. */
void sv_paths_control(struct sv_paths *paths, uint64_t id, const uint8_t *bytes, size_t len);

/* Ends all work for `id`; call it once for each, however it ended. Its paths carry datagrams for a
 * little longer, so that a hang-up gets through. */
void sv_paths_forget(struct sv_paths *paths, uint64_t id);

/* Why a dial drew no reply. False, leaving `err` alone, if nothing is known but the silence. */
bool sv_paths_explain(const struct sv_paths *paths, uint64_t id, struct sv_error *err);

/* Why the call is not on a direct path, as a constant phrase such as "UDP is blocked here"; NULL if
 * it is on one. It changes as the search goes on. */
const char *sv_paths_why_indirect(const struct sv_paths *paths, uint64_t id);

/* Invitations, one at a time. Each leads to `code`, then to `met` or `failed`. */

SV_MUST_USE bool sv_paths_invite(struct sv_paths *paths, uint64_t id, struct sv_error *err);

/* After a failure, the invitation still waits for its reply. */
SV_MUST_USE bool sv_paths_take_reply(struct sv_paths *paths, uint64_t id,
                                     const struct sv_code *reply, struct sv_error *err);

/* `is_attended`: a person carries the reply, so even an unpromising search is given time. */
SV_MUST_USE bool sv_paths_accept(struct sv_paths *paths, uint64_t id,
                                 const struct sv_code *invitation, bool is_attended,
                                 struct sv_error *err);
