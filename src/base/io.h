/* Whole reads and writes on a descriptor, through interruptions and short transfers. `name` is
 * what errors call the file. */
#pragma once

#include "base/error.h"

/* Waits for at least one byte; `*got` is 0 only at the end of the input. */
SV_MUST_USE bool sv_read_some(int fd, const char *name, void *bytes, size_t len, size_t *got,
                              struct sv_error *err);

/* `*got` is less than `len` only at the end of the input. */
SV_MUST_USE bool sv_read_full(int fd, const char *name, void *bytes, size_t len, size_t *got,
                              struct sv_error *err);

SV_MUST_USE bool sv_write_full(int fd, const char *name, const void *bytes, size_t len,
                               struct sv_error *err);

/* Opens `path` for reading; "-" duplicates standard input. Refuses a folder. -1 on failure. */
SV_MUST_USE int sv_open_input(const char *path, struct sv_error *err);

/* What to call `path` in messages. */
const char *sv_input_name(const char *path);

/* Occupies any standard descriptor that is closed, so that no file opened later takes its number
 * and receives messages. Using such a stream still fails. */
void sv_hold_standard_streams(void);

/* Fills in "cannot ACTION NAME: reason" from errno, which it keeps, with a remedy to match. */
void sv_error_from_errno(struct sv_error *err, const char *action, const char *name);

#define sv_fail_errno(err, action, name) (sv_error_from_errno(err, action, name), sv_failed())
