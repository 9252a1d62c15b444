/* Small text files as editors save them. */
#pragma once

#include "base/error.h"

/* Reads all of `fd` as UTF-8, or as UTF-16 if it has that byte order mark, into guarded memory that
 * sodium_free() releases. Gives NULL if it is over `limit` bytes or holds a NUL. */
SV_MUST_USE char *sv_text_file_read(int fd, const char *name, size_t limit, struct sv_error *err);

/* Its two steps. The first gives any bytes, with a NUL after them. The second takes them over, and
 * frees them if it fails. */
SV_MUST_USE char *sv_small_file_read(int fd, const char *name, size_t limit, size_t *len,
                                     struct sv_error *err);
SV_MUST_USE char *sv_text_from_bytes(char *bytes, size_t *len, const char *name,
                                     struct sv_error *err);
