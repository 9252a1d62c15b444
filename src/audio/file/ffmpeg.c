#include "audio/file/ffmpeg.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"

const struct sv_container *sv_ffmpeg_recognise(struct sv_source *source)
{
	static const struct sv_container containers[] = {
		{ 4, "ftyp", "mov", "an MP4 file (m4a, 3gp)", false },
		{ 0, "#!AMR", "amr", "an AMR file", false },
		{ 0, "\x1a\x45\xdf\xa3", "matroska", "a WebM or Matroska file", false },
		{ 0, "\xff\xf1", "aac", "an AAC file", false },
		{ 0, "\xff\xf9", "aac", "an AAC file", false },
		{ 0, "\x30\x26\xb2\x75", "asf", "a Windows Media file", false },
		{ 0, "wvpk", "wv", "a WavPack file", false },
		{ 0, "caff", "caf", "a CAF file that libsndfile cannot read", true },
		{ 0, "OggS", "ogg", "an Ogg file that libsndfile cannot read", true },
	};

	for (size_t i = 0; i < SV_COUNT(containers); i++)
		if (sv_source_has(source, containers[i].offset, containers[i].magic))
			return &containers[i];
	return NULL;
}

/* In a process group of its own, since the terminal's signals are for us: it ends when we close
 * its output. Returns an error number. */
static int spawn(pid_t *child, const char *const *words, const int streams[static 3])
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	int rc = posix_spawn_file_actions_init(&actions);

	if (rc != 0)
		return rc;
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
	                                              POSIX_SPAWN_SETPGROUP);
	for (int fd = 0; fd < 3 && rc == 0; fd++)
		rc = posix_spawn_file_actions_adddup2(&actions, streams[fd], fd);
	if (rc == 0)
		rc = posix_spawnp(child, words[0], &actions, &attributes, (char *const *)words,
		                  environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&actions);
	return rc;
}

/* Returns an error number. MP4 has to be seekable, so the input is opened by name. */
static int start_child(struct sv_ffmpeg *ffmpeg, const char *demuxer, int input, off_t offset)
{
	char skipped[24];
	/* clang-format off */
	const char *const words[] = {
		"ffmpeg", "-nostdin", "-loglevel", "error", "-protocol_whitelist", "file",
		"-f", demuxer, "-skip_initial_bytes", skipped, "-i", "/dev/stdin",
		"-map", "0:a:0", "-map_metadata", "-1", "-c:a", "pcm_f32le", "-f", "wav", "-", NULL
	};
	/* clang-format on */
	int ends[2];

	snprintf(skipped, sizeof skipped, "%lld", (long long)offset);
	if (pipe2(ends, O_CLOEXEC) != 0)
		return errno;
	ffmpeg->output.fd = ends[0];
	ffmpeg->messages = memfd_create("ffmpeg's messages", MFD_CLOEXEC);

	int rc = ffmpeg->messages < 0 ? errno
	                              : spawn(&ffmpeg->child, words,
	                                      (int[]){ input, ends[1], ffmpeg->messages });

	close(ends[1]);
	if (rc != 0) {
		close(ends[0]);
		close(ffmpeg->messages);
		ffmpeg->child = 0;
	}
	return rc;
}

/* Returns a file in memory with all from `start` on, or -1. */
static int hold_in_memory(struct sv_source *source, uint64_t start, struct sv_error *err)
{
	sv_source_gather(source);
	sv_source_rewind(source, start);
	if (source->failed) {
		*err = source->error;
		return -1;
	}

	int fd = memfd_create("sound", MFD_CLOEXEC);

	if (fd < 0)
		sv_error_from_errno(err, "hold", source->name);
	if (fd < 0 || sv_write_full(fd, "a file in memory", source->next, source->buffered, err))
		return fd;
	close(fd);
	return -1;
}

static bool explain_silence(const struct sv_ffmpeg *ffmpeg, struct sv_error *err)
{
	char said[256] = "";

	if (pread(ffmpeg->messages, said, sizeof said - 1, 0) < 0)
		said[0] = '\0';
	said[strcspn(said, "\n")] = '\0';

	const char *after_origin = strstr(said, "] ");

	return sv_fail(err, SV_EXIT_FAILURE,
	               "check that the whole file was copied, and that it plays",
	               "FFmpeg finds no sound in %s: %s", ffmpeg->output.name,
	               after_origin ? after_origin + 2 : said);
}

bool sv_ffmpeg_open(struct sv_ffmpeg *ffmpeg, const struct sv_container *container,
                    struct sv_source *source, uint64_t start, struct sv_error *err)
{
	off_t offset = sv_source_file_offset(source, start);
	int input = offset >= 0 ? source->fd : hold_in_memory(source, start, err);

	if (input < 0)
		return false;
	sv_source_init(&ffmpeg->output, -1, source->name);
	ffmpeg->output.cut_off = source->cut_off;

	int rc = start_child(ffmpeg, container->demuxer, input, SV_MAX(offset, 0));

	if (offset < 0)
		close(input);
	if (rc != 0)
		return sv_fail(
			err, SV_EXIT_FAILURE,
			"install FFmpeg (Debian: ffmpeg), or convert the file to WAV or FLAC",
			"%s is %s, which needs the ffmpeg program: %s", source->name,
			container->description,
			rc == ENOENT ? "it is not installed" : strerror(rc));
	return sv_source_peek(&ffmpeg->output, 1) || explain_silence(ffmpeg, err);
}

/* It closes its output before it exits, so this may have to wait a moment. */
bool sv_ffmpeg_complained(const struct sv_ffmpeg *ffmpeg)
{
	siginfo_t ending = { .si_status = 0 };

	if (!ffmpeg->child || sv_source_is_cut_off(&ffmpeg->output))
		return false;
	while (waitid(P_PID, (id_t)ffmpeg->child, &ending, WEXITED | WNOWAIT) < 0 && errno == EINTR)
		continue;
	return ending.si_status != 0 || lseek(ffmpeg->messages, 0, SEEK_END) > 0;
}

void sv_ffmpeg_close(struct sv_ffmpeg *ffmpeg)
{
	if (!ffmpeg->child)
		return;
	/* A program that reaps every child may have freed the number for another process. */
	if (waitpid(ffmpeg->child, NULL, WNOHANG) == 0 && kill(ffmpeg->child, SIGKILL) == 0)
		while (waitpid(ffmpeg->child, NULL, 0) < 0 && errno == EINTR)
			continue;
	close(ffmpeg->output.fd);
	close(ffmpeg->messages);
	sv_source_free(&ffmpeg->output);
	ffmpeg->child = 0;
}
