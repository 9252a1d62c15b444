#include "audio/file/sound_reader.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "audio/converter.h"
#include "audio/file/coded.h"
#include "audio/file/ffmpeg.h"
#include "audio/file/parts.h"
#include "audio/file/pcm.h"
#include "base/io.h"
#include "base/sound.h"
#include "dsp/downmix.h"

/* Short, so that a live recording on a pipe is not held up. */
#define BLOCK_FRAMES 256
/* A float beyond this is damage, not sound. */
#define SAMPLE_MAX 65536.0f
/* Lossy decoders overshoot full scale by a little, which is not worth a warning. */
#define CLIPPING_NOTICED 1.25f
#define TAG_MAX 4096

enum warning {
	CUT_OFF,
	OUTGREW_HEADER,
	REST_UNREAD,
	CLIPPED,
	WARNINGS
};

/* One of the files that were joined, or usually the only one. */
struct part {
	struct sv_ffmpeg ffmpeg;
	struct sv_wav wav;
	struct sv_pcm pcm; /* in use if it has a `wav` */
	struct sv_coded coded;
	unsigned channels, rate;
	struct sv_converter *converter;
	size_t lead_in; /* of the converter's delay, still to be dropped */
	uint64_t frames_in, samples_out;
	bool input_ended;
};

struct sv_sound_reader {
	int owned_fd;
	struct sv_wakeup cut_off;
	struct sv_source source;
	unsigned delivered_channels, chosen_channel;
	struct part part;
	bool has_ended;
	float block[BLOCK_FRAMES * SV_DOWNMIX_CHANNELS_MAX];

	bool noticed[WARNINGS], told[WARNINGS];
	char warning[1024];
};

static bool check_shape(struct sv_sound_reader *reader, unsigned channels, unsigned rate,
                        struct sv_error *err)
{
	static const char remedy[] = "check that it plays, and convert it to 48 kHz mono first";

	reader->part.channels = channels;
	reader->part.rate = rate;
	if (channels < 1 || channels > SV_DOWNMIX_CHANNELS_MAX)
		return sv_fail(err, SV_EXIT_FAILURE, remedy,
		               "%s claims %u channels; svoice reads 1 to %d", reader->source.name,
		               channels, SV_DOWNMIX_CHANNELS_MAX);
	if (rate < SV_RESAMPLE_RATE_MIN || rate > SV_RESAMPLE_RATE_MAX)
		return sv_fail(err, SV_EXIT_FAILURE, remedy,
		               "%s claims a rate of %u Hz; svoice reads %d to %d",
		               reader->source.name, rate, SV_RESAMPLE_RATE_MIN,
		               SV_RESAMPLE_RATE_MAX);
	return true;
}

static bool open_directly(struct sv_sound_reader *reader, struct sv_source *source,
                          struct sv_error *err)
{
	struct part *part = &reader->part;
	struct sv_wav *wav = NULL;

	if (sv_wav_recognise(source)) {
		wav = &part->wav;
		if (!sv_wav_open(wav, source, err) ||
		    !check_shape(reader, wav->channels, wav->rate, err))
			return false;
		if (sv_wav_is_pcm(wav))
			return sv_pcm_open(&part->pcm, wav, err);
	}
	return sv_coded_open(&part->coded, source, wav, err) &&
	       check_shape(reader, part->coded.channels, part->coded.rate, err);
}

static bool open_decoder(struct sv_sound_reader *reader, struct sv_error *err)
{
	struct part *part = &reader->part;
	const struct sv_container *container = sv_ffmpeg_recognise(&reader->source);
	uint64_t start = reader->source.position;

	if (!container)
		return open_directly(reader, &reader->source, err);
	if (container->is_shared && open_directly(reader, &reader->source, err))
		return true;
	sv_coded_close(&part->coded);
	part->coded = (struct sv_coded){ 0 };
	return !reader->source.failed &&
	       sv_ffmpeg_open(&part->ffmpeg, container, &reader->source, start, err) &&
	       open_directly(reader, &part->ffmpeg.output, err);
}

