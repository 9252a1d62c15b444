/* The bare MELP coder as a filter, for comparisons. Sound is raw: 8 kHz, mono, 16 bits, little
 * endian. Frames are SV_MELP_BYTES each. Reports the processor time that the coder took. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "base/bytes.h"
#include "base/error.h"
#include "frame/melp/melp.h"

struct effort {
	long frames;
	double seconds;
};

static double processor_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static bool encode(struct effort *effort)
{
	struct sv_melp_encoder *encoder = sv_melp_encoder_new();
	uint8_t raw[SV_MELP_SAMPLES][2], frame[SV_MELP_BYTES];
	size_t count;

	if (!encoder)
		return false;
	while ((count = fread(raw, sizeof(raw[0]), SV_MELP_SAMPLES, stdin)) > 0) {
		float samples[SV_MELP_SAMPLES] = { 0 };

		for (size_t n = 0; n < count; n++)
			samples[n] = (float)(int16_t)sv_load_le16(raw[n]) / 32768;
		effort->seconds -= processor_seconds();
		sv_melp_encode(encoder, frame, samples);
		effort->seconds += processor_seconds();
		effort->frames++;
		fwrite(frame, sizeof(frame), 1, stdout);
	}
	sv_melp_encoder_free(encoder);
	return true;
}

static bool decode(struct effort *effort)
{
	struct sv_melp_decoder *decoder = sv_melp_decoder_new();
	uint8_t raw[SV_MELP_SAMPLES][2], frame[SV_MELP_BYTES];

	if (!decoder)
		return false;
	while (fread(frame, sizeof(frame), 1, stdin) == 1) {
		float samples[SV_MELP_SAMPLES];

		effort->seconds -= processor_seconds();
		sv_melp_decode(decoder, samples, frame);
		effort->seconds += processor_seconds();
		effort->frames++;
		for (int n = 0; n < SV_MELP_SAMPLES; n++)
			sv_store_le16(raw[n], (uint16_t)lrintf(samples[n] * INT16_MAX));
		fwrite(raw, sizeof(raw), 1, stdout);
	}
	sv_melp_decoder_free(decoder);
	return true;
}

int main(int argc, char **argv)
{
	const char *job = argc == 2 ? argv[1] : "";
	bool encoding = strcmp(job, "encode") == 0;
	struct effort effort = { 0 };

	if (!encoding && strcmp(job, "decode") != 0) {
		fprintf(stderr, "usage: melp_codec encode|decode < IN > OUT\n");
		return SV_EXIT_USAGE;
	}
	if (!(encoding ? encode : decode)(&effort) || ferror(stdin) || fflush(stdout) ||
	    ferror(stdout)) {
		perror("melp_codec");
		return SV_EXIT_FAILURE;
	}
	fprintf(stderr, "%.1f microseconds a frame\n",
	        1e6 * effort.seconds / (double)SV_MAX(effort.frames, 1));
	return SV_EXIT_OK;
}
