/* An endpoint's sound, as the network thread sees it: the devices, the files and the program's
 * callbacks. The network thread says what it wants, and a worker gets there step by step, so a
 * device that hangs holds up nothing else. All but _init and _free is for the network thread. */
#pragma once

#include "engine/file_source.h"
#include "engine/loopback.h"
#include "engine/recorder.h"
#include "engine/settings.h"
#include "engine/voice.h"
#include "engine/worker.h"

enum sv_media_news_kind {
	SV_MEDIA_OPENED,  /* sv_media_voice() now gives it */
	SV_MEDIA_STARTED, /* the microphone is live */
	SV_MEDIA_FAILED,  /* `error`: the call cannot go on */
	SV_MEDIA_INPUT_OVER,
	SV_MEDIA_CLOSED, /* `recording`, `last_packets` */
	SV_MEDIA_MICROPHONE,
	SV_MEDIA_SPEAKER,
	SV_MEDIA_WARNING,     /* `error` */
	SV_MEDIA_PLAY_FAILED, /* `error` */
};

struct sv_media_news {
	enum sv_media_news_kind kind;
	svoice_id call;
	const struct sv_error *error;
	const char *recording; /* its path, or NULL */
	uint64_t last_packets; /* sent to the last peer who left, at the very end */
};

/* A sound file being mixed in by an audio thread, which empties `shared` while it reads. */
struct sv_clip {
	struct sv_file_source *source;
	struct sv_file_source *_Atomic shared;
	float sound[SV_BLOCK_MAX * SV_CHANNELS_MAX];
};

struct sv_media_job;

struct sv_media {
	const struct sv_settings *settings;
	struct sv_hooks probe; /* the latency probe's; set them before the first call */
	void (*news)(void *context, const struct sv_media_news *news);
	void *context;
	struct sv_worker worker;
	struct sv_media_job *job;
	atomic_bool is_abandoned; /* the program's callbacks may be gone */

	/* What is wanted. */
	svoice_id wanted_call;
	bool wants_start, wants_no_clip;
	struct sv_voice_format format;
	char title[80];
	char *wanted_clip;
	struct sv_voice_stream *removed[4 * SV_VOICE_PEERS_MAX];
	size_t removed_count;

	/* What there is. */
	svoice_id call; /* 0 while it is closed, or open only for a clip */
	bool is_open, is_started, has_failed, has_told_input_end;
	sv_time maintain_at, clip_heard_by;

	/* The worker sets these, and the hooks read them. */
	struct sv_voice *voice;
	struct sv_file_source *input;
	struct sv_recorder *recorder;
	struct sv_loopback *mirror;
	struct sv_clip local_clip, sent_clip;
};

/* Takes a zeroed one with `settings`, `news` and `context` set, and opens the files. The owner
 * starts and stops `worker`. Free it whatever the result, once that has stopped. */
SV_MUST_USE bool sv_media_init(struct sv_media *media, struct sv_error *err);

/* Fails if a recording lost sound. */
SV_MUST_USE bool sv_media_free(struct sv_media *media, struct sv_error *err);

/* Has the devices closed after any earlier call, and opened for this one unless it is 0. */
void sv_media_want(struct sv_media *media, svoice_id call);

/* Once it is open: has the microphone started. `title` goes into a recording's name. */
void sv_media_start(struct sv_media *media, const struct sv_voice_format *format,
                    const char *title);

/* Takes over `path`, in place of any clip that is playing. */
void sv_media_play(struct sv_media *media, char *path);

/* Lets no clip keep the speaker open from now on. */
void sv_media_stop_playing(struct sv_media *media);

/* The voice of the wanted call, for its non-blocking functions; NULL unless it is open. */
struct sv_voice *sv_media_voice(const struct sv_media *media);

/* sv_voice_remove(), and then its release. */
void sv_media_remove(struct sv_media *media, struct sv_voice_stream *stream);

/* Tells the news and takes the next step. Returns when it is next due. */
sv_time sv_media_tick(struct sv_media *media, sv_time now);

bool sv_media_is_closed(const struct sv_media *media);
