/* libsvoice: private voice calls and files. libsvoice(3) is the manual; use pkg-config svoice.
 *
 * An endpoint has one call at a time, with up to seven peers. It runs on threads of its own, so a
 * program that is slow to read events holds nothing up. The library installs no signal handlers,
 * reads no environment variables of its own and prints nothing.
 *
 * Commands return at once, and any thread may give them; what becomes of one is told by events.
 * One thread at a time may take events, and one at a time the statistics. Text is UTF-8, and may
 * come from a peer or a file: escape it before you show it.
 *
 * Later versions add values to the enumerations and members to the ends of the structures. So skip
 * events that you do not know, and never copy or allocate a structure that the library gave you. */
#ifndef SVOICE_H
#define SVOICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

#define SVOICE_SAMPLE_RATE 48000
#define SVOICE_PEERS_MAX 7

/* As "2.0.0". */
const char *svoice_version(void);

/* ---- Errors ---- */

enum svoice_error_kind {
	SVOICE_OK,
	SVOICE_ERROR_OTHER,
	SVOICE_ERROR_ARGUMENT,
	SVOICE_ERROR_DEVICE,
	SVOICE_ERROR_NETWORK,
	SVOICE_ERROR_AUTHENTICATION,
};

/* This one never grows. A function that takes one fills it in when it returns false or NULL. */
struct svoice_error {
	enum svoice_error_kind kind;
	char cause[768];
	char remedy[384];
};

/* ---- Identities ---- */

struct svoice_identity;

/* Opens the secret keys in `path`, making the file if there is none. */
struct svoice_identity *svoice_identity_open(const char *path, struct svoice_error *error);

/* Wipes it. Takes NULL. */
void svoice_identity_free(struct svoice_identity *identity);

/* ---- Endpoints ---- */

/* `frames` samples for each of `channels`, interleaved, from -1 to 1. These run on real-time
 * threads: they must not block, or call anything in this library. */
typedef void svoice_source(void *context, float *samples, size_t frames, unsigned channels);
typedef void svoice_sink(void *context, const float *samples, size_t frames, unsigned channels);

enum svoice_flag {
	SVOICE_MUTED = 1 << 0, /* each call starts muted */
	SVOICE_NO_ECHO_CANCEL = 1 << 1,
	SVOICE_DENOISE = 1 << 2,
	SVOICE_MUSIC = 1 << 3,      /* stereo in short frames, if the other end asks too */
	SVOICE_NO_SAVE = 1 << 4,    /* the peer list is never written */
	SVOICE_SILENT = 1 << 5,     /* no reply to anyone who lacks our public key */
	SVOICE_GROUP = 1 << 6,      /* callers who are answered join the running call */
	SVOICE_MIRROR = 1 << 7,     /* callers get their own voice back */
	SVOICE_ONCE = 1 << 8,       /* take no call after one that was answered or declined */
	SVOICE_UNATTENDED = 1 << 9, /* a script carries invitations: give up on bad ones sooner */
};

/* Zero it and set `size`; what stays zero has a default. Nothing in it need outlive svoice_open(),
 * but for `identity` and `context`, which must outlive the endpoint. */
struct svoice_config {
	size_t size;    /* sizeof(struct svoice_config) */
	unsigned flags; /* of enum svoice_flag */

	const struct svoice_identity *identity; /* or a new one, for this endpoint alone */
	const char *peers_path;                 /* the saved peers, or none */
	const char *auto_answer; /* saved names with commas between, or "anyone"; or nobody */

	const char *capture, *playback; /* ALSA's names, such as "default"; or no device */
	unsigned capture_channel;       /* of the microphone or input file, from 1; or all */
	const char *input_file;         /* spoken in each call, which ends with it */
	const char *output_file;        /* gets what is heard, as WAV */
	const char *record_folder;      /* gets each call, both sides, encrypted to `identity` */
	svoice_source *source;          /* is given the microphone's sound, and may replace it */
	svoice_sink *sink;              /* is given the mix of the peers */
	void *context;

	const char *codec;  /* "opus" or "melp"; or Opus, and MELP where the link is too narrow */
	const char *cipher; /* or "aes-256-gcm"; a listener that names one takes no other */
	double kbit_per_s;  /* the codec's highest rate */
	unsigned frames_per_packet;
	double duration; /* seconds after which a call is hung up; or no limit */
	double timeout;  /* seconds in which nothing arrives that end a call; or 30 */

