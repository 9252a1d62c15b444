#include "cli/files/play.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "audio/file/sound_reader.h"
#include "audio/playback.h"
#include "base/io.h"
#include "base/thread.h"
#include "cli/call/terminal.h"
#include "cli/files/units.h"
#include "cli/print.h"
#include "file/excerpt.h"

#define CHANNELS 2
#define BLOCK SV_DEVICE_BLOCK_MAX
#define REDRAWING (200 * SV_MS)

/* The sound from one place in the file on. */
struct stream {
	struct sv_thread producer;
	int ends[2];
	double start; /* 0 for the whole file, in order */
	atomic_bool has_failed;
	struct sv_error failure;
	struct sv_sound_reader *reader;
};

struct player {
	struct sv_task *task;
	char name[512];
	const char *device;
	struct sv_playback *playback;
	struct sv_excerpt excerpt;
	off_t first_chunk; /* -1 in a pipe */
	struct stream stream;
	struct sv_error fault; /* the latest that a stream met; its cause is empty if none did */

	/* In seconds. Sound before `wanted` is read but not played. */
	double position, wanted;
	bool has_keys, is_paused, is_over, has_quit;
	sigset_t signals, usual_signals;
	sv_time next_drawing;
};

static bool can_jump(const struct player *player)
{
	return !isnan(player->excerpt.summary.seconds);
}

static void *produce(void *argument)
{
	struct player *player = argument;
	struct stream *stream = &player->stream;
	struct sv_task *task = player->task;

	task->job.out = (struct sv_file_end){ stream->ends[1], "the player" };
	stream->has_failed = stream->start > 0 ? !sv_excerpt_write(&player->excerpt, stream->start,
	                                                           &task->job.out, &stream->failure)
	                                       : !sv_task_decrypt(task, &stream->failure);
	close(stream->ends[1]);
	return NULL;
}

/* A failure of the producer up to now is the file's, and is told at the end even if the user has
 * moved on from it; a later one only follows from the pipe's closing. */
static void close_stream(struct player *player)
{
	struct stream *stream = &player->stream;

	if (!stream->producer.is_running)
		return;
	if (stream->has_failed)
		player->fault = stream->failure;
	close(stream->ends[0]);
	sv_sound_reader_close(stream->reader);
	sv_thread_join(&stream->producer);
}

static bool open_stream(struct player *player, double start, struct sv_error *err)
{
	struct stream *stream = &player->stream;

	*stream = (struct stream){ .start = can_jump(player) ? start : 0 };
	player->position = stream->start;
	player->wanted = start;
	if (player->first_chunk >= 0)
		lseek(player->task->job.in.fd, player->first_chunk, SEEK_SET);
	if (pipe2(stream->ends, O_CLOEXEC) != 0)
		return sv_fail_errno(err, "open", "a pipe");
	if (!sv_thread_start(&stream->producer, "decrypt", produce, player, err)) {
		close(stream->ends[0]);
		close(stream->ends[1]);
		return false;
	}
	stream->reader = sv_sound_reader_attach(stream->ends[0], player->name, CHANNELS, 0, err);
	return stream->reader != NULL;
}

/* Where a format allows no jump, the way forward is to read on, and the way back from the start. */
static bool seek(struct player *player, double place, struct sv_error *err)
{
	player->next_drawing = 0;
	if (place >= player->excerpt.summary.seconds) {
		player->has_quit = true;
		return true;
	}
	if (!can_jump(player) && place >= player->position) {
		player->wanted = place;
		return true;
	}
	close_stream(player);
	return open_stream(player, SV_MAX(place, 0), err);
}

static void draw(struct player *player)
{
	char line[160];

	if (!player->has_keys || sv_now() < player->next_drawing)
		return;
	player->next_drawing = sv_now() + REDRAWING;
	snprintf(line, sizeof line,
	         "\n%s %s%s%s\nspace pauses, left/right 10 s, down/up 1 min, 0 restarts, q stops",
	         player->is_paused ? "Paused " : "Playing",
	         sv_clock_text(SV_MAX(player->position, player->wanted)).text,
	         can_jump(player) ? " / " : "",
	         can_jump(player) ? sv_clock_text(player->excerpt.summary.seconds).text : "");
	sv_print_show_footer(line);
}

/* Signals are held back while the terminal's mode is changed, and let in once it is restored. */
static void take_terminal(struct player *player)
{
	player->has_keys = player->first_chunk >= 0 && sv_print_is_live() &&
	                   tcgetpgrp(STDIN_FILENO) == getpgrp();
	if (!player->has_keys)
		return;
	pthread_sigmask(SIG_BLOCK, &player->signals, &player->usual_signals);
	sv_terminal_take();
}

static void release_terminal(struct player *player)
{
	if (!player->has_keys)
		return;
	player->has_keys = false;
	sv_print_hide_footer();
	sv_terminal_give_back();
	pthread_sigmask(SIG_SETMASK, &player->usual_signals, NULL);
}

static void tend_terminal(struct player *player)
{
	sigset_t pending;

	sigpending(&pending);
	sigandset(&pending, &pending, &player->signals);
	if (!sigisemptyset(&pending))
		release_terminal(player);
	if (!player->has_keys)
		take_terminal(player);
}

