/* Encrypted files in memory, under a passphrase that is cheap to stretch. */
#pragma once

#include "file/file.h"

struct blob {
	uint8_t *bytes; /* from malloc */
	size_t len;
};

/* A nameless file that holds the bytes, open at its start. */
int memory_file(const void *bytes, size_t len);

/* All that a file holds. Closes it. */
struct blob drain_file(int fd);

/* The same one every time. */
struct sv_passphrase *cheap_passphrase(void);

struct blob seal_blob(const struct sv_file_kind *kind, const void *plain, size_t len);

/* The header's length in what seal_blob() makes. */
#define SEALED_HEADER ((size_t)152)

struct opening {
	bool ok;
	struct sv_error error;
	struct blob plain; /* whatever was written, even if it then failed */
	struct sv_salvage salvage;
	struct sv_file_gap gaps[8];
	size_t gap_count;
};

struct opening open_blob(const uint8_t *sealed, size_t len, bool salvaging);
