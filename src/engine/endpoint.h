/* An endpoint: an identity, its paths and its connections, and one call at a time. Its network
 * thread alone touches all this; the program reaches it by commands and events (engine/library.c).
 */
#pragma once

#include "engine/call.h"
#include "engine/events.h"
#include "engine/mail_watcher.h"
#include "engine/media.h"
#include "engine/paths.h"
#include "engine/saved_peers.h"

enum sv_command_kind {
	SV_COMMAND_DIAL, /* `text` holds `count` targets, one after another */
	SV_COMMAND_ADD,
	SV_COMMAND_REPLY,
	SV_COMMAND_ANSWER,
	SV_COMMAND_REMOVE,
	SV_COMMAND_VERIFY,
	SV_COMMAND_VOLUME,
	SV_COMMAND_PLAY,
	SV_COMMAND_MUTE,
	SV_COMMAND_HANG_UP,
	SV_COMMAND_STATUS,
	SV_COMMAND_CLOSE,
};

struct sv_endpoint_command {
	enum sv_command_kind kind;
	svoice_id id;
	char *text; /* the receiver frees it */
	size_t count;
	double decibels;
	bool is_muted;
};

enum sv_endpoint_role {
	SV_ROLE_CALLER,
	SV_ROLE_LISTENER,
	SV_ROLE_INVITER,
};

/* An inviter's one call, until it rings. */
struct sv_invitation {
	svoice_id id; /* 0 once it is over */
	bool has_met;
	struct sv_fingerprint caller;
	sv_time give_up_at;
};

/* The making of a key pair for a per-frame suite, which can take a second. */
struct sv_keygen {
	struct sv_worker worker;
	sv_connection_id connection;
	const struct sv_suite *suite;
	struct sv_frame_key *key;
};

/* The keys of those who have left, for a user who is still typing a name. */
#define SV_FORMER_PEERS_MAX 8

struct svoice {
	struct sv_settings settings;
	struct sv_events events;
	struct sv_wakeup wakeup; /* the network thread's */
	struct sv_thread thread;

	/* The program's threads take this among themselves, and no other thread does. */
	pthread_mutex_t commanding;
	struct sv_ring commands;

	enum sv_endpoint_role role;
	struct sv_paths *paths;
	struct sv_channel *channel;
	struct sv_saved_peers saved;
	struct sv_media media;
	struct sv_keygen keygen;
	struct sv_mail_watcher mail;

	svoice_id last_id;
	struct sv_call_peer *peers; /* the call's, and callers who are being screened */
	struct sv_call call;
	struct sv_summary summary;
	struct sv_invitation invitation;
	struct sv_call_peer *former_peers[SV_FORMER_PEERS_MAX];

	bool is_muted;
	double volume_db;
	bool takes_calls;
	bool has_changed; /* since this turn of the network thread began */
	sv_time close_by; /* SV_NEVER until it is told to close */
	sv_time received_at, report_at;
	struct sv_channel_stats counted_before;
	uint64_t stray_wrappers;
};

/* NULL on failure. */
struct svoice *sv_endpoint_new(const struct svoice_config *config, struct sv_error *err);

/* Binds to `address`, which may be NULL, and starts the threads. */
SV_MUST_USE bool sv_endpoint_start(struct svoice *endpoint, enum sv_endpoint_role role,
                                   const char *address, struct sv_error *err);

/* Once it is started, from one thread at a time. Waits if hundreds are unread, which is brief,
 * since the network thread never blocks. */
void sv_endpoint_command(struct svoice *endpoint, const struct sv_endpoint_command *command);

/* As svoice_close(). */
SV_MUST_USE bool sv_endpoint_free(struct svoice *endpoint, struct sv_error *err);

/* From the network thread or the capture thread. Returns 0 or an errno value. */
int sv_endpoint_send(struct svoice *endpoint, const struct sv_path *path, const uint8_t *bytes,
                     size_t len);

/* Tells the channel whom to accept and on what terms; call it when either changes. */
void sv_endpoint_update_listening(struct svoice *endpoint);