static bool open_converter(struct sv_sound_reader *reader, struct sv_error *err)
{
	unsigned channel = reader->chosen_channel;
	struct sv_conversion conversion = {
		reader->part.rate,          SV_SAMPLE_RATE, reader->part.channels,
		reader->delivered_channels, channel,        .mixes = reader->part.channels > 2,
		.quality = SV_RESAMPLE_BEST
	};

	if (channel > reader->part.channels)
		return sv_fail(err, SV_EXIT_USAGE, "choose another --channel",
		               "%s has no channel %u, only %u", reader->source.name, channel,
		               reader->part.channels);
	reader->part.converter = sv_converter_new(&conversion, err);
	if (reader->part.converter)
		reader->part.lead_in = sv_converter_delay(reader->part.converter);
	return reader->part.converter;
}

static void close_part(struct part *part)
{
	sv_converter_free(part->converter);
	sv_coded_close(&part->coded);
	sv_ffmpeg_close(&part->ffmpeg);
	sv_wipe(part, sizeof *part);
}

static bool open_first_part(struct sv_sound_reader *reader, struct sv_error *err)
{
	if (!sv_source_peek(&reader->source, 1))
		return sv_fail(err, SV_EXIT_FAILURE, "check what made it", "%s is empty",
		               reader->source.name);
	sv_skip_padding(&reader->source);
	return open_decoder(reader, err) && open_converter(reader, err);
}

/* Whatever else follows the sound is taken for a tag, unless it is much. */
static bool open_next_part(struct sv_sound_reader *reader)
{
	struct sv_source *source = &reader->source;
	struct sv_error ignored;

	if (!reader->part.coded.may_be_joined && reader->part.wav.ending != SV_WAV_ANOTHER_FOLLOWS)
		return false;
	close_part(&reader->part);
	sv_skip_padding(source);
	if (!sv_has_mpeg_frame(source, 0) && !sv_source_has(source, 0, "fLaC") &&
	    !sv_wav_recognise(source) && !sv_ffmpeg_recognise(source)) {
		reader->noticed[REST_UNREAD] = sv_source_peek(source, TAG_MAX) == TAG_MAX;
		return false;
	}
	reader->noticed[REST_UNREAD] =
		!open_decoder(reader, &ignored) || !open_converter(reader, &ignored);
	return !reader->noticed[REST_UNREAD];
}

struct sv_sound_reader *sv_sound_reader_attach(int fd, const char *name, unsigned channels,
                                               unsigned channel, struct sv_error *err)
{
	struct sv_sound_reader *reader = calloc(1, sizeof *reader);

	if (!reader)
		return sv_fail_memory(err), NULL;
	reader->owned_fd = -1;
	reader->delivered_channels = channels;
	reader->chosen_channel = channel;
	sv_source_init(&reader->source, fd, name);
	reader->source.cut_off = &reader->cut_off;
	if (sv_wakeup_open(&reader->cut_off, err) && open_first_part(reader, err))
		return reader;
	if (reader->source.failed)
		*err = reader->source.error;
	sv_sound_reader_close(reader);
	return NULL;
}

struct sv_sound_reader *sv_sound_reader_open(const char *path, unsigned channels, unsigned channel,
                                             struct sv_error *err)
{
	int fd = sv_open_input(path, err);

	if (fd < 0)
		return NULL;
	struct sv_sound_reader *reader =
		sv_sound_reader_attach(fd, sv_input_name(path), channels, channel, err);
	if (reader)
		reader->owned_fd = fd;
	else
		close(fd);
	return reader;
}

void sv_sound_reader_cut_off(const struct sv_sound_reader *reader)
{
	sv_wakeup_signal(&reader->cut_off);
}

static void end_input(struct sv_sound_reader *reader)
{
	struct part *part = &reader->part;

	part->input_ended = true;
	reader->noticed[CUT_OFF] |= part->wav.ending == SV_WAV_CUT_OFF || part->coded.incomplete ||
	                            sv_ffmpeg_complained(&part->ffmpeg);
	reader->noticed[OUTGREW_HEADER] |= part->wav.ending == SV_WAV_OUTGREW_HEADER;
}