	const char *server;      /* HOST[:PORT][/PIN], beside each peer's own; "none" forbids any */
	const char *proxy;       /* socks5://HOST:PORT, through which everything then goes */
	const char *stun, *turn; /* HOST[:PORT], for invitations */
	const char *turn_user, *turn_password;
	const char *simulate; /* impairs what is sent: "loss=5,burst=2,delay=40,jitter=20,seed=1" */

	const char *message_folder; /* where a listener keeps voice messages; or it fetches none */
};

struct svoice;

/* Checks the configuration and opens its files. It starts no thread and opens no socket or device,
 * so a program can confine itself afterwards. */
struct svoice *svoice_open(const struct svoice_config *config, struct svoice_error *error);

/* Hangs up, completes the files and frees the endpoint; it waits for a stuck device for three
 * seconds at most. Fails if a recording lost sound. Takes NULL. */
bool svoice_close(struct svoice *endpoint, struct svoice_error *error);

/* Takes calls at `address`, [[ADDR:]PORT] with 7864 for NULL, on the local network and at the saved
 * peers' servers. svoice_invite() instead makes a code for one call through NAT. Call one of them
 * at most, before any command but svoice_mute(). */
bool svoice_listen(struct svoice *endpoint, const char *address, struct svoice_error *error);
bool svoice_invite(struct svoice *endpoint, const char *address, struct svoice_error *error);

/* ---- Commands ----
 *
 * Each fails only for what is wrong at sight; later failures are ERROR events. Ids are never
 * reused, so a command that comes too late does nothing. */

typedef uint64_t svoice_id;

/* Starts a call to `count` targets; more than one is a group. A target is a saved NAME,
 * HOST[:PORT], NAME@HOST[:PORT], an invitation's CODE, or NAME@CODE. An ENDED event follows, unless
 * there is a call already. */
bool svoice_dial(struct svoice *endpoint, const char *const *targets, size_t count,
                 struct svoice_error *error);

/* Rings one more for the running call. `target` is as above, but no invitation; a public key's text
 * may stand for NAME. */
bool svoice_add(struct svoice *endpoint, const char *target, struct svoice_error *error);

/* Gives the inviter the reply that the caller's CODE event held. */
bool svoice_reply(struct svoice *endpoint, const char *code, struct svoice_error *error);

void svoice_answer(struct svoice *endpoint, svoice_id peer);

/* Declines one who is ringing, or removes one from a group that we host. */
void svoice_remove(struct svoice *endpoint, svoice_id peer);

/* Saves the peer as `name`: the user has found that both ends show the same words. It still works
 * shortly after the peer has left. */
bool svoice_verify(struct svoice *endpoint, svoice_id peer, const char *name,
                   struct svoice_error *error);

/* From -60 to 20 dB, for one peer; or with 0, for all, in this call and later ones. */
bool svoice_set_volume(struct svoice *endpoint, svoice_id peer, double decibels,
                       struct svoice_error *error);

/* Plays a sound file on our speaker and, during a call, to the peers. */
bool svoice_play(struct svoice *endpoint, const char *path, struct svoice_error *error);

/* These two act within a frame whatever else is stuck. `call` may be 0 for any,
 * which also withdraws an invitation. */
void svoice_mute(struct svoice *endpoint, bool is_muted);
void svoice_hang_up(struct svoice *endpoint, svoice_id call);

/* ---- Statistics ---- */

enum svoice_state {
	SVOICE_IDLE,
	SVOICE_DIALLING,
	SVOICE_RINGING,
	SVOICE_TALKING,
};

enum svoice_trust {
	SVOICE_TRUST_NEW,
	SVOICE_TRUST_VERIFIED,   /* saved, as `name` */
	SVOICE_TRUST_CHANGED,    /* an unknown key at the address of `expected` */
	SVOICE_TRUST_INTRODUCED, /* unknown but for the word of a group's host */
};

/* A saved peer's keys beside those that it shows now. svoice_verify() saves the latter. */
enum svoice_keys {
	SVOICE_KEYS_AGREE,
	SVOICE_KEYS_NEWER,    /* it has post-quantum keys that are not saved */
	SVOICE_KEYS_CONFLICT, /* files for this name may open for someone else */
};

