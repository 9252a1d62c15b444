/* The bounded writer and reader through which every message and stored list passes. The first
 * step that does not fit sets `failed`, and later ones do nothing: check once, at the end.
 * Integers are big-endian. */
#pragma once

#include <string.h>

#include "base/base.h"

struct sv_writer {
	uint8_t *bytes;
	size_t len, capacity;
	bool failed;
};

struct sv_reader {
	const uint8_t *bytes; /* what is left */
	size_t len;
	bool failed;
};

static inline struct sv_writer sv_writer_of(void *bytes, size_t capacity)
{
	return (struct sv_writer){ .bytes = bytes, .capacity = capacity };
}

/* Claims `len` bytes for the caller to fill. NULL if they do not fit. */
static inline uint8_t *sv_write_space(struct sv_writer *out, size_t len)
{
	out->failed |= len > out->capacity - out->len;
	if (out->failed)
		return NULL;
	out->len += len;
	return out->bytes + out->len - len;
}

/* NULL `bytes` means zeroes. */
static inline void sv_write_bytes(struct sv_writer *out, const void *bytes, size_t len)
{
	uint8_t *space = sv_write_space(out, len);

	if (space && bytes)
		memcpy(space, bytes, len);
	else if (space)
		memset(space, 0, len);
}

/* `width` is 1 to 8 bytes. A value that needs more is a failure. */
static inline void sv_write_uint(struct sv_writer *out, uint64_t value, size_t width)
{
	out->failed |= width < sizeof value && value >> 8 * width != 0;
	uint8_t *space = sv_write_space(out, width);

	for (size_t i = 0; space && i < width; i++)
		space[i] = (uint8_t)(value >> 8 * (width - 1 - i));
}

static inline struct sv_reader sv_reader_of(const void *bytes, size_t len)
{
	return (struct sv_reader){ .bytes = bytes, .len = len };
}

/* The next `len` bytes, in place. NULL if there are fewer. */
static inline const uint8_t *sv_read_span(struct sv_reader *in, size_t len)
{
	in->failed |= len > in->len;
	if (in->failed || !in->bytes)
		return NULL;
	in->bytes += len;
	in->len -= len;
	return in->bytes - len;
}

/* Gives zeroes on failure. */
static inline void sv_read_bytes(struct sv_reader *in, void *bytes, size_t len)
{
	const uint8_t *span = sv_read_span(in, len);

	if (span)
		memcpy(bytes, span, len);
	else
		memset(bytes, 0, len);
}

/* `width` is 1 to 8 bytes. Gives 0 on failure. */
static inline uint64_t sv_read_uint(struct sv_reader *in, size_t width)
{
	const uint8_t *span = sv_read_span(in, width);
	uint64_t value = 0;

	for (size_t i = 0; span && i < width; i++)
		value = value << 8 | span[i];
	return value;
}

/* Whether every step succeeded and nothing is left over. */
static inline bool sv_read_all(const struct sv_reader *in)
{
	return !in->failed && in->len == 0;
}
