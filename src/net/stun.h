/* As much of STUN (RFC 8489) as it takes to ask a server whether it is there, and what address it
 * sees. No I/O. */
#pragma once

#include "net/path.h"

#define SV_STUN_PORT 3478

enum sv_stun_method {
	SV_STUN_BINDING = 1,
	SV_TURN_ALLOCATE = 3,
};

struct sv_stun_request {
	uint8_t bytes[20];
};

/* With a fresh transaction id and no attributes. */
struct sv_stun_request sv_stun_request(enum sv_stun_method method);

/* Whether `bytes` belong to the request's transaction, be it as a refusal. */
bool sv_stun_answers(const struct sv_stun_request *request, const uint8_t *bytes, size_t len);

/* Finds the IPv4 address that a binding's answer reports. */
SV_MUST_USE bool sv_stun_read_mapped(struct sv_address *mapped, const uint8_t *bytes, size_t len);
