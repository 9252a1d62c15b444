#include "audio/file/wav_writer.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/io.h"
#include "base/sound.h"

#define HEADER_BYTES 44
#define SAMPLE_BYTES 2
#define UNTIL_THE_END UINT32_MAX

static void build_header(uint8_t header[static HEADER_BYTES], unsigned channels,
                         uint32_t data_bytes)
{
	static const uint8_t outline[HEADER_BYTES + 1] = "RIFF....WAVEfmt ....................data";

	memcpy(header, outline, HEADER_BYTES);
	sv_store_le32(header + 4,
	              data_bytes == UNTIL_THE_END ? UNTIL_THE_END : data_bytes + HEADER_BYTES - 8);
	sv_store_le32(header + 16, 16); /* the format chunk's size */
	sv_store_le16(header + 20, 1);  /* PCM */
	sv_store_le16(header + 22, (uint16_t)channels);
	sv_store_le32(header + 24, SV_SAMPLE_RATE);
	sv_store_le32(header + 28, SV_SAMPLE_RATE * SAMPLE_BYTES * channels);
	sv_store_le16(header + 32, (uint16_t)(SAMPLE_BYTES * channels));
	sv_store_le16(header + 34, 8 * SAMPLE_BYTES);
	sv_store_le32(header + 40, data_bytes);
}

bool sv_wav_writer_attach(struct sv_wav_writer *writer, int fd, const char *name, unsigned channels,
                          struct sv_error *err)
{
	uint8_t header[HEADER_BYTES];

	*writer = (struct sv_wav_writer){
		.fd = fd,
		.name = name,
		.channels = channels,
		.header_offset = fcntl(fd, F_GETFL) & O_APPEND ? -1 : lseek(fd, 0, SEEK_CUR),
	};
	if (isatty(fd))
		return sv_fail(err, SV_EXIT_USAGE, "name a file, or pipe it to a player",
		               "will not write sound to a terminal");
	build_header(header, channels, UNTIL_THE_END);
	return sv_write_full(fd, name, header, sizeof header, err);
}

static uint16_t quantise(float sample)
{
	return (uint16_t)lrintf(fminf(fmaxf(sample * 32768, INT16_MIN), INT16_MAX));
}

bool sv_wav_writer_write(struct sv_wav_writer *writer, const float *samples, size_t count,
                         struct sv_error *err)
{
	uint8_t bytes[4096];
	bool ok = true;

	while (ok && count > 0) {
		size_t step = SV_MIN(count, sizeof bytes / SAMPLE_BYTES / writer->channels);
		size_t values = step * writer->channels;

		for (size_t i = 0; i < values; i++)
			sv_store_le16(bytes + SAMPLE_BYTES * i, quantise(samples[i]));
		ok = sv_write_full(writer->fd, writer->name, bytes, SAMPLE_BYTES * values, err);
		writer->samples += ok ? step : 0;
		samples += values;
		count -= step;
	}
	sv_wipe(bytes, sizeof bytes);
	return ok;
}

uint64_t sv_wav_writer_offset(uint64_t samples)
{
	return HEADER_BYTES + samples * SAMPLE_BYTES;
}

bool sv_wav_writer_finish(struct sv_wav_writer *writer, struct sv_error *err)
{
	uint64_t data_bytes = writer->samples * SAMPLE_BYTES * writer->channels;
	uint8_t header[HEADER_BYTES];

	if (writer->header_offset < 0 || data_bytes >= UNTIL_THE_END - HEADER_BYTES)
		return true;
	build_header(header, writer->channels, (uint32_t)data_bytes);
	return pwrite(writer->fd, header, HEADER_BYTES, writer->header_offset) == HEADER_BYTES ||
	       sv_fail_errno(err, "write", writer->name);
}
