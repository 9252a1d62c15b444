/* cmocka, with the headers that it needs first, and the way to public test vectors. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Decodes `hex` into `bytes` and returns the length; fails the test if it does not fit. */
size_t from_hex(uint8_t *bytes, size_t capacity, const char *hex);

/* The path of a file in the vectors folder, valid until the next call. Skips the test if the
 * build was given no such folder. */
const char *vectors_path(const char *name);
