/* Reads the input as a roster, a wrapper and a target. A roster must write and read back the same.
 */
#include <stdlib.h>

#include "engine/dial.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_roster(const uint8_t *data, size_t size)
{
	struct sv_roster roster, again;
	uint8_t bytes[SV_ROSTER_BYTES_MAX];
	struct sv_writer out = sv_writer_of(bytes, sizeof bytes);

	if (!sv_roster_read(&roster, data, size))
		return;
	sv_roster_write(&out, &roster);
	if (out.failed || !sv_roster_read(&again, bytes, out.len) || again.count != roster.count)
		abort();
	for (size_t i = 0; i < roster.count; i++)
		if (strcmp(again.members[i].name, roster.members[i].name) != 0)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct sv_peers nobody;
	char *text = strndup((const char *)data, size);
	struct sv_wrapper wrapper;
	struct sv_target target;
	struct sv_error err;

	read_roster(data, size);
	if (sv_wrapper_read(&wrapper, data, size) && wrapper.datagram + wrapper.len != data + size)
		abort();
	if (sv_target_parse(&target, text, &nobody, &err) && *target.peer.name)
		abort();
	free(text);
	return 0;
}
