/* Standard output and standard error, for a program that must never wait for them: each becomes a
 * pipe that a thread of its own copies from. What does not fit is dropped, in whole lines. */
#pragma once

#include <stdio.h>

#include "base/clock.h"
#include "base/error.h"

/* Where to print: stdout and stderr, unless they are being spooled. */
FILE *sv_data_stream(void);
FILE *sv_talk_stream(void);

SV_MUST_USE bool sv_spool_start(struct sv_error *err);

/* Of one of those streams: whether anything is waiting, and whether so much is that the writer
 * should hold back what must not be lost. */
bool sv_spool_is_busy(FILE *stream);
bool sv_spool_is_backed_up(FILE *stream);

/* Whether all that was printed has been written by `deadline`. */
bool sv_spool_drain(sv_time deadline);

/* Whether a write to standard output has failed. */
bool sv_spool_has_failed(void);
