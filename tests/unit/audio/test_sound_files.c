/* The sound reader and the WAV writer, on files made here by libsndfile and then bent. */
#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <sndfile.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "audio/file/sound_reader.h"
#include "audio/file/wav_writer.h"
#include "base/bytes.h"
#include "base/io.h"
#include "base/sound.h"
#include "base/thread.h"
#include "support/check.h"
#include "support/sealed.h"

enum {
	RATE = 8000,
	FRAMES = 4800,
	RATIO = SV_SAMPLE_RATE / RATE,
	HEARD_MAX = 200000
};
enum {
	DATA_SIZE_AT = 40,
	DATA_AT = 44,
	PLAIN_WAV = SF_FORMAT_WAV | SF_FORMAT_PCM_16,
	FLAC = SF_FORMAT_FLAC | SF_FORMAT_PCM_16,
	VORBIS = SF_FORMAT_OGG | SF_FORMAT_VORBIS,
	MP3 = SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III
};

#define TONE_RMS (0.4 / M_SQRT2)

struct heard {
	float samples[HEARD_MAX];
	size_t count;
	char remark[1024]; /* the error, or the first warning */
};

static struct heard heard, heard_from_pipe;

static struct blob make(int format)
{
	SF_INFO info = { .samplerate = RATE, .channels = 1, .format = format };
	int fd = memory_file(NULL, 0);
	SNDFILE *file = sf_open_fd(fd, SFM_WRITE, &info, false);
	float tone[FRAMES];

	assert_non_null(file);
	for (size_t i = 0; i < FRAMES; i++)
		tone[i] = (float)(0.4 * sin(2 * M_PI * 440 * (double)i / RATE));
	assert_int_equal(sf_writef_float(file, tone, FRAMES), FRAMES);
	sf_close(file);
	return drain_file(fd);
}

static struct blob inserting(struct blob blob, size_t at, const void *bytes, size_t len)
{
	struct blob longer = { malloc(blob.len + len), blob.len + len };

	memcpy(longer.bytes, blob.bytes, at);
	memcpy(longer.bytes + at, bytes, len);
	memcpy(longer.bytes + at + len, blob.bytes + at, blob.len - at);
	free(blob.bytes);
	return longer;
}

static void listen_to(int fd, struct heard *result)
{
	struct sv_error err;
	struct sv_sound_reader *reader = sv_sound_reader_attach(fd, "it", 1, 0, &err);
	const char *remark = err.cause;

	result->count = 0;
	if (reader &&
	    sv_sound_reader_read(reader, result->samples, HEARD_MAX, &result->count, &err))
		remark = sv_sound_reader_warning(reader);
	snprintf(result->remark, sizeof result->remark, "%s", remark ? remark : "");
	sv_sound_reader_close(reader);
	close(fd);
}

struct feed {
	struct blob blob;
	int fd;
};

static void *dribble(void *argument)
{
	struct feed *feed = argument;
	struct sv_error err;

	for (size_t at = 0, step = 1; at < feed->blob.len; at += step, step += 7)
		if (!sv_write_full(feed->fd, "pipe", feed->blob.bytes + at,
		                   SV_MIN(step, feed->blob.len - at), &err))
			break;
	close(feed->fd);
	return NULL;
}

/* Reads it from a file and from a pipe, which must agree. Frees it. */
static void hear(struct blob blob)
{
	struct sv_thread feeder = { 0 };
	struct sv_error err;
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	struct feed feed = { blob, ends[1] };
	assert_true(sv_thread_start(&feeder, "feeder", dribble, &feed, &err));
	listen_to(ends[0], &heard_from_pipe);
	sv_thread_join(&feeder);
	listen_to(memory_file(blob.bytes, blob.len), &heard);
	free(blob.bytes);
	assert_string_equal(heard.remark, heard_from_pipe.remark);
	assert_int_equal(heard.count, heard_from_pipe.count);
	assert_memory_equal(heard.samples, heard_from_pipe.samples, heard.count * sizeof(float));
}

static void expect_remark(const char *words)
{
	if (*words ? !strstr(heard.remark, words) : *heard.remark)
		fail_msg("expected \"%s\", got \"%s\"", words, heard.remark);
}