enum svoice_path {
	SVOICE_PATH_LOCAL,
	SVOICE_PATH_IPV6,
	SVOICE_PATH_IPV4,
	SVOICE_PATH_PUNCHED,
	SVOICE_PATH_RELAY, /* a TURN server */
	SVOICE_PATH_HOST,  /* a group's host */
	SVOICE_PATH_SERVER,
};

/* Text that is not known is empty, and such a figure is NAN. */
struct svoice_peer {
	svoice_id id;
	enum svoice_state state; /* before RINGING, it has not proved the key that is named here */
	bool is_incoming;
	bool needs_answer;
	bool is_host;

	enum svoice_trust trust;
	enum svoice_keys keys;
	char name[65];
	char expected[65];
	char label[272]; /* what was dialled, or what a group's host calls this member */
	char fingerprint[40];
	char words[80];

	char address[80];
	enum svoice_path path;
	const char *path_reason; /* why the path is not direct, or NULL */
	unsigned protocol;
	bool has_post_quantum_auth;
	bool is_mirror;
	bool is_recording;
	const char *cipher, *codec; /* the codec is the one being sent */
	double codec_kbit_per_s, wire_kbit_per_s, frame_ms, setup_ms;
	unsigned channels, frames_per_packet, packet_bytes;

	bool is_hearing, is_heard; /* its packets arrive here, and ours there */
	double level_db, volume_db;
	double delay_ms; /* mouth to ear, estimated */
	double round_trip_ms, drift_ppm;
	double loss_percent; /* of its packets, in the whole call */
	double recent_loss_percent, recent_sent_loss_percent;
	uint64_t packets_sent, packets_unsent, packets_received, packets_lost, packets_late;
	uint64_t frames_decoded, frames_recovered, frames_concealed;
};

struct svoice_stats {
	svoice_id call; /* 0 when idle */
	enum svoice_state state;
	double seconds; /* since the answer, or before that since the call began */
	bool is_incoming, is_group, is_muted;
	bool is_finishing; /* a SUMMARY is still to come */
	double level_db;
	bool has_lost_microphone, has_lost_speaker;
	uint64_t microphone_xruns, speaker_xruns;

	/* Datagrams dropped since the previous call. */
	uint64_t malformed, stray, forged, replayed, throttled;

	size_t peer_count;
	const struct svoice_peer *const *peers;
};

/* At most a tenth of a second old, and valid until the next call of this function. */
const struct svoice_stats *svoice_get_stats(struct svoice *endpoint);

/* The same as a STATUS event, in order with earlier commands. It shows that the endpoint is alive.
 */
void svoice_request_status(struct svoice *endpoint);

/* ---- Events ---- */

enum svoice_event_kind {
	SVOICE_EVENT_LISTENING, /* `text` is the bound ADDR:PORT, or empty behind a proxy */
	SVOICE_EVENT_SERVER,    /* we can be reached through the server `text`; with `error`, not */
	SVOICE_EVENT_INVITATION,  /* `text` is a code to send to the caller */
	SVOICE_EVENT_REPLY,       /* `text` is a code to send back to the inviter */
	SVOICE_EVENT_REPLY_TAKEN, /* at the inviter, which now looks for a path */
	SVOICE_EVENT_CALLING,     /* `peer` is being dialled */
	SVOICE_EVENT_RINGING,     /* `peer`, at this end or at that */
	SVOICE_EVENT_CONNECTED,   /* `peer` is the first in the call */
	SVOICE_EVENT_GROUP,       /* the call has become a group, whose members are in `stats` */
	SVOICE_EVENT_JOINED,      /* `peer` is a later one */
	SVOICE_EVENT_LEFT,    /* `peer`, `reason`: it has left, or never joined; others remain */
	SVOICE_EVENT_ENDED,   /* `peer` was the last, and `reason` why the call is over */
	SVOICE_EVENT_SUMMARY, /* a connected call's files are complete; see below */
	SVOICE_EVENT_TURNED_AWAY, /* `peer`, `reason`: a caller who did not ring */
	SVOICE_EVENT_VERIFIED,    /* `peer` */
	SVOICE_EVENT_MUTE,        /* `stats->is_muted` was set */
	SVOICE_EVENT_PATH,        /* `peer` has its first path, or another kind of path */
	SVOICE_EVENT_MOVED,       /* `peer` has a new address */
	SVOICE_EVENT_FLOW,        /* `is_hearing` or `is_heard` of `peer` has changed */
	SVOICE_EVENT_RATE,        /* what is sent to `peer` has another rate */
	SVOICE_EVENT_RECORDING,   /* `peer` says that it records the call */
	SVOICE_EVENT_MICROPHONE,  /* it was lost, or is back */
	SVOICE_EVENT_SPEAKER,
	SVOICE_EVENT_STATUS,  /* svoice_request_status() asked for it */
	SVOICE_EVENT_NOTICE,  /* `text` is a sentence for the user */
	SVOICE_EVENT_WARNING, /* `error`; all goes on */
	SVOICE_EVENT_ERROR,   /* `error`: a command failed; with `peer`, svoice_verify() did */
	SVOICE_EVENT_MESSAGE, /* `peer` has left a voice message of `seconds`, in the file `text` */
	SVOICE_EVENT_DELIVERED, /* `peer` has received our message, whose id is `text` */
};

