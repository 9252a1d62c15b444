#include "keys/text_file.h"

#include <sodium.h>
#include <string.h>

#include "base/bytes.h"
#include "base/io.h"

#define FIRST_CAPACITY 16384
#define REMEDY "check that it is the right file"

struct buffer {
	uint8_t *bytes; /* with room for a NUL past the capacity */
	size_t len, capacity;
};

static bool allocate(struct buffer *buffer, size_t capacity, struct sv_error *err)
{
	*buffer = (struct buffer){ sodium_malloc(capacity + 1), 0, capacity };
	return buffer->bytes || sv_fail_memory(err);
}

static bool grow(struct buffer *buffer, size_t capacity, struct sv_error *err)
{
	struct buffer larger;

	if (!allocate(&larger, capacity, err))
		return false;
	larger.len = buffer->len;
	memcpy(larger.bytes, buffer->bytes, buffer->len);
	sodium_free(buffer->bytes);
	*buffer = larger;
	return true;
}

static bool read_all(struct buffer *buffer, int fd, const char *name, size_t limit,
                     struct sv_error *err)
{
	for (;;) {
		size_t got;

		if (!sv_read_full(fd, name, buffer->bytes + buffer->len,
		                  buffer->capacity - buffer->len, &got, err))
			return false;
		buffer->len += got;
		if (buffer->len > limit)
			return sv_fail(err, SV_EXIT_FAILURE, REMEDY,
			               "%s is too large: the most is %zu KiB", name, limit / 1024);
		if (buffer->len < buffer->capacity)
			return true;
		if (!grow(buffer, SV_MIN(4 * buffer->capacity, limit + 1), err))
			return false;
	}
}

static void put_utf8(struct buffer *out, uint32_t character)
{
	static const uint8_t leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	out->bytes[out->len++] = (uint8_t)(leads[more] | character >> 6 * more);
	while (more-- > 0)
		out->bytes[out->len++] = (uint8_t)(0x80 | (character >> 6 * more & 0x3f));
}

static bool is_utf16(const struct buffer *buffer)
{
	return buffer->len >= 2 &&
	       (sv_load_le16(buffer->bytes) == 0xfeff || sv_load_be16(buffer->bytes) == 0xfeff);
}

static bool convert_utf16(struct buffer *buffer, struct sv_error *err)
{
	uint16_t (*load)(const uint8_t *) = buffer->bytes[0] == 0xff ? sv_load_le16 : sv_load_be16;
	struct buffer utf8;

	if (!allocate(&utf8, 2 * buffer->len, err))
		return false;
	for (size_t at = 2; at + 2 <= buffer->len; at += 2) {
		uint32_t unit = load(buffer->bytes + at);
		uint32_t next = at + 4 <= buffer->len ? load(buffer->bytes + at + 2) : 0;

		if (unit >> 10 == 0xd800 >> 10 && next >> 10 == 0xdc00 >> 10) {
			unit = 0x10000 + ((unit & 0x3ff) << 10 | (next & 0x3ff));
			at += 2;
		}
		put_utf8(&utf8, unit);
	}
	/* Half a character, such as the line end that `echo >>` adds. */
	if (buffer->len % 2)
		put_utf8(&utf8, buffer->bytes[buffer->len - 1]);
	sodium_free(buffer->bytes);
	*buffer = utf8;
	return true;
}

static bool terminate(struct buffer *buffer, const char *name, struct sv_error *err)
{
	size_t line = 1;

	buffer->bytes[buffer->len] = 0;
	if (strlen((char *)buffer->bytes) == buffer->len)
		return true;
	for (const uint8_t *at = buffer->bytes; *at; at++)
		line += *at == '\n';
	return sv_fail(err, SV_EXIT_FAILURE, REMEDY ", and save it as UTF-8",
	               "%s is not text: line %zu holds a zero byte", name, line);
}

char *sv_text_file_read(int fd, const char *name, size_t limit, struct sv_error *err)
{
	struct buffer buffer;

	if (allocate(&buffer, FIRST_CAPACITY, err) && read_all(&buffer, fd, name, limit, err) &&
	    (!is_utf16(&buffer) || convert_utf16(&buffer, err)) && terminate(&buffer, name, err))
		return (char *)buffer.bytes;
	sodium_free(buffer.bytes);
	return NULL;
}
