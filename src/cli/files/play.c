#include "cli/files/play.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "audio/file/sound_reader.h"
#include "audio/playback.h"
#include "base/io.h"
#include "base/thread.h"
#include "cli/print.h"
#include "crypto/kernel.h"

#define CHANNELS 2

struct production {
	sv_sound_producer *produce;
	void *context;
	int fd;
	atomic_bool failed;
	struct sv_error error;
};

static void *run_production(void *argument)
{
	struct production *production = argument;

	production->failed =
		!production->produce(production->context, production->fd, &production->error);
	close(production->fd);
	return NULL;
}

/* Each block is decoded while the one before it is heard. */
static bool play_all(struct sv_playback *playback, const char *device,
                     struct sv_sound_reader *reader, struct sv_error *err)
{
	float sound[SV_PLAYBACK_WRITE_MAX * CHANNELS];
	size_t got = SV_PLAYBACK_WRITE_MAX;
	bool ok = true;

	sv_playback_start(playback);
	while (ok && got == SV_PLAYBACK_WRITE_MAX) {
		ok = sv_sound_reader_read(reader, sound, SV_PLAYBACK_WRITE_MAX, &got, err);
		sv_playback_wait(playback);
		sv_playback_write(playback, sound, got);
		if (sv_playback_maintain(playback) == SV_DEVICE_LOST)
			ok = sv_fail(err, SV_EXIT_AUDIO, "plug it in again, or choose another",
			             "the sound device %s stopped working", device);
	}
	if (ok)
		sv_playback_drain(playback);
	sv_wipe(sound, sizeof sound);
	return ok;
}

/* What follows the sound, such as tags, has to verify too. */
static bool read_to_end(int fd, const char *name, struct sv_error *err)
{
	uint8_t rest[4096];
	size_t got = 1;
	bool ok = true;

	while (ok && got > 0)
		ok = sv_read_some(fd, name, rest, sizeof rest, &got, err);
	sv_wipe(rest, sizeof rest);
	return ok;
}

static bool consume(struct sv_playback *playback, const char *device, int fd, const char *name,
                    const struct production *production, struct sv_error *err)
{
	struct sv_sound_reader *reader = sv_sound_reader_attach(fd, name, CHANNELS, 0, err);
	bool ok = reader && play_all(playback, device, reader, err) && read_to_end(fd, name, err);

	for (const char *text;
	     ok && !production->failed && (text = sv_sound_reader_warning(reader));)
		sv_warn("%s", text);
	sv_sound_reader_close(reader);
	/* A failure up to now is the cause; a later one only follows from the pipe's closing. */
	if (production->failed)
		*err = production->error;
	return ok && !production->failed;
}

static bool play_through_pipe(struct sv_playback *playback, const char *device, const char *name,
                              struct production *production, struct sv_error *err)
{
	struct sv_thread thread = { 0 };
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return sv_fail_errno(err, "open", "a pipe");
	production->fd = ends[1];

	bool ok = sv_thread_start(&thread, "decrypt", run_production, production, err);
	if (ok)
		ok = consume(playback, device, ends[0], name, production, err);
	else
		close(ends[1]);
	close(ends[0]);
	sv_thread_join(&thread);
	return ok;
}

bool sv_play(const char *device, const char *name, sv_sound_producer *produce, void *context,
             struct sv_error *err)
{
	struct production production = { .produce = produce, .context = context };
	struct sv_device_config speaker = { device, CHANNELS, .block = SV_DEVICE_BLOCK_MAX };
	struct sv_playback *playback = sv_playback_open(&speaker, err);
	char contents[512];

	snprintf(contents, sizeof contents, "the content of %s", name);

	bool ok = playback && play_through_pipe(playback, device, contents, &production, err);
	sv_playback_close(playback);
	return ok;
}
