#include "engine/call_recording.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/io.h"
#include "base/text.h"
#include "file/voice_writer.h"

enum {
	PEER_BYTES_MAX = 64,
	NAMES_MAX = 1000,

	/* A side that is nearer than this to its place goes on without a break. */
	SLACK = SV_SAMPLE_RATE * 60 / 1000,
	/* A side that is further behind the other is taken to be silent. */
	WAIT = SV_SAMPLE_RATE / 2,
	/* If both stop for longer, as when the process does, the pause is cut to this. */
	PAUSE_MAX = 5 * SV_SAMPLE_RATE,
	TIMELINE = SV_SAMPLE_RATE,
};

struct sv_call_recording {
	char path[PATH_MAX];
	struct sv_file_header header;
	struct sv_file_job job;
	struct sv_voice_writer writer;

	/* Positions are in samples from `origin`. */
	sv_time origin;
	int64_t written, ends[SV_SIDE_COUNT];
	float timeline[TIMELINE]
		      [SV_SIDE_COUNT]; /* a ring, silent but for what is not yet written */
};

bool sv_call_recording_prepare(const char *folder, struct sv_error *err)
{
	struct stat status;

	if ((mkdir(folder, 0700) != 0 && errno != EEXIST) || stat(folder, &status) != 0)
		return sv_fail_errno(err, "make the folder", folder);
	if (!S_ISDIR(status.st_mode))
		return sv_fail(err, SV_EXIT_USAGE, "name a folder: each call gets a file in it",
		               "%s is not a folder", folder);
	return access(folder, W_OK | X_OK) == 0 || sv_fail_errno(err, "write to", folder);
}

/* Keeps what every file system and shell takes as it is. */
static void tidy_name(char name[static PEER_BYTES_MAX + 1], const char *peer)
{
	size_t len = 0;

	for (size_t step; *peer; peer += SV_MAX(step, 1)) {
		uint32_t character = 0;

		step = sv_utf8_decode(peer, &character);

		bool is_kept = step > 0 && sv_character_is_plain(character) &&
		               !strchr(" !\"#$%&'()*/:;<>?[\\]^`{|}~", *peer);
		if (len + SV_MAX(step, 1) > PEER_BYTES_MAX)
			break;
		memcpy(name + len, is_kept ? peer : "_", is_kept ? step : 1);
		len += is_kept ? step : 1;
	}
	name[len] = '\0';
}

static bool create_file(struct sv_call_recording *recording, const char *folder, const char *peer,
                        struct sv_error *err)
{
	char date[32], name[PEER_BYTES_MAX + 1], number[16] = "";
	const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
	time_t now = time(NULL);
	struct tm local;

	strftime(date, sizeof date, "%Y-%m-%d-%H%M%S", localtime_r(&now, &local));
	tidy_name(name, peer);
	for (unsigned next = 2; next <= NAMES_MAX; next++) {
		errno = ENAMETOOLONG;
		if (snprintf(recording->path, PATH_MAX, "%s%s%s-%s%s.wav.svx", folder, slash, date,
		             name, number) < PATH_MAX)
			recording->job.out.fd = open(recording->path,
			                             O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
		if (recording->job.out.fd >= 0 || errno != EEXIST)
			break;
		snprintf(number, sizeof number, "-%u", next);
	}
	return recording->job.out.fd >= 0 || sv_fail_errno(err, "create", recording->path);
}

struct sv_call_recording *sv_call_recording_new(const char *folder, const char *peer,
                                                const struct sv_public_key *owner,
                                                struct sv_error *err)
{
	struct sv_call_recording *recording = calloc(1, sizeof *recording);
	struct sv_recipient recipient = { .type = SV_RECIPIENT_HYBRID, .hybrid = *owner };
	struct sv_file_kind kind = sv_call_recording_kind();

	if (!recording) {
		(void)sv_fail_memory(err);
		return NULL;
	}
	recording->origin = SV_NEVER;
	recording->job.out = (struct sv_file_end){ -1, recording->path };
	if (sv_call_recording_prepare(folder, err) &&
	    sv_file_header_make(&recording->header, &kind, &recipient, 1, err) &&
	    sv_voice_writer_open(&recording->writer, &recording->job, &recording->header, err) &&
	    create_file(recording, folder, peer, err))
		return recording;
	sv_call_recording_free(recording);
	return NULL;
}

const char *sv_call_recording_path(const struct sv_call_recording *recording)
{
	return recording->path;
}

enum sv_call_side sv_call_recording_lagging_side(const struct sv_call_recording *recording)
{
	return recording->ends[SV_SIDE_FAR] < recording->ends[SV_SIDE_NEAR] ? SV_SIDE_FAR
	                                                                    : SV_SIDE_NEAR;
}

static int64_t latest_end(const struct sv_call_recording *recording)
{
	return SV_MAX(recording->ends[SV_SIDE_NEAR], recording->ends[SV_SIDE_FAR]);
}

static bool write_until(struct sv_call_recording *recording, int64_t end, struct sv_error *err)
{
	while (recording->written < end) {
		int64_t at = recording->written % TIMELINE;
		size_t count = (size_t)SV_MIN(end - recording->written, TIMELINE - at);

		if (!sv_voice_writer_put(&recording->writer, recording->timeline[at], count, err))
			return false;
		memset(recording->timeline[at], 0, count * sizeof recording->timeline[0]);
		recording->written += (int64_t)count;
	}
	return true;
}

static int64_t place(struct sv_call_recording *recording, enum sv_call_side side, sv_time at)
{
	if (recording->origin == SV_NEVER)
		recording->origin = at;

	int64_t position = sv_time_to_samples(at - recording->origin);
	int64_t excess = position - latest_end(recording) - PAUSE_MAX;
	if (excess > 0) {
		recording->origin += sv_samples_to_time(excess);
		position -= excess;
	}
	return llabs(position - recording->ends[side]) < SLACK ? recording->ends[side] : position;
}

bool sv_call_recording_put(struct sv_call_recording *recording, enum sv_call_side side,
                           const float *samples, size_t count, unsigned channels, sv_time at,
                           struct sv_error *err)
{
	int64_t start = place(recording, side, at), end = start + (int64_t)count;

	if (!write_until(recording, end - WAIT, err))
		return false;
	for (int64_t position = SV_MAX(start, recording->written); position < end; position++) {
		const float *frame = samples + (position - start) * channels;
		float *kept = recording->timeline[position % TIMELINE];

		if (channels == 1) {
			kept[side] = frame[0];
		} else {
			kept[0] += frame[0] / 2;
			kept[1] += frame[1] / 2;
		}
	}
	recording->ends[side] = end;
	return write_until(recording, recording->ends[sv_call_recording_lagging_side(recording)],
	                   err);
}

bool sv_call_recording_finish(struct sv_call_recording *recording, struct sv_error *err)
{
	return write_until(recording, latest_end(recording), err) &&
	       sv_voice_writer_finish(&recording->writer, err) &&
	       (fsync(recording->job.out.fd) == 0 || sv_fail_errno(err, "write", recording->path));
}

void sv_call_recording_free(struct sv_call_recording *recording)
{
	if (!recording)
		return;

	int fd = recording->job.out.fd;
	if (fd >= 0 && lseek(fd, 0, SEEK_CUR) == 0)
		unlink(recording->path);
	if (fd >= 0)
		close(fd);
	sv_voice_writer_close(&recording->writer);
	sv_file_header_free(&recording->header);
	sv_wipe(recording, sizeof *recording);
	free(recording);
}
