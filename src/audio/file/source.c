#include "audio/file/source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

void sv_source_init(struct sv_source *source, int fd, const char *name)
{
	sv_source_init_memory(source, (const uint8_t *)"", 0, name);
	source->fd = fd;
	source->drained = false;
}

void sv_source_init_memory(struct sv_source *source, const uint8_t *bytes, size_t len,
                           const char *name)
{
	*source = (struct sv_source){
		.fd = -1, .name = name, .next = bytes, .buffered = len, .drained = true
	};
}

void sv_source_free(struct sv_source *source)
{
	if (source->storage)
		sv_wipe(source->storage, source->capacity);
	free(source->storage);
}

static bool grow(struct sv_source *source, size_t capacity)
{
	uint8_t *storage = malloc(capacity);

	if (!storage)
		return sv_fail_memory(&source->error);
	memcpy(storage, source->next, source->buffered);
	sv_source_free(source);
	source->next = source->storage = storage;
	source->capacity = capacity;
	return true;
}

static bool awaits_input(const struct sv_source *source)
{
	if (!source->cut_off)
		return true;

	struct pollfd fds[] = { { source->fd, POLLIN, 0 }, { source->cut_off->fd, POLLIN, 0 } };

	while (!fds[0].revents && !fds[1].revents)
		sv_poll_until(fds, SV_COUNT(fds), SV_NEVER);
	return !fds[1].revents;
}

static void read_more(struct sv_source *source, size_t capacity)
{
	size_t got = 0;

	source->failed = capacity > source->capacity && !grow(source, capacity);
	if (!source->failed && awaits_input(source)) {
		if (source->next != source->storage)
			source->next = memmove(source->storage, source->next, source->buffered);
		source->failed =
			!sv_read_some(source->fd, source->name, source->storage + source->buffered,
		                      source->capacity - source->buffered, &got, &source->error);
	}
	source->buffered += got;
	source->drained = got == 0;
}

size_t sv_source_peek(struct sv_source *source, size_t len)
{
	while (source->buffered < len && !source->drained)
		read_more(source, 2 * SV_SOURCE_PEEK_MAX);
	return SV_MIN(source->buffered, len);
}

bool sv_source_has(struct sv_source *source, size_t offset, const char *magic)
{
	size_t len = strlen(magic);

	return sv_source_peek(source, offset + len) == offset + len &&
	       memcmp(source->next + offset, magic, len) == 0;
}

static uint64_t take(struct sv_source *source, uint8_t *bytes, uint64_t len)
{
	uint64_t done = 0;

	while (done < len && sv_source_peek(source, 1)) {
		size_t step = (size_t)SV_MIN(len - done, (uint64_t)source->buffered);

		if (bytes)
			memcpy(bytes + done, source->next, step);
		source->next += step;
		source->buffered -= step;
		source->position += step;
		done += step;
	}
	return done;
}

size_t sv_source_read(struct sv_source *source, void *bytes, size_t len)
{
	return (size_t)take(source, bytes, len);
}

uint64_t sv_source_skip(struct sv_source *source, uint64_t len)
{
	return take(source, NULL, len);
}

void sv_source_gather(struct sv_source *source)
{
	size_t capacity = SV_MAX(source->capacity, SV_SOURCE_PEEK_MAX);

	while (!source->drained && source->buffered < SV_SOURCE_GATHER_MAX) {
		if (source->buffered == capacity)
			capacity *= 2;
		read_more(source, capacity);
	}
	if (source->drained)
		return;
	source->failed = source->drained = true;
	sv_error_set(&source->error, SV_EXIT_FAILURE, "convert it to WAV or FLAC, which can stream",
	             "%s has to be held in memory to be read, and is over the limit of 1 GiB",
	             source->name);
}

void sv_source_rewind(struct sv_source *source, uint64_t position)
{
	size_t back = (size_t)(source->position - position);

	source->next -= back;
	source->buffered += back;
	source->position = position;
}

off_t sv_source_file_offset(const struct sv_source *source, uint64_t position)
{
	struct stat status;

	if (fstat(source->fd, &status) != 0 || !S_ISREG(status.st_mode))
		return -1;
	return lseek(source->fd, 0, SEEK_CUR) -
	       (off_t)(source->buffered + source->position - position);
}

bool sv_source_is_cut_off(const struct sv_source *source)
{
	return source->cut_off &&
	       poll(&(struct pollfd){ source->cut_off->fd, POLLIN, 0 }, 1, 0) > 0;
}
