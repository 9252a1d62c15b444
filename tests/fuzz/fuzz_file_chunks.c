/* The input is a suite and a kind, a list of edits, and a plaintext. The plaintext is sealed, so
 * that what lies behind the tags is reached, and the chunks are then edited, decrypted and
 * salvaged. Decryption may succeed only if the edits changed nothing. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/bytes.h"
#include "file/chunk.h"
#include "support/sealed.h"

enum {
	EDIT_BYTES = 6,
	EDITS_MAX = 7,
	PLAIN_MAX = 8192,
	FILE_MAX = 4 * PLAIN_MAX
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct sv_file_header *header_for(unsigned choice)
{
	static struct sv_file_header headers[8];
	struct sv_file_header *header = &headers[choice % SV_COUNT(headers)];
	struct sv_recipient recipient = { .type = SV_RECIPIENT_PASSPHRASE,
		                          .passphrase = cheap_passphrase() };
	struct sv_file_kind kind = { .suite = &sv_suites[choice % 4],
		                     .is_voice = choice & 4,
		                     .voice = { SV_CODEC_MELP, 7, 1 },
		                     .lead_in = 1500 };
	struct sv_error err;

	if (!header->bytes && !sv_file_header_make(header, &kind, &recipient, 1, &err))
		abort();
	return header;
}

static size_t seal(const struct sv_file_header *header, uint8_t *file, const uint8_t *plain,
                   size_t plain_len)
{
	size_t full = sv_file_chunk_bytes(&header->kind), len = 0;

	for (size_t at = 0; at <= plain_len; at += full) {
		size_t step = SV_MIN(full, plain_len - at);

		memcpy(file + len + SV_CHUNK_HEAD, plain + at, step);
		len += sv_chunk_seal(header, at / full, file + len, step);
	}
	return len;
}

static size_t edit(uint8_t *file, size_t len, const uint8_t step[static EDIT_BYTES])
{
	size_t at = sv_load_be16(step + 2) % (len + 1),
	       span = sv_load_be16(step + 4) % (len - at + 1);

	if (step[0] % 3 == 0) {
		file[at] ^= step[1];
		return len;
	}
	if (step[0] % 3 == 1) {
		memmove(file + at, file + at + span, len - at - span);
		return len - span;
	}
	span = SV_MIN(span, FILE_MAX - len);
	memcpy(file + len, file + at, span);
	return len + span;
}

static bool opens(const struct sv_file_header *header, const uint8_t *file, size_t len,
                  struct sv_salvage *salvage)
{
	struct sv_file_job job = { .in = { memory_file(file, len), "input" }, .out = { .fd = -1 } };
	struct sv_error err;
	bool ok = salvage ? sv_file_salvage(&job, header, salvage, &err)
	                  : sv_file_decrypt(&job, header, &err);

	close(job.in.fd);
	return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static uint8_t original[FILE_MAX + 1], file[FILE_MAX + 1];
	size_t edits = size ? data[0] >> 3 & EDITS_MAX : 0, plain_at = 1 + edits * EDIT_BYTES;
	struct sv_salvage salvage;

	if (size < plain_at || size > PLAIN_MAX)
		return 0;

	const struct sv_file_header *header = header_for(data[0] & 7);
	size_t original_len = seal(header, original, data + plain_at, size - plain_at);
	size_t len = original_len;
	memcpy(file, original, len);
	for (size_t i = 0; i < edits; i++)
		len = edit(file, len, data + 1 + i * EDIT_BYTES);

	bool unchanged = len == original_len && memcmp(file, original, len) == 0;
	bool decrypts = opens(header, file, len, NULL);
	if (decrypts != unchanged && (decrypts || !header->kind.is_voice))
		abort();
	if (decrypts != (opens(header, file, len, &salvage) && !salvage.had_faults))
		abort();
	return 0;
}
