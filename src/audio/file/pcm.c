#include "audio/file/pcm.h"

#include <string.h>

#define SAMPLE_BYTES_MAX 8
#define BATCH 512

/* ALSA's S24_LE keeps 24 bits at the bottom of 32, and arecord writes that under the same header
 * that others use for 24 bits at the top. Only there is the lowest byte never used. */
static bool low_bytes_unused(struct sv_wav *wav)
{
	uint64_t known = wav->runs_on ? UINT64_MAX : wav->data_bytes;
	size_t len = sv_source_peek(wav->source, (size_t)SV_MIN(known, SV_SOURCE_PEEK_MAX));
	const uint8_t *bytes = wav->source->next;
	bool has_sound = false;

	for (size_t i = 0; i + 4 <= len; i += 4) {
		if (bytes[i])
			return false;
		has_sound |= bytes[i + 1] != 0;
	}
	return has_sound;
}

bool sv_pcm_open(struct sv_pcm *pcm, struct sv_wav *wav, struct sv_error *err)
{
	size_t needed = (wav->bits + 7) / 8, size = wav->block_bytes / wav->channels;
	bool in_wider_word = needed == 3 && size == 4;

	/* Writers get the block size wrong more often than the number of bits. */
	if (needed && !in_wider_word)
		size = needed;
	*pcm = (struct sv_pcm){ .wav = wav, .sample_bytes = size };
	if (wav->encoding == SV_WAV_FLOAT ? size != 4 && size != 8
	                                  : size == 0 || size > SAMPLE_BYTES_MAX)
		return sv_fail(err, SV_EXIT_FAILURE, "convert it to 16-bit WAV first",
		               "%s claims samples of %u bits", wav->source->name, wav->bits);
	if (in_wider_word && wav->encoding == SV_WAV_PCM && !wav->big_endian &&
	    !low_bytes_unused(wav))
		pcm->unused_top_bits = 8;
	return true;
}

static float convert(const struct sv_pcm *pcm, const uint8_t *bytes)
{
	size_t size = pcm->sample_bytes;
	union {
		uint64_t bits;
		double value;
	} wide = { 0 };
	union {
		uint32_t bits;
		float value;
	} narrow;

	for (size_t i = 0; i < size; i++)
		wide.bits = wide.bits >> 8 |
		            (uint64_t)bytes[pcm->wav->big_endian ? size - 1 - i : i] << 56;
	narrow.bits = (uint32_t)(wide.bits >> 32) << pcm->unused_top_bits;
	if (pcm->wav->encoding == SV_WAV_FLOAT)
		return size == 4 ? narrow.value : (float)SV_CLAMP(wide.value, -1e30, 1e30);
	if (size == 1) /* the one size that is unsigned */
		narrow.bits ^= 0x80000000;
	return (float)(int32_t)narrow.bits * 0x1p-31f;
}

size_t sv_pcm_read(struct sv_pcm *pcm, float *samples, size_t frames)
{
	uint8_t bytes[BATCH * SAMPLE_BYTES_MAX];
	size_t size = pcm->sample_bytes, wanted = frames * pcm->wav->channels, done = 0;

	while (done < wanted && !pcm->wav->ending) {
		size_t got =
			sv_wav_read(pcm->wav, bytes, SV_MIN(wanted - done, BATCH) * size) / size;

		for (size_t i = 0; i < got; i++)
			samples[done++] = convert(pcm, bytes + i * size);
	}
	sv_wipe(bytes, sizeof bytes);
	return done / pcm->wav->channels;
}
