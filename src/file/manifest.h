/* The list of what an encrypted folder holds, which is itself kept as an encrypted file. */
#pragma once

#include <limits.h>
#include <time.h>

#include "base/buffer.h"
#include "file/format.h"

#define SV_MANIFEST_BYTES_MAX ((size_t)1 << 30)
#define SV_MEMBER_PATH_MAX 4000
#define SV_MEMBER_BYTES_MAX (1 + 2 + SV_MEMBER_PATH_MAX + 8 + 4 + 8 + SV_FILE_DIGEST)

/* These numbers are stored. */
enum sv_member_type {
	SV_MEMBER_FOLDER = 1,
	SV_MEMBER_FILE = 2,
	SV_MEMBER_PROGRAM = 3, /* a file that its owner may run */
};

struct sv_member {
	enum sv_member_type type;
	char *path; /* from malloc; relative, and with no part that is empty, "." or ".." */

	/* Of a file. */
	struct timespec modified;
	uint64_t size;                  /* decrypted */
	uint8_t digest[SV_FILE_DIGEST]; /* of its encrypted form */
};

/* Zero it to begin. */
struct sv_manifest {
	struct sv_member *members; /* in the order of strcmp(), each path once */
	size_t count, capacity;
};

void sv_member_write(struct sv_writer *out, const struct sv_member *member);

/* Fails, with nothing to free, for a malformed member or a path that could lead out of a folder. */
SV_MUST_USE bool sv_member_read(struct sv_member *member, struct sv_reader *in);

/* Copies the member, and its path. Order is the caller's business. */
SV_MUST_USE bool sv_manifest_add(struct sv_manifest *manifest, const struct sv_member *member,
                                 struct sv_error *err);
void sv_manifest_sort(struct sv_manifest *manifest);

/* The member whose path is the first `len` bytes of `path`, or NULL. */
const struct sv_member *sv_manifest_find(const struct sv_manifest *manifest, const char *path,
                                         size_t len);

/* `name` is the manifest's, for messages. Free it whatever the result. */
SV_MUST_USE bool sv_manifest_parse(struct sv_manifest *manifest, const uint8_t *bytes, size_t len,
                                   const char *name, struct sv_error *err);
SV_MUST_USE bool sv_manifest_write(const struct sv_manifest *manifest, int fd, const char *name,
                                   struct sv_error *err);

void sv_manifest_free(struct sv_manifest *manifest);
