/* The two functions that the library expects of a C library. Like newlib's, they move whole words
 * where they can. Being volatile keeps their loops from being compiled into calls of themselves. */
#include "base/base.h"

typedef volatile uint32_t __attribute__((may_alias)) word;

void *memcpy(void *to, const void *from, size_t len);
void *memset(void *to, int value, size_t len);

void *memcpy(void *to, const void *from, size_t len)
{
	volatile uint8_t *out = to;
	const volatile uint8_t *in = from, *end = in + len;

	if (((uintptr_t)to | (uintptr_t)from) % sizeof(word) == 0)
		for (; in != end - len % sizeof(word); in += sizeof(word), out += sizeof(word))
			*(word *)out = *(const word *)in;
	while (in != end)
		*out++ = *in++;
	return to;
}

void *memset(void *to, int value, size_t len)
{
	volatile uint8_t *out = to, *end = out + len;

	if (value == 0 && (uintptr_t)to % sizeof(word) == 0)
		for (; out != end - len % sizeof(word); out += sizeof(word))
			*(word *)out = 0;
	while (out != end)
		*out++ = (uint8_t)value;
	return to;
}
