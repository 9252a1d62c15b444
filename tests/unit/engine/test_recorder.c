#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bytes.h"
#include "engine/call_recording.h"
#include "engine/recorder.h"
#include "support/check.h"
#include "support/sealed.h"

#define FRAME ((size_t)SV_FRAME_SAMPLES)
#define WAV_HEADER 44

static char folder[32];
static struct sv_identity *owner;

static int enter_folder(void **state)
{
	(void)state;
	snprintf(folder, sizeof folder, "/tmp/svoice-test-XXXXXX");
	return sodium_init() < 0 || !(owner = sv_identity_generate()) || !mkdtemp(folder) ||
	       chdir(folder) != 0;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

static void limit_file_size(rlim_t bytes)
{
	signal(SIGXFSZ, SIG_IGN);
	assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){ bytes, RLIM_INFINITY }), 0);
}

static int leave_folder(void **state)
{
	(void)state;
	limit_file_size(RLIM_INFINITY);
	sv_identity_free(owner);
	return nftw(folder, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static struct sv_recorder *open_recorder(const char *output, const char *calls)
{
	struct sv_recorder_config config = { output, calls, &owner->public_key };
	struct sv_error err;
	struct sv_recorder *recorder = sv_recorder_open(&config, &err);

	assert_non_null(recorder);
	return recorder;
}

static void close_recorder(struct sv_recorder *recorder, bool is_whole)
{
	struct sv_error err;

	assert_false(sv_recorder_take_warning(recorder, &err));
	assert_int_equal(sv_recorder_close(recorder, &err), is_whole);
}

static void expect_warning(struct sv_recorder *recorder, const char *words)
{
	struct sv_error warning;

	assert_true(sv_recorder_take_warning(recorder, &warning));
	if (!strstr(warning.cause, words))
		fail_msg("\"%s\" does not say \"%s\"", warning.cause, words);
}

static const char *hold_call(struct sv_recorder *recorder, size_t frames, unsigned channels)
{
	static const float sound[2 * FRAME] = { 0.25f, 0.5f };
	struct sv_pcm_sink sink = sv_recorder_heard(recorder);

	sv_recorder_begin_call(recorder, "../[::1]:7864", channels);
	for (size_t i = 0; i < frames; i++)
		sink.write(sink.context, sound, FRAME, channels, (sv_time)i * SV_FRAME_NS);
	return sv_recorder_end_call(recorder);
}

/* The samples in a file whose header has to be true. */
static size_t wav_length(const char *path, unsigned channels)
{
	struct blob wav = drain_file(open(path, O_RDONLY));

	assert_int_equal(sv_load_le16(wav.bytes + 22), channels);
	assert_int_equal(sv_load_le32(wav.bytes + 40), wav.len - WAV_HEADER);
	free(wav.bytes);
	return (wav.len - WAV_HEADER) / 2 / channels;
}

static void calls_follow_each_other_under_a_true_header(void **state)
{
	struct sv_recorder *recorder = open_recorder("a.wav", NULL);

	(void)state;
	assert_int_equal(access("a.wav", F_OK), -1);
	hold_call(recorder, 3, 2);
	assert_int_equal(wav_length("a.wav", 2), 3 * FRAME);
	hold_call(recorder, 2, 1);
	assert_int_equal(wav_length("a.wav", 2), 5 * FRAME);
	close_recorder(recorder, true);

	recorder = open_recorder("a.wav", NULL);
	expect_warning(recorder, "will replace");
	assert_int_equal(wav_length("a.wav", 2), 5 * FRAME);
	hold_call(recorder, 1, 1);
	close_recorder(recorder, true);
	assert_int_equal(wav_length("a.wav", 1), FRAME);
}

static void anothers_recording_is_neither_removed_nor_replaced(void **state)
{
	struct sv_recorder *idle = open_recorder("a.wav", NULL),
			   *first = open_recorder("a.wav", NULL);
	struct sv_recorder *late = open_recorder("a.wav", NULL);

	(void)state;
	hold_call(first, 1, 1);

	struct sv_recorder *second = open_recorder("a.wav", NULL);
	expect_warning(second, "will replace");
	hold_call(second, 2, 1);
	expect_warning(second, "goes to a-2.wav");
	close_recorder(first, true);
	close_recorder(second, true);
	hold_call(late, 3, 1);
	expect_warning(late, "goes to a-3.wav");
	close_recorder(late, true);
	close_recorder(idle, true);
	assert_int_equal(wav_length("a.wav", 1), FRAME);
	assert_int_equal(wav_length("a-2.wav", 1), 2 * FRAME);
	assert_int_equal(wav_length("a-3.wav", 1), 3 * FRAME);
}

static void the_next_call_is_recorded_after_a_removal_or_a_full_disk(void **state)
{
	struct sv_recorder *recorder = open_recorder("a.wav", NULL);

	(void)state;
	hold_call(recorder, 5, 1);
	assert_int_equal(unlink("a.wav"), 0);
	limit_file_size(5001);
	hold_call(recorder, 5, 1);
	limit_file_size(RLIM_INFINITY);
	expect_warning(recorder, "starts again");
	expect_warning(recorder, "goes on unrecorded");
	assert_int_equal(wav_length("a.wav", 1), 2 * FRAME);
	hold_call(recorder, 1, 1);
	expect_warning(recorder, "recorded again");
	assert_int_equal(wav_length("a.wav", 1), 3 * FRAME);
	close_recorder(recorder, false);
}

/* As a WAV file. */
static struct blob salvage(const char *path, bool is_whole)
{
	struct sv_recipient_secret secret = { .type = SV_RECIPIENT_HYBRID, .identity = owner };
	struct sv_file_job job = { .in = { open(path, O_RDONLY), path },
		                   .out = { memory_file(NULL, 0), "out" } };
	struct sv_file_header header = { 0 };
	struct sv_salvage result = { 0 };
	struct sv_error err;

	assert_true(sv_file_header_read(&header, &job.in, true, &err) &&
	            sv_file_header_unlock(&header, &secret, path, &err) == SV_UNLOCKED &&
	            sv_file_salvage(&job, &header, &result, &err));
	assert_int_equal(result.had_faults, !is_whole);
	sv_file_header_free(&header);
	close(job.in.fd);
	return drain_file(job.out.fd);
}

static void each_call_gets_a_file_and_a_full_disk_loses_only_the_rest(void **state)
{
	struct sv_recorder *recorder = open_recorder(NULL, "calls");
	char first[PATH_MAX];

	(void)state;
	limit_file_size(15000);
	snprintf(first, sizeof first, "%s", hold_call(recorder, 80, 1));
	limit_file_size(RLIM_INFINITY);
	expect_warning(recorder, "goes on unrecorded");
	assert_non_null(strstr(first, "-..____1__7864.wav.svx"));

	struct blob cut = salvage(first, false), whole = salvage(hold_call(recorder, 4, 2), true);
	expect_warning(recorder, "recorded again");
	assert_in_range((cut.len - WAV_HEADER) / 4, 31 * FRAME, 41 * FRAME);
	assert_int_equal((whole.len - WAV_HEADER) / 4, 4 * FRAME);
	close_recorder(recorder, false);
	free(cut.bytes);
	free(whole.bytes);
}

static bool is_loud(struct blob wav, enum sv_call_side side, size_t frame)
{
	int peak = 0;

	for (size_t i = frame * FRAME; i < (frame + 1) * FRAME; i++)
		peak = SV_MAX(peak,
		              (int16_t)sv_load_le16(wav.bytes + WAV_HEADER + 4 * i + 2 * side));
	return peak > 3000;
}

/* We speak in frames 10 to 19. They join at 40, speak to 49, and stall until 90. */
static void the_ends_keep_their_channels_and_their_times(void **state)
{
	struct sv_error err;
	struct sv_call_recording *recording =
		sv_call_recording_new("calls", "bob", &owner->public_key, &err);
	float tone[FRAME], silence[FRAME] = { 0 };

	(void)state;
	for (size_t i = 0; i < FRAME; i++)
		tone[i] = 0.3f * sinf(2 * (float)M_PI * 9 * (float)i / FRAME);
	for (int frame = 0; frame < 100; frame++) {
		sv_time at = SV_SECOND + frame * SV_FRAME_NS + frame % 3 * SV_MS;

		assert_true(sv_call_recording_put(recording, SV_SIDE_NEAR,
		                                  frame / 10 == 1 ? tone : silence, FRAME, 1, at,
		                                  &err));
		if (frame / 10 == 4 || frame / 10 == 9)
			assert_true(sv_call_recording_put(recording, SV_SIDE_FAR, tone, FRAME, 1,
			                                  at, &err));
	}

	struct blob killed = salvage(sv_call_recording_path(recording), false);
	assert_true((killed.len - WAV_HEADER) / 4 > 100 * FRAME - SV_SAMPLE_RATE * 5 / 4);
	assert_true(sv_call_recording_finish(recording, &err));

	struct blob wav = salvage(sv_call_recording_path(recording), true);
	for (size_t frame = 2; frame < 100; frame += 5) {
		assert_int_equal(is_loud(wav, SV_SIDE_NEAR, frame), frame / 10 == 1);
		assert_int_equal(is_loud(wav, SV_SIDE_FAR, frame),
		                 frame / 10 == 4 || frame / 10 == 9);
	}
	sv_call_recording_free(recording);
	free(killed.bytes);
	free(wav.bytes);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FOLDER(calls_follow_each_other_under_a_true_header),
		IN_FOLDER(anothers_recording_is_neither_removed_nor_replaced),
		IN_FOLDER(the_next_call_is_recorded_after_a_removal_or_a_full_disk),
		IN_FOLDER(each_call_gets_a_file_and_a_full_disk_loses_only_the_rest),
		IN_FOLDER(the_ends_keep_their_channels_and_their_times),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
