#include "net/via.h"

#include <sodium.h>

#include "base/text.h"
#include "base/thread.h"
#include "net/address.h"
#include "net/stun.h"
#include "net/udp.h"

#define SCHEME_LEN 5
#define PROBE_INTERVAL (400 * SV_MS)

enum {
	PROBES_MAX = 8
};

bool sv_via_add(struct sv_via_servers *servers, const char *via, struct sv_error *err)
{
	bool is_turn = strncmp(via, "turn:", SCHEME_LEN) == 0;
	struct sv_via_server *server = is_turn ? &servers->turn : &servers->stun;

	if (strchr(via, '@'))
		return sv_fail(
			err, SV_EXIT_USAGE,
			"put it in a file, and name that with --turn-credentials",
			"--via takes no login: other users of this machine can read arguments");
	if (!is_turn && strncmp(via, "stun:", SCHEME_LEN) != 0)
		return sv_fail(err, SV_EXIT_USAGE, "write stun:HOST[:PORT] or turn:HOST[:PORT]",
		               "--via cannot be \"%s\"", via);
	if (server->name)
		return sv_fail(err, SV_EXIT_USAGE, "name one STUN and one TURN server at most",
		               "--via names two servers of one kind");
	server->name = via + SCHEME_LEN;
	return true;
}

/* Copies the next line that is not blank, without the spaces around it. */
static bool take_line(char line[static SV_TURN_TEXT_SIZE], const char **text)
{
	const char *start = *text + strspn(*text, " \t\r\n");
	size_t len = strcspn(start, "\r\n");

	*text = start + len;
	while (len && (start[len - 1] == ' ' || start[len - 1] == '\t'))
		len--;
	if (len >= SV_TURN_TEXT_SIZE)
		return false;
	memcpy(line, start, len);
	line[len] = '\0';
	return len > 0;
}

bool sv_via_set_login(struct sv_via_servers *servers, const char *text, const char *source,
                      struct sv_error *err)
{
	servers->login = sodium_malloc(sizeof *servers->login);
	if (!servers->login)
		return sv_fail_memory(err);
	text += sv_byte_order_mark_len(text);
	if (take_line(servers->login->user, &text) && take_line(servers->login->password, &text) &&
	    !text[strspn(text, " \t\r\n")])
		return true;
	return sv_fail(
		err, SV_EXIT_USAGE,
		"it must hold two lines: the user name, then the password (255 bytes at most)",
		"cannot read a TURN login from %s", source);
}

/* Any answer will do, and a TURN server answers a bare request with a refusal. Asking first tells
 * a dead server from a refused login, which libnice does not. */
static bool answers(struct sv_transport *udp, const struct sv_addresses *addresses,
                    enum sv_stun_method method, struct sv_address *answering)
{
	struct sv_stun_request request = sv_stun_request(method);
	struct pollfd readable = { .fd = udp->fd, .events = POLLIN };
	struct sv_datagram reply;

	for (unsigned probe = 0; probe < PROBES_MAX; probe++) {
		sv_time deadline = sv_now() + PROBE_INTERVAL;

		/* NAT is mostly an IPv4 matter, so IPv4 gets a head start. */
		for (size_t i = 0; i < addresses->count; i++)
			if (probe > 0 || sv_address_is_ipv4(&addresses->at[i]))
				udp->send(udp, request.bytes, sizeof request.bytes,
				          &(struct sv_path){ .remote = addresses->at[i] });
		while (sv_now() < deadline) {
			sv_poll_until(&readable, 1, deadline);
			if (udp->receive(udp, &reply) &&
			    sv_stun_answers(&request, reply.bytes, reply.len)) {
				*answering = reply.path.remote;
				return true;
			}
		}
	}
	return false;
}

static bool locate(struct sv_via_server *server, const char *kind, enum sv_stun_method method,
                   struct sv_error *err)
{
	struct sv_address anywhere = { .port = 0 };
	struct sv_addresses addresses;

	if (!server->name)
		return true;
	if (!sv_address_resolve(&addresses, server->name, SV_STUN_PORT, err))
		return false;
	struct sv_transport *udp = sv_udp_open(&anywhere, err);
	if (!udp)
		return false;
	bool is_alive = answers(udp, &addresses, method, &server->address);
	sv_transport_close(udp);
	return is_alive || sv_fail(err, SV_EXIT_NETWORK,
	                           "check its name and port, that it is running, and that UDP may "
	                           "leave your network",
	                           "the %s server %s does not answer", kind, server->name);
}

bool sv_via_locate(struct sv_via_servers *servers, struct sv_error *err)
{
	return locate(&servers->stun, "STUN", SV_STUN_BINDING, err) &&
	       locate(&servers->turn, "TURN", SV_TURN_ALLOCATE, err);
}

void sv_via_free(struct sv_via_servers *servers)
{
	sodium_free(servers->login);
	servers->login = NULL;
}
