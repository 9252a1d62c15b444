/* Bytes from a file, a pipe or memory, with enough look-ahead to parse them without seeking.
 * A failure to read looks like the end, and sticks: check `failed` before blaming the contents. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/thread.h"

#define SV_SOURCE_PEEK_MAX ((size_t)64 << 10)
#define SV_SOURCE_GATHER_MAX ((size_t)1 << 30)

struct sv_source {
	int fd;
	const char *name;
	const struct sv_wakeup *cut_off; /* if not NULL, ends the input when signalled */
	const uint8_t *next;             /* the `buffered` bytes from `position` on */
	size_t buffered;
	uint64_t position;
	bool drained; /* nothing follows what is buffered */
	bool failed;
	struct sv_error error;
	uint8_t *storage;
	size_t capacity;
};

/* `fd` stays the caller's. Free the source whatever happens. */
void sv_source_init(struct sv_source *source, int fd, const char *name);
void sv_source_free(struct sv_source *source);

/* Keeps `bytes`, and needs no freeing. */
void sv_source_init_memory(struct sv_source *source, const uint8_t *bytes, size_t len,
                           const char *name);

/* Waits until `len` bytes (at most SV_SOURCE_PEEK_MAX) are at `next`, and returns how many of them
 * are: fewer only at the end. */
size_t sv_source_peek(struct sv_source *source, size_t len);

/* Whether the input goes on with the string `magic`, `offset` bytes ahead. */
bool sv_source_has(struct sv_source *source, size_t offset, const char *magic);

/* Each returns less than `len` only at the end. */
size_t sv_source_read(struct sv_source *source, void *bytes, size_t len);
uint64_t sv_source_skip(struct sv_source *source, uint64_t len);

/* Buffers all the rest, up to SV_SOURCE_GATHER_MAX. */
void sv_source_gather(struct sv_source *source);

/* Returns to an earlier position, no earlier than that of the gathering. */
void sv_source_rewind(struct sv_source *source, uint64_t position);

/* Where `position` lies in the source's file, or -1 if that is no regular file. */
off_t sv_source_file_offset(const struct sv_source *source, uint64_t position);

bool sv_source_is_cut_off(const struct sv_source *source);
