#include "keys/text_file.h"

#include <errno.h>
#include <iconv.h>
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

static bool is_utf16(const struct buffer *buffer)
{
	return buffer->len >= 2 &&
	       (sv_load_le16(buffer->bytes) == 0xfeff || sv_load_be16(buffer->bytes) == 0xfeff);
}

static bool convert_utf16(struct buffer *buffer, const char *name, struct sv_error *err)
{
	struct buffer utf8;

	if (!allocate(&utf8, 2 * buffer->len, err))
		return false;
	char *in = (char *)buffer->bytes, *out = (char *)utf8.bytes;
	size_t left = buffer->len, room = utf8.capacity;
	iconv_t converter = iconv_open("UTF-8", "UTF-16");
	bool is_open = (intptr_t)converter != -1;
	/* EINVAL is half a character at the end, such as the line end that `echo >>` adds. */
	bool ok = is_open && (iconv(converter, &in, &left, &out, &room) == 0 || errno == EINVAL);

	if (is_open)
		iconv_close(converter);
	utf8.len = utf8.capacity - room;
	sodium_free(buffer->bytes);
	*buffer = utf8;
	return ok || sv_fail(err, SV_EXIT_FAILURE, REMEDY ", and save it as UTF-8",
	                     "%s starts as UTF-16, but cannot be read as that", name);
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

char *sv_small_file_read(int fd, const char *name, size_t limit, size_t *len, struct sv_error *err)
{
	struct buffer buffer;

	if (!allocate(&buffer, FIRST_CAPACITY, err) || !read_all(&buffer, fd, name, limit, err)) {
		sodium_free(buffer.bytes);
		return NULL;
	}
	buffer.bytes[buffer.len] = 0;
	*len = buffer.len;
	return (char *)buffer.bytes;
}

char *sv_text_from_bytes(char *bytes, size_t *len, const char *name, struct sv_error *err)
{
	struct buffer buffer = { (uint8_t *)bytes, *len, *len };

	if ((is_utf16(&buffer) && !convert_utf16(&buffer, name, err)) ||
	    !terminate(&buffer, name, err)) {
		sodium_free(buffer.bytes);
		return NULL;
	}
	*len = buffer.len;
	return (char *)buffer.bytes;
}

char *sv_text_file_read(int fd, const char *name, size_t limit, struct sv_error *err)
{
	size_t len;
	char *bytes = sv_small_file_read(fd, name, limit, &len, err);

	return bytes ? sv_text_from_bytes(bytes, &len, name, err) : NULL;
}