enum svoice_reason {
	SVOICE_HUNG_UP, /* by this end, which includes declining */
	SVOICE_PEER_HUNG_UP,
	SVOICE_FAILED, /* at this end: a device, a file, or a target that makes no sense */
	SVOICE_DECLINED,
	SVOICE_BUSY,
	SVOICE_FULL,
	SVOICE_REMOVED,
	SVOICE_UNREACHABLE,
	SVOICE_NO_ANSWER,
	SVOICE_TIMED_OUT,
	SVOICE_NOT_HEARD,
	SVOICE_REPLACED,
	SVOICE_OTHER_VERSION,
	SVOICE_WRONG_KEY,
	SVOICE_REFUSED_CIPHER,
	SVOICE_REFUSED_TERMS,
	SVOICE_WRONG_OPENING,
	SVOICE_BROKEN_PROTOCOL,
	SVOICE_NO_MEMORY,
};

/* With a `reason` other than a hang-up, `error` explains it. In a SUMMARY, `peer` is the last to
 * leave but has the counts of all, and `text` is the recording's path if there is one. */
struct svoice_event {
	enum svoice_event_kind kind;
	enum svoice_reason reason;
	const struct svoice_stats *stats; /* as they were at the event */
	const struct svoice_peer *peer;   /* or NULL */
	const struct svoice_error *error; /* or NULL */
	const char *text;                 /* or empty */

	/* How many events before this one were dropped, unread. A few hundred wait; past that the
	 * oldest go, but never the latest of a kind. */
	uint64_t dropped;

	double seconds;
};

/* Polls readable when there may be events: take them until there are none. */
int svoice_fd(const struct svoice *endpoint);

/* NULL at once if there is none. It is valid until the next call of this function. */
const struct svoice_event *svoice_next_event(struct svoice *endpoint);

/* ---- Files ---- */

enum svoice_file_flag {
	SVOICE_FILE_SIGN = 1 << 0, /* with `identity` */
	SVOICE_FILE_SELF = 1 << 1, /* for `identity` as well as `recipients` */
};

/* Zero it and set `size`. A person is a name in `peers_path`, or the text of a public key. */
struct svoice_file_config {
	size_t size;    /* sizeof(struct svoice_file_config) */
	unsigned flags; /* of enum svoice_file_flag, for encrypting */

	const struct svoice_identity *identity;
	const char *peers_path;
	const char *const *recipients; /* with none, a file is for `identity` */
	size_t recipient_count;
	const char *passphrase; /* then this alone locks or opens the file */
	const char *from;       /* decrypting refuses what this person did not sign */
};

/* These read `in` to its end, write to `out`, and close neither. They block, use all cores, and may
 * run on several threads at once. Either descriptor may be a pipe; then ignore or block SIGPIPE.
 *
 * Decrypting writes each part once it has verified, so discard the output after a failure. With
 * `from`, nothing is written until all has verified, and ciphertext from a pipe is first copied to
 * a nameless temporary file. An `out` of -1 only verifies. A voice message or a recorded call is
 * written as WAV. */
bool svoice_encrypt_fd(int in, int out, const struct svoice_file_config *config,
                       struct svoice_error *error);
bool svoice_decrypt_fd(int in, int out, const struct svoice_file_config *config,
                       struct svoice_error *error);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
