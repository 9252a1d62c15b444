/* For tests that walk a kernel table. */
#pragma once

#include "crypto/kernel.h"

/* Calls `test` with each row of `table` that runs here, as the selected kernel of its family. */
void for_each_kernel(const struct sv_kernel *const *table, void (*test)(const struct sv_kernel *));

/* `len` bytes, at most 128 KiB, that end where memory does, so that any access past them faults,
 * even from vector code that sanitizers do not see. Each `slot`, from 0 to 3, is its own place. */
uint8_t *fenced(unsigned slot, size_t len);