static void expect_tone(struct blob blob, size_t frames, size_t padding, const char *words)
{
	double energy = 0;

	hear(blob);
	expect_remark(words);
	assert_in_range(heard.count, frames * RATIO, (frames + padding) * RATIO);
	for (size_t i = 0; i < frames * RATIO; i++)
		energy += heard.samples[i] * heard.samples[i];
	assert_float_equal(sqrt(energy / (double)(frames * RATIO)), TONE_RMS, 0.02);
}

static void every_encoding_is_read_at_its_length_and_level(void **state)
{
	static const int formats[] = {
		PLAIN_WAV,
		SF_FORMAT_WAV | SF_FORMAT_PCM_U8,
		SF_FORMAT_WAV | SF_FORMAT_PCM_24 | SF_ENDIAN_BIG,
		SF_FORMAT_WAVEX | SF_FORMAT_PCM_32,
		SF_FORMAT_WAVEX | SF_FORMAT_FLOAT,
		SF_FORMAT_WAV | SF_FORMAT_DOUBLE,
		SF_FORMAT_WAV | SF_FORMAT_ALAW,
		SF_FORMAT_WAV | SF_FORMAT_ULAW,
		SF_FORMAT_WAV | SF_FORMAT_IMA_ADPCM,
		SF_FORMAT_WAV | SF_FORMAT_MS_ADPCM,
		SF_FORMAT_WAV | SF_FORMAT_GSM610,
		SF_FORMAT_WAV | SF_FORMAT_G721_32,
		SF_FORMAT_RF64 | SF_FORMAT_PCM_16,
		SF_FORMAT_W64 | SF_FORMAT_PCM_16,
		SF_FORMAT_AIFF | SF_FORMAT_PCM_16,
		SF_FORMAT_AU | SF_FORMAT_ULAW,
		SF_FORMAT_FLAC | SF_FORMAT_PCM_16,
		SF_FORMAT_OGG | SF_FORMAT_VORBIS,
	};

	(void)state;
	for (size_t i = 0; i < SV_COUNT(formats); i++) {
		bool is_padded = (formats[i] & SF_FORMAT_SUBMASK) == SF_FORMAT_IMA_ADPCM;

		expect_tone(make(formats[i]), FRAMES, is_padded ? 505 : 0, "");
	}
}

static void a_header_that_was_never_finished_loses_nothing(void **state)
{
	static const uint32_t sizes[][2] = { { 0, 0 },
		                             { 36, 0 },
		                             { UINT32_MAX, UINT32_MAX },
		                             { 0x80000024, 0x80000000 },
		                             { 0x7ffff024, 0x7ffff000 },
		                             { 2036, 2000 } };

	(void)state;
	for (size_t i = 0; i < SV_COUNT(sizes); i++) {
		struct blob wav = make(PLAIN_WAV);

		sv_store_le32(wav.bytes + 4, sizes[i][0]);
		sv_store_le32(wav.bytes + DATA_SIZE_AT, sizes[i][1]);
		expect_tone(wav, FRAMES, 0, sizes[i][1] == 2000 ? "longer than its header" : "");
	}
}

static void tags_and_odd_chunks_are_not_sound(void **state)
{
	static const char tag[128] = "TAGa title", id3[30] = "ID3\3\0\0\0\0\0\x14";
	size_t end = DATA_AT + 2 * FRAMES;

	(void)state;
	expect_tone(inserting(make(PLAIN_WAV), 36, "note\3\0\0\0abc\0", 12), FRAMES, 0, "");
	expect_tone(inserting(make(PLAIN_WAV), 36, "note\3\0\0\0abc", 11), FRAMES, 0, "");
	expect_tone(inserting(make(PLAIN_WAV), end, "LIST\4\0\0\0INFO", 12), FRAMES, 0, "");
	expect_tone(inserting(make(PLAIN_WAV), end, tag, sizeof tag), FRAMES, 0, "");
	expect_tone(inserting(make(PLAIN_WAV), 0, id3, sizeof id3), FRAMES, 0, "");
	expect_tone(inserting(make(PLAIN_WAV), end, "RIFF\0\0\0\0WAVE", 12), FRAMES, 0, "another");
}

