/* Preloaded into svoice: reports on standard error each time that a thread named in
 * WATCHED_THREADS allocates or frees. */
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

static void watch(void)
{
	static const char report[] = "a watched thread used the heap\n";
	const char *watched = getenv("WATCHED_THREADS");
	char name[16] = "";

	prctl(PR_GET_NAME, name);
	if (watched && strstr(watched, name) && write(STDERR_FILENO, report, strlen(report)) < 0)
		abort();
}

void *malloc(size_t size)
{
	watch();
	return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	watch();
	return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	watch();
	return __libc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	watch();
	return __libc_memalign(alignment, size);
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	*memptr = aligned_alloc(alignment, size);
	return *memptr == NULL;
}

void free(void *ptr)
{
	if (ptr)
		watch();
	__libc_free(ptr);
}