/* Keys that come together, as a held one's do, make one seek. */
static bool read_keys(struct player *player, struct sv_error *err)
{
	static const double arrow_seconds[] = { 60, -60, 10, -10 }; /* up, down, right, left */
	double from = SV_MAX(player->position, player->wanted), place = from;
	struct pollfd keyboard = { .fd = STDIN_FILENO, .events = POLLIN };
	char keys[64];
	ssize_t count = player->has_keys && poll(&keyboard, 1, 0) > 0
	                        ? read(STDIN_FILENO, keys, sizeof keys)
	                        : 0;

	for (ssize_t i = 0; i < count; i++) {
		if (keys[i] == '\033') {
			for (i += 2; i < count && keys[i] < '@';) /* a sequence's parameters */
				i++;
			if (i < count && keys[i] >= 'A' && keys[i] <= 'D')
				place = SV_MAX(place + arrow_seconds[keys[i] - 'A'], 0);
		} else if (keys[i] == '0') {
			place = 0;
		} else {
			player->is_paused ^= keys[i] == ' ' || keys[i] == 'p';
			player->has_quit |= keys[i] == 'q';
		}
		player->next_drawing = 0;
	}
	return place == from || seek(player, place, err);
}

/* Each block is decoded while the one before it is heard. */
static bool play_block(struct player *player, float sound[static BLOCK * CHANNELS],
                       struct sv_error *err)
{
	long long to_skip = llround((player->wanted - player->position) * SV_SAMPLE_RATE);
	size_t count = to_skip > 0 ? (size_t)SV_MIN(to_skip, BLOCK) : BLOCK, got = count;

	if (player->is_paused && to_skip <= 0) {
		memset(sound, 0, sizeof(float) * BLOCK * CHANNELS);
	} else {
		if (!sv_sound_reader_read(player->stream.reader, sound, count, &got, err))
			return false;
		player->position += (double)got / SV_SAMPLE_RATE;
		player->is_over = got < count;
	}
	if (to_skip > 0)
		return true;
	sv_playback_wait(player->playback);
	sv_playback_write(player->playback, sound, got);
	return sv_playback_maintain(player->playback) != SV_DEVICE_LOST ||
	       sv_fail(err, SV_EXIT_AUDIO, "plug it in again, or choose another",
	               "the sound device %s stopped working", player->device);
}

/* What follows the sound, such as tags and the signature, has to verify too. */
static bool finish_stream(struct player *player, struct sv_error *err)
{
	struct stream *stream = &player->stream;
	uint8_t rest[4096];
	size_t got = 1;
	bool ok = true;

	sv_playback_drain(player->playback);
	while (ok && got > 0)
		ok = sv_read_some(stream->ends[0], player->name, rest, sizeof rest, &got, err);
	sv_wipe(rest, sizeof rest);
	for (const char *text;
	     ok && !stream->has_failed && (text = sv_sound_reader_warning(stream->reader));)
		sv_warn("%s", text);
	return ok;
}

static bool play_all(struct player *player, struct sv_error *err)
{
	float sound[BLOCK * CHANNELS];
	bool ok = true;

	sv_playback_start(player->playback);
	while (ok && !player->is_over && !player->has_quit) {
		tend_terminal(player);
		draw(player);
		ok = read_keys(player, err) && (player->has_quit || play_block(player, sound, err));
	}
	release_terminal(player);
	sv_wipe(sound, sizeof sound);
	return ok && (player->has_quit || finish_stream(player, err));
}

static bool fail_past_end(const struct player *player, double seconds, struct sv_error *err)
{
	return sv_fail(err, SV_EXIT_USAGE, "give --start an earlier time", "%s lasts only %s",
	               player->task->job.in.name, sv_duration_text(seconds).text);
}

/* Salvage has to find its chunks, so it cannot jump. */
static bool survey(struct player *player, double start, struct sv_error *err)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP };
	struct sv_task *task = player->task;

	sigemptyset(&player->signals);
	for (size_t i = 0; i < SV_COUNT(signals); i++)
		sigaddset(&player->signals, signals[i]);
	snprintf(player->name, sizeof player->name, "the content of %s", task->job.in.name);
	player->first_chunk = lseek(task->job.in.fd, 0, SEEK_CUR);
	if (player->first_chunk >= 0 && !task->is_salvaged &&
	    !sv_excerpt_open(&player->excerpt, &task->job.in, &task->header, err))
		return false;
	return start == 0 || !(start >= player->excerpt.summary.seconds) ||
	       fail_past_end(player, player->excerpt.summary.seconds, err);
}

bool sv_play(struct sv_task *task, const char *device, double start, struct sv_error *err)
{
	struct player player = { .task = task, .device = device, .excerpt.summary.seconds = NAN };
	struct sv_device_config speaker = { device, CHANNELS, .block = BLOCK };

	task->job.observer.progress = NULL;
	if (survey(&player, start, err))
		player.playback = sv_playback_open(&speaker, err);

	bool ok = player.playback && open_stream(&player, start, err) && play_all(&player, err);
	close_stream(&player);
	if (player.fault.cause[0]) {
		*err = player.fault;
		ok = false;
	}
	if (ok && !player.has_quit && player.position < start)
		ok = fail_past_end(&player, player.position, err);
	if (player.has_quit || player.stream.start > 0)
		task->job.summary = player.excerpt.summary;
	sv_playback_close(player.playback);
	sv_excerpt_close(&player.excerpt);
	return ok;
}