static void the_format_may_follow_the_sound(void **state)
{
	struct blob wav = make(PLAIN_WAV);

	(void)state;
	wav = inserting(wav, wav.len, wav.bytes + 12, 24);
	wav.bytes[12] = 'x';
	expect_tone(wav, FRAMES, 0, "");
}

static void alsa_24_bit_samples_are_told_from_others(void **state)
{
	(void)state;
	for (int shift = 0; shift <= 8; shift += 8) {
		struct blob wav = make(SF_FORMAT_WAV | SF_FORMAT_PCM_32);

		sv_store_le16(wav.bytes + 34, 24);
		for (uint8_t *at = wav.bytes + DATA_AT; at < wav.bytes + wav.len; at += 4)
			sv_store_le32(at,
			              (uint32_t)((int32_t)(sv_load_le32(at) & ~0xffu) >> shift));
		expect_tone(wav, FRAMES, 0, "");
	}
}

static void a_recording_that_was_cut_off_is_read_with_a_warning(void **state)
{
	static const int formats[] = { PLAIN_WAV, SF_FORMAT_WAV | SF_FORMAT_ALAW,
		                       SF_FORMAT_WAV | SF_FORMAT_GSM610,
		                       SF_FORMAT_AIFF | SF_FORMAT_PCM_16 };

	(void)state;
	for (size_t i = 0; i < SV_COUNT(formats); i++) {
		struct blob file = make(formats[i]);

		file.len = file.len * 3 / 4 | 1;
		expect_tone(file, FRAMES * 2 / 3, FRAMES / 10, "cut off");
	}
}

static struct blob joining(struct blob first, struct blob second)
{
	struct blob both = inserting(first, first.len, second.bytes, second.len);

	free(second.bytes);
	return both;
}

static void joined_files_are_read_whole(void **state)
{
	static const char tags[128 + 30] = { 'T', 'A', 'G', [128] = 'I', 'D', '3', 3, [137] = 20 };
	static const int formats[] = { FLAC, VORBIS, MP3, SF_FORMAT_OGG | SF_FORMAT_OPUS };

	(void)state;
	for (size_t i = 0; i < SV_COUNT(formats); i++) {
		struct blob tagged = make(formats[i]);

		print_message("format %x\n", formats[i]);
		expect_tone(joining(make(formats[i]), make(formats[i])), 2 * FRAMES, 0, "");
		if ((formats[i] & SF_FORMAT_TYPEMASK) != SF_FORMAT_OGG) /* which has its own tags */
			tagged = inserting(tagged, tagged.len, tags, sizeof tags);
		expect_tone(joining(tagged, make(VORBIS)), 2 * FRAMES, 0, "");
	}
	expect_tone(joining(make(PLAIN_WAV), make(PLAIN_WAV)), 2 * FRAMES, 0, "");
}

static void zeros_before_an_mp3_are_padding(void **state)
{
	static const char zeros[300000];

	(void)state;
	for (size_t count = 3; count <= sizeof zeros; count *= 10)
		expect_tone(inserting(make(MP3), 0, zeros, count), FRAMES, 0, "");
}

static void stereo_keeps_its_sides_and_a_channel_can_be_chosen(void **state)
{
	static const float sides[] = { 0.5f, -0.25f };
	static const float expected[][2] = { { 0.5f, -0.25f }, { 0.5f, 0.5f }, { -0.25f, -0.25f } };
	struct sv_wav_writer writer;
	struct sv_error err;

	(void)state;
	assert_true(sv_wav_writer_attach(&writer, memory_file(NULL, 0), "it", 2, &err) &&
	            sv_wav_writer_write(&writer, sides, 1, &err) &&
	            sv_wav_writer_finish(&writer, &err));
	for (unsigned channel = 0; channel < SV_COUNT(expected); channel++) {
		lseek(writer.fd, 0, SEEK_SET);

		struct sv_sound_reader *reader =
			sv_sound_reader_attach(writer.fd, "it", 2, channel, &err);

		assert_true(reader &&
		            sv_sound_reader_read(reader, heard.samples, 9, &heard.count, &err));
		assert_int_equal(heard.count, 1);
		assert_memory_equal(heard.samples, expected[channel], sizeof sides);
		sv_sound_reader_close(reader);
	}
	lseek(writer.fd, 0, SEEK_SET);
	assert_null(sv_sound_reader_attach(writer.fd, "it", 1, 3, &err));
	assert_string_equal(err.cause, "it has no channel 3, only 2");
	close(writer.fd);
}

