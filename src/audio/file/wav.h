/* Finds the sound in a WAV file (RIFF, RIFX, RF64, BW64 or Wave64) as recorders really write
 * them, in one pass. libsndfile trusts the sizes in the header, and so silently loses the sound of
 * a recorder that wrote to a pipe or was killed. */
#pragma once

#include "audio/file/source.h"

enum sv_wav_encoding {
	SV_WAV_PCM = 1,
	SV_WAV_MS_ADPCM = 2,
	SV_WAV_FLOAT = 3,
	SV_WAV_A_LAW = 6,
	SV_WAV_MU_LAW = 7,
	SV_WAV_IMA_ADPCM = 0x11,
	SV_WAV_GSM = 0x31,
	SV_WAV_MP3 = 0x55,
};

#define SV_WAV_FORMAT_MAX 1088 /* MS ADPCM with all 256 predictors fits */

/* How the samples turned out to end. */
enum sv_wav_ending {
	SV_WAV_NOT_ENDED,
	SV_WAV_WHOLE,
	SV_WAV_CUT_OFF,
	SV_WAV_OUTGREW_HEADER,
	SV_WAV_ANOTHER_FOLLOWS, /* and the source is at its start */
};

struct sv_wav {
	struct sv_source *source;
	bool big_endian, wave64;

	/* The format chunk, and what it says. None of it has been checked. */
	uint8_t format[SV_WAV_FORMAT_MAX];
	size_t format_len;
	unsigned encoding, channels, rate, byte_rate, block_bytes, bits;
	unsigned block_frames; /* for ADPCM and GSM; else 0 */

	/* What the header claims. */
	uint64_t riff_end, data_bytes, fact_frames;

	uint64_t data_start, delivered;
	bool runs_on; /* the samples went past data_bytes, so they end with the file */
	enum sv_wav_ending ending;
};

bool sv_wav_recognise(struct sv_source *source);

/* Reads a recognised file up to its first sample. */
SV_MUST_USE bool sv_wav_open(struct sv_wav *wav, struct sv_source *source, struct sv_error *err);

/* Reads the samples' bytes; fewer than `len` only at their end. `ending` is set as soon as the
 * last byte has been delivered. */
size_t sv_wav_read(struct sv_wav *wav, void *bytes, size_t len);

/* How many bytes of samples the file holds if it is `file_bytes` long, judged by the header. */
uint64_t sv_wav_likely_bytes(const struct sv_wav *wav, uint64_t file_bytes);
