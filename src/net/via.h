/* The STUN and TURN servers that the user named with --via, for invitations. */
#pragma once

#include "base/error.h"
#include "net/path.h"

#define SV_TURN_TEXT_SIZE 256

struct sv_via_server {
	const char *name; /* as given, or NULL if there is none */
	struct sv_address address;
};

struct sv_turn_login {
	char user[SV_TURN_TEXT_SIZE];
	char password[SV_TURN_TEXT_SIZE];
};

struct sv_via_servers {
	struct sv_via_server stun, turn;
	struct sv_turn_login *login; /* in guarded memory */
};

/* Takes "stun:HOST[:PORT]" or "turn:HOST[:PORT]", one of each at most, and keeps the pointer.
 * Contacts nobody. */
SV_MUST_USE bool sv_via_add(struct sv_via_servers *servers, const char *via, struct sv_error *err);

/* Takes the user name and the password from `text`, where they stand on a line each. `source`
 * names the text in errors. */
SV_MUST_USE bool sv_via_set_login(struct sv_via_servers *servers, const char *text,
                                  const char *source, struct sv_error *err);

/* Finds an address at which each server answers. Takes a few seconds if one does not. */
SV_MUST_USE bool sv_via_locate(struct sv_via_servers *servers, struct sv_error *err);

/* Wipes the login. */
void sv_via_free(struct sv_via_servers *servers);