static void what_cannot_be_read_is_explained(void **state)
{
	static const struct {
		size_t at;
		uint16_t value;
		const char *words;
	} faults[] = {
		{ 0, 0x5858, "not a kind of sound file" },
		{ 12, 0x5858, "does not say what format" },
		{ 20, 0x0161, "encoding (0x0161)" },
		{ 22, 0, "0 channels" },
		{ 24, 1, "rate of 1 Hz" },
		{ 34, 200, "200 bits" },
		{ 36, 0x5858, "ends before its sound" },
	};

	(void)state;
	for (size_t i = 0; i < SV_COUNT(faults); i++) {
		struct blob wav = make(PLAIN_WAV);

		sv_store_le16(wav.bytes + faults[i].at, faults[i].value);
		hear(wav);
		expect_remark(faults[i].words);
	}
	hear(drain_file(memory_file(NULL, 0)));
	expect_remark("is empty");
}

static void what_is_written_reads_back_even_if_never_finished(void **state)
{
	static const float samples[] = { 0, 0.5f, -0.25f, 3, -3 };
	static const float expected[] = { 0, 0.5f, -0.25f, 32767 / 32768.0f, -1 };

	(void)state;
	for (int finishing = 0; finishing <= 1; finishing++) {
		struct sv_wav_writer writer;
		struct sv_error err;

		assert_true(sv_wav_writer_attach(&writer, memory_file(NULL, 0), "it", 1, &err));
		assert_true(sv_wav_writer_write(&writer, samples, SV_COUNT(samples), &err));
		assert_true(!finishing || sv_wav_writer_finish(&writer, &err));

		struct blob wav = drain_file(writer.fd);
		assert_int_equal(sv_load_le32(wav.bytes + DATA_SIZE_AT),
		                 finishing ? 2 * SV_COUNT(samples) : UINT32_MAX);
		hear(wav);
		expect_remark("");
		assert_int_equal(heard.count, SV_COUNT(expected));
		assert_memory_equal(heard.samples, expected, sizeof expected);
	}
}

/* tests/e2e/test_sample_sounds.py checks their lengths and levels. */
static void sample_files_read_alike_from_pipes(void **state)
{
	const char *folder = getenv("SVOICE_WAVS");
	char pattern[4096];
	glob_t paths;

	(void)state;
	if (!folder || !*folder)
		skip();
	snprintf(pattern, sizeof pattern, "%s/*.w??", folder);
	assert_int_equal(glob(pattern, 0, NULL, &paths), 0);
	for (size_t i = 0; i < paths.gl_pathc; i++) {
		hear(drain_file(open(paths.gl_pathv[i], O_RDONLY)));
		assert_true(heard.count > 0 || strstr(paths.gl_pathv[i], "zero-samples") ||
		            strstr(paths.gl_pathv[i], "-empty"));
	}
	globfree(&paths);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_encoding_is_read_at_its_length_and_level),
		cmocka_unit_test(a_header_that_was_never_finished_loses_nothing),
		cmocka_unit_test(tags_and_odd_chunks_are_not_sound),
		cmocka_unit_test(the_format_may_follow_the_sound),
		cmocka_unit_test(alsa_24_bit_samples_are_told_from_others),
		cmocka_unit_test(a_recording_that_was_cut_off_is_read_with_a_warning),
		cmocka_unit_test(joined_files_are_read_whole),
		cmocka_unit_test(zeros_before_an_mp3_are_padding),
		cmocka_unit_test(stereo_keeps_its_sides_and_a_channel_can_be_chosen),
		cmocka_unit_test(what_cannot_be_read_is_explained),
		cmocka_unit_test(what_is_written_reads_back_even_if_never_finished),
		cmocka_unit_test(sample_files_read_alike_from_pipes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
