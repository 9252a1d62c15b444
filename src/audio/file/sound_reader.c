#include "audio/file/sound_reader.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "audio/converter.h"
#include "audio/file/coded.h"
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

enum warning {
	CUT_OFF,
	OUTGREW_HEADER,
	ANOTHER_FOLLOWS,
	CLIPPED,
	WARNINGS
};

struct sv_sound_reader {
	int owned_fd;
	struct sv_wakeup cut_off;
	struct sv_source source;
	struct sv_wav wav;
	struct sv_pcm pcm; /* in use if it has a `wav` */
	struct sv_coded coded;
	unsigned channels, rate;
	unsigned delivered_channels;
	struct sv_converter *converter;

	float block[BLOCK_FRAMES * SV_DOWNMIX_CHANNELS_MAX];
	size_t lead_in; /* of the resampler's delay, still to be dropped */
	uint64_t frames_in, samples_out;
	bool input_ended;

	bool noticed[WARNINGS], told[WARNINGS];
	char warning[1024];
};

static bool check_shape(struct sv_sound_reader *reader, unsigned channels, unsigned rate,
                        struct sv_error *err)
{
	static const char remedy[] = "check that it plays, and convert it to 48 kHz mono first";

	reader->channels = channels;
	reader->rate = rate;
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

static bool open_decoder(struct sv_sound_reader *reader, struct sv_error *err)
{
	struct sv_source *source = &reader->source;
	struct sv_wav *wav = NULL;

	if (!sv_source_peek(source, 1))
		return sv_fail(err, SV_EXIT_FAILURE, "check what made it", "%s is empty",
		               source->name);
	sv_skip_id3(source);
	if (sv_wav_recognise(source)) {
		wav = &reader->wav;
		if (!sv_wav_open(wav, source, err) ||
		    !check_shape(reader, wav->channels, wav->rate, err))
			return false;
		if (sv_wav_is_pcm(wav))
			return sv_pcm_open(&reader->pcm, wav, err);
	}
	return sv_coded_open(&reader->coded, source, wav, err) &&
	       check_shape(reader, reader->coded.channels, reader->coded.rate, err);
}

static bool open_converter(struct sv_sound_reader *reader, unsigned channel, struct sv_error *err)
{
	struct sv_conversion conversion = { reader->rate,
		                            SV_SAMPLE_RATE,
		                            reader->channels,
		                            reader->delivered_channels,
		                            channel,
		                            .mixes = reader->channels > 2,
		                            .quality = SV_RESAMPLE_BEST };

	if (channel > reader->channels)
		return sv_fail(err, SV_EXIT_USAGE, "choose another --channel",
		               "%s has no channel %u, only %u", reader->source.name, channel,
		               reader->channels);
	reader->converter = sv_converter_new(&conversion, err);
	if (reader->converter)
		reader->lead_in = sv_converter_delay(reader->converter);
	return reader->converter;
}

struct sv_sound_reader *sv_sound_reader_attach(int fd, const char *name, unsigned channels,
                                               unsigned channel, struct sv_error *err)
{
	struct sv_sound_reader *reader = calloc(1, sizeof *reader);

	if (!reader)
		return sv_fail_memory(err), NULL;
	reader->owned_fd = -1;
	reader->delivered_channels = channels;
	sv_source_init(&reader->source, fd, name);
	reader->source.cut_off = &reader->cut_off;
	if (sv_wakeup_open(&reader->cut_off, err) && open_decoder(reader, err) &&
	    open_converter(reader, channel, err))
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
	reader->input_ended = true;
	reader->noticed[CUT_OFF] = reader->wav.ending == SV_WAV_CUT_OFF || reader->coded.incomplete;
	reader->noticed[OUTGREW_HEADER] = reader->wav.ending == SV_WAV_OUTGREW_HEADER;
	reader->noticed[ANOTHER_FOLLOWS] = reader->wav.ending == SV_WAV_ANOTHER_FOLLOWS;
}

/* After the input, silence pushes the last of it through the resampler. */
static void next_block(struct sv_sound_reader *reader)
{
	float *block = reader->block;
	size_t frames = 0;

	if (!reader->input_ended)
		frames = reader->pcm.wav ? sv_pcm_read(&reader->pcm, block, BLOCK_FRAMES)
		                         : sv_coded_read(&reader->coded, block, BLOCK_FRAMES);
	for (size_t i = 0; i < frames * reader->channels; i++) {
		if (!(fabsf(block[i]) <= SAMPLE_MAX))
			block[i] = 0;
		reader->noticed[CLIPPED] |= fabsf(block[i]) > CLIPPING_NOTICED;
	}
	reader->frames_in += frames;
	if (frames == 0) {
		memset(block, 0, sizeof *block * BLOCK_FRAMES * reader->channels);
		end_input(reader);
	}
	sv_converter_put(reader->converter, block, frames ? frames : BLOCK_FRAMES);
}

/* Returns how many samples it delivered, which may be none. */
static size_t convert_block(struct sv_sound_reader *reader, float *samples, size_t capacity)
{
	size_t channels = reader->delivered_channels;
	size_t made = sv_converter_get(reader->converter, samples, capacity);
	size_t dropped = SV_MIN(made, reader->lead_in);

	if (made == 0)
		next_block(reader);
	reader->lead_in -= dropped;
	for (size_t i = dropped * channels; i < made * channels; i++)
		samples[i - dropped * channels] = SV_CLAMP(samples[i], -1.0f, 1.0f);
	reader->samples_out += made - dropped;
	return made - dropped;
}

static uint64_t samples_left(const struct sv_sound_reader *reader)
{
	uint64_t total = (reader->frames_in * SV_SAMPLE_RATE + reader->rate / 2) / reader->rate;

	return reader->input_ended ? total - SV_MIN(reader->samples_out, total) : UINT64_MAX;
}

bool sv_sound_reader_read(struct sv_sound_reader *reader, float *samples, size_t count, size_t *got,
                          struct sv_error *err)
{
	for (*got = 0; *got < count && samples_left(reader) > 0;)
		*got += convert_block(
			reader, samples + *got * reader->delivered_channels,
			(size_t)SV_MIN((uint64_t)(count - *got), samples_left(reader)));
	if (reader->source.failed)
		*err = reader->source.error;
	return !reader->source.failed;
}

uint64_t sv_sound_reader_position(const struct sv_sound_reader *reader)
{
	return SV_MAX(reader->source.position, (uint64_t)reader->coded.position);
}

const char *sv_sound_reader_warning(struct sv_sound_reader *reader)
{
	static const char *const texts[WARNINGS] = {
		[CUT_OFF] = "was cut off or damaged; it was read as far as it goes",
		[OUTGREW_HEADER] = "goes on for longer than its header says; all of it was read",
		[ANOTHER_FOLLOWS] = "has another WAV file joined to its end, which was not read",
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
	sv_converter_free(reader->converter);
	sv_wakeup_close(&reader->cut_off);
	sv_coded_close(&reader->coded);
	sv_source_free(&reader->source);
	if (reader->owned_fd >= 0)
		close(reader->owned_fd);
	sv_wipe(reader, sizeof *reader);
	free(reader);
}
