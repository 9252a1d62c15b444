/* Reads the input as each thing that leads to a peer: an address, a server, a proxy, a pairing code
 * and its datagrams, a peer's candidates, and STUN's answer. Text must write and read back alike.
 */
#include <sodium.h>
#include <stdlib.h>

#include "cli/pairing/pake.h"
#include "net/punch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_text(const char *text)
{
	char written[SV_PAIRING_CODE_SIZE + SV_SERVER_TEXT_SIZE];
	struct sv_pairing_code code, code_again;
	struct sv_server server, server_again;
	struct sv_topic topic;
	struct sv_host host;
	struct sv_error err;

	(void)!sv_host_parse_local(&host, text, SV_DEFAULT_PORT, &err);
	(void)!sv_proxy_parse(&host, text, &err);
	(void)!sv_topic_parse(&topic, text);
	if (sv_server_parse(&server, text, &err) && !strchr(server.host.name, ':') &&
	    !(sv_server_parse(&server_again, sv_server_format(written, &server), &err) &&
	      sv_server_equal(&server, &server_again)))
		abort();
	if (!sv_pairing_code_read(&code, text, &err))
		return;
	code.has_server = false;
	sv_pairing_code_write(written, &code);
	if (!sv_pairing_code_read(&code_again, written, &err) ||
	    code.nameplate != code_again.nameplate ||
	    memcmp(code.words, code_again.words, sizeof code.words) != 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct sv_address address = { .port = 0 };
	struct sv_punch punch;
	struct sv_pake pake;

	read_text(text);
	free(text);
	sv_punch_init(&punch);
	sv_punch_take_message(&punch, data, size);
	(void)!sv_stun_read_mapped(&address, data, size);
	sv_punch_is_hole(&punch, &address);
	if (sodium_init() < 0)
		abort();
	sv_pake_init(&pake, &(struct sv_pairing_code){ .nameplate = 4821 }, true);
	sv_pake_take(&pake, data, size);
	return 0;
}
