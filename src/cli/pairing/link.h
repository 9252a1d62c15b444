/* Datagrams between the two who pair: on a server's topics for the nameplate, or on the LAN. */
#pragma once

#include "cli/pairing/code.h"
#include "engine/paths/transports.h"
#include "net/mqtt.h"

struct sv_pairing_link {
	void *context;
	void (*take)(void *context, const uint8_t *bytes, size_t len, const struct sv_path *from);

	struct sv_mqtt *mqtt; /* NULL on the LAN */
	struct sv_topic in, out;
	struct sv_transports lan;
	struct sv_path to_maker;
};

/* With `context` and `take` set, and the rest zeroed. The maker is given a nameplate that nobody is
 * using; a server tells the joiner at once if nobody is. Close it whatever the result. */
SV_MUST_USE bool sv_pairing_link_open(struct sv_pairing_link *link, struct sv_pairing_code *code,
                                      bool is_maker, const struct sv_host *proxy,
                                      struct sv_error *err);

/* Lets what was sent leave. */
void sv_pairing_link_close(struct sv_pairing_link *link);

void sv_pairing_link_send(struct sv_pairing_link *link, const struct sv_path *to,
                          const uint8_t *bytes, size_t len);

/* Passes what arrives to `take`, and may return before `deadline`. False if the server is lost. */
SV_MUST_USE bool sv_pairing_link_wait(struct sv_pairing_link *link, sv_time deadline,
                                      struct sv_error *err);
