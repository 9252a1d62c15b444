#include "file/sniff.h"

#include "audio/file/parts.h"

#include <math.h>
#include <stdio.h>

#include "file/header.h"

static const char *name_other_format(struct sv_source *source)
{
	static const struct {
		size_t offset;
		const char *magic, *name;
	} formats[] = {
		{ 0, "fLaC", "FLAC" }, { 0, "OggS", "Ogg" }, { 8, "AIF", "AIFF" },
		{ 4, "ftyp", "MP4" },  { 0, "caff", "CAF" },
	};

	for (size_t i = 0; i < SV_COUNT(formats); i++)
		if (sv_source_has(source, formats[i].offset, formats[i].magic))
			return formats[i].name;
	return sv_file_has_magic(source->next, source->buffered) ? "itself encrypted by svoice"
	                                                         : NULL;
}

void sv_sniff_take(struct sv_sniff *sniff, const uint8_t *start, size_t len)
{
	struct sv_source source;
	struct sv_error ignored;

	sv_source_init_memory(&source, start, len, "");
	sv_skip_id3(&source);
	sniff->other_format = name_other_format(&source);
	sniff->is_wav = sv_wav_recognise(&source) && sv_wav_open(&sniff->wav, &source, &ignored);
	sniff->wav.source = NULL;
}

uint8_t sv_sniff_silence(const struct sv_sniff *sniff)
{
	if (!sniff->is_wav)
		return 0;
	switch (sniff->wav.encoding) {
	case SV_WAV_PCM:
		return sniff->wav.bits <= 8 ? 0x80 : 0;
	case SV_WAV_A_LAW:
		return 0xd5;
	case SV_WAV_MU_LAW:
		return 0xff;
	default:
		return 0;
	}
}

/* Writers get the header's own byte rate wrong, so it is the last resort. */
static double seconds_of(const struct sv_wav *wav, uint64_t bytes)
{
	double byte_rate = wav->byte_rate;

	if (wav->block_frames)
		byte_rate = (double)wav->rate * wav->block_bytes / wav->block_frames;
	else if (wav->encoding == SV_WAV_PCM || wav->encoding == SV_WAV_FLOAT)
		byte_rate = (double)wav->rate * wav->block_bytes;
	return byte_rate > 0 ? (double)bytes / byte_rate : NAN;
}

double sv_sniff_seconds_at(const struct sv_sniff *sniff, uint64_t offset)
{
	const struct sv_wav *wav = &sniff->wav;

	return sniff->is_wav ? seconds_of(wav, offset - SV_MIN(wav->data_start, offset)) : NAN;
}

static void name_encoding(char *text, size_t size, const struct sv_wav *wav)
{
	static const char *const names[] = {
		[SV_WAV_MS_ADPCM] = "ADPCM", [SV_WAV_FLOAT] = "float",     [SV_WAV_A_LAW] = "A-law",
		[SV_WAV_MU_LAW] = "mu-law",  [SV_WAV_IMA_ADPCM] = "ADPCM", [SV_WAV_GSM] = "GSM",
		[SV_WAV_MP3] = "MP3",
	};
	const char *name = wav->encoding < SV_COUNT(names) ? names[wav->encoding] : NULL;

	if (wav->encoding == SV_WAV_PCM)
		snprintf(text, size, "%u-bit", wav->bits);
	else
		snprintf(text, size, "%s", name ? name : "compressed");
}

void sv_sniff_summarise(const struct sv_sniff *sniff, struct sv_file_summary *summary)
{
	const struct sv_wav *wav = &sniff->wav;
	char encoding[16], channels[24];

	summary->seconds = NAN;
	snprintf(summary->format, sizeof summary->format, "%s",
	         sniff->other_format ? sniff->other_format : "");
	if (!sniff->is_wav)
		return;
	summary->seconds = seconds_of(wav, sv_wav_likely_bytes(wav, summary->plain_bytes));
	name_encoding(encoding, sizeof encoding, wav);
	if (wav->channels == 1 || wav->channels == 2)
		snprintf(channels, sizeof channels, wav->channels == 1 ? "mono" : "stereo");
	else
		snprintf(channels, sizeof channels, "%u-channel", wav->channels);
	snprintf(summary->format, sizeof summary->format, "%g kHz %s %s WAV", wav->rate / 1000.0,
	         channels, encoding);
}
