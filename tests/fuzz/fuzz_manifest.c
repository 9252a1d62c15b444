/* Reads the input as a folder's manifest. One that is taken has no path that leads out, and is
 * written back as it came. */
#include <stdlib.h>

#include "file/manifest.h"
#include "support/sealed.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const struct sv_manifest *manifest, const uint8_t *data, size_t size)
{
	int fd = memory_file(NULL, 0);
	struct sv_error err;

	for (size_t i = 0; i < manifest->count; i++) {
		const char *path = manifest->members[i].path;

		if (*path == '/' || strncmp(path, "../", 3) == 0 || strstr(path, "/../") ||
		    sv_manifest_find(manifest, path, strlen(path)) != &manifest->members[i])
			abort();
	}
	if (!sv_manifest_write(manifest, fd, "output", &err))
		abort();

	struct blob written = drain_file(fd);
	if (written.len != size || memcmp(written.bytes, data, size) != 0)
		abort();
	free(written.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sv_manifest manifest = { 0 };
	struct sv_error err;

	if (sv_manifest_parse(&manifest, data, size, "input", &err))
		check(&manifest, data, size);
	sv_manifest_free(&manifest);
	return 0;
}
