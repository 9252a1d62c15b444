/* Asks for a secret on the controlling terminal, whatever standard input is. */
#pragma once

#include "base/error.h"

/* Reads a line, unseen, into `line`, without its end. Of a longer one `capacity` bytes are kept.
 * Echo is restored before any signal takes effect, and after Ctrl-Z the question is asked again.
 * With no terminal, or in a background job, it fails at once. */
SV_MUST_USE bool sv_prompt_secret(const char *question, char *line, size_t capacity, size_t *len,
                                  struct sv_error *err);
