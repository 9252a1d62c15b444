/* Reads the input as a WAV file, through the repairs, and as joined parts. Decoding other formats
 * is libsndfile's alone. */
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "audio/file/parts.h"
#include "audio/file/sound_reader.h"
#include "file/sniff.h"
#include "support/sealed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_sound(int fd)
{
	static float samples[1 << 15];
	struct sv_error err;
	struct sv_sound_reader *reader = sv_sound_reader_attach(fd, "input", 1, 0, &err);
	size_t got;

	if (reader && sv_sound_reader_read(reader, samples, SV_COUNT(samples), &got, &err)) {
		for (size_t i = 0; i < got; i++)
			if (!(fabsf(samples[i]) <= 1))
				abort();
		while (sv_sound_reader_warning(reader))
			continue;
	}
	sv_sound_reader_close(reader);
	close(fd);
}

static void find_parts(const uint8_t *data, size_t size)
{
	struct sv_source source;

	sv_source_init_memory(&source, data, size, "input");
	while (source.position < size) {
		uint64_t before = source.position;

		sv_skip_padding(&source);
		sv_skip_part(&source, source.position);
		if (source.position == before)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sv_file_summary summary = { .plain_bytes = size };
	struct sv_sniff sniff;

	find_parts(data, size);
	sv_sniff_take(&sniff, data, size);
	sv_sniff_summarise(&sniff, &summary);
	if (summary.seconds < 0 || isinf(summary.seconds))
		abort();
	if (sniff.is_wav)
		read_sound(memory_file(data, size));
	return 0;
}