/* After the input, silence pushes the last of it through the resampler. */
static void next_block(struct sv_sound_reader *reader)
{
	float *block = reader->block;
	size_t frames = 0;

	if (!reader->part.input_ended)
		frames = reader->part.pcm.wav
		                 ? sv_pcm_read(&reader->part.pcm, block, BLOCK_FRAMES)
		                 : sv_coded_read(&reader->part.coded, block, BLOCK_FRAMES);
	for (size_t i = 0; i < frames * reader->part.channels; i++) {
		if (!(fabsf(block[i]) <= SAMPLE_MAX))
			block[i] = 0;
		reader->noticed[CLIPPED] |= fabsf(block[i]) > CLIPPING_NOTICED;
	}
	reader->part.frames_in += frames;
	if (frames == 0) {
		memset(block, 0, sizeof *block * BLOCK_FRAMES * reader->part.channels);
		end_input(reader);
	}
	sv_converter_put(reader->part.converter, block, frames ? frames : BLOCK_FRAMES);
}

/* Returns how many samples it delivered, which may be none. */
static size_t convert_block(struct sv_sound_reader *reader, float *samples, size_t capacity)
{
	size_t channels = reader->delivered_channels;
	size_t made = sv_converter_get(reader->part.converter, samples, capacity);
	size_t dropped = SV_MIN(made, reader->part.lead_in);

	if (made == 0)
		next_block(reader);
	reader->part.lead_in -= dropped;
	for (size_t i = dropped * channels; i < made * channels; i++)
		samples[i - dropped * channels] = SV_CLAMP(samples[i], -1.0f, 1.0f);
	reader->part.samples_out += made - dropped;
	return made - dropped;
}

static uint64_t samples_left(const struct sv_sound_reader *reader)
{
	uint64_t total = (reader->part.frames_in * SV_SAMPLE_RATE + reader->part.rate / 2) /
	                 reader->part.rate;

	return reader->part.input_ended ? total - SV_MIN(reader->part.samples_out, total)
	                                : UINT64_MAX;
}

bool sv_sound_reader_read(struct sv_sound_reader *reader, float *samples, size_t count, size_t *got,
                          struct sv_error *err)
{
	for (*got = 0; *got < count && !reader->has_ended;) {
		size_t wanted = (size_t)SV_MIN((uint64_t)(count - *got), samples_left(reader));

		if (wanted == 0)
			reader->has_ended = !open_next_part(reader);
		else
			*got += convert_block(reader, samples + *got * reader->delivered_channels,
			                      wanted);
	}
	if (reader->source.failed)
		*err = reader->source.error;
	return !reader->source.failed;
}

uint64_t sv_sound_reader_position(const struct sv_sound_reader *reader)
{
	const struct sv_coded *coded = &reader->part.coded;

	return coded->file && !coded->wav ? coded->start + (uint64_t)coded->position
	                                  : reader->source.position;
}

const char *sv_sound_reader_warning(struct sv_sound_reader *reader)
{
	static const char *const texts[WARNINGS] = {
		[CUT_OFF] = "was cut off or damaged; it was read as far as it goes",
		[OUTGREW_HEADER] = "goes on for longer than its header says; all of it was read",
		[REST_UNREAD] = "has another file joined to its end, which could not be read",
		[CLIPPED] = "has peaks beyond full scale, which were clipped",
	};

	for (size_t i = 0; i < WARNINGS; i++) {
		if (!reader->noticed[i] || reader->told[i])
			continue;
		reader->told[i] = true;
		snprintf(reader->warning, sizeof reader->warning, "%s %s", reader->source.name,
		         texts[i]);
		return reader->warning;
	}
	return NULL;
}

void sv_sound_reader_close(struct sv_sound_reader *reader)
{
	if (!reader)
		return;
	close_part(&reader->part);
	sv_wakeup_close(&reader->cut_off);
	sv_source_free(&reader->source);
	if (reader->owned_fd >= 0)
		close(reader->owned_fd);
	sv_wipe(reader, sizeof *reader);
	free(reader);
}
