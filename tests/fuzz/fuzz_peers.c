/* A peer list. No line may be lost, and what is accepted must be safe to show and to save. */
#include <stdlib.h>
#include <string.h>

#include "keys/peer_line.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const struct sv_peers *list, const char *text)
{
	struct sv_peer_line line;
	size_t entries = 0, bytes = 0, len = strlen(text);

	while (sv_peer_line_next(&line, &text)) {
		entries += !line.is_blank;
		bytes += line.whole.len;
	}
	if (bytes != len || entries != list->count + list->problem_count)
		abort();
	for (size_t i = 0; i < list->count; i++) {
		const struct sv_peer *peer = &list->peers[i];

		if (sv_peers_find_name(list, peer->name) != peer ||
		    strpbrk(peer->name, "\x1b \r\n#,") || strpbrk(peer->address, "\x1b \r\n#") ||
		    strpbrk(peer->server, "\x1b \r\n#") || !sv_peers_find_key(list, &peer->key))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct sv_peers list;
	struct sv_error err;

	if (sv_peers_parse(&list, text, &err))
		check(&list, text);
	sv_peers_free(&list);
	free(text);
	return 0;
}
