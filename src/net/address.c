#include "net/address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

#define DIGITS "0123456789"
#define MAPPED [10] = 0xff, 0xff /* how an IPv4 address starts */
#define FORMS "write HOST, HOST:PORT or [IPV6]:PORT"

enum {
	FAMILY_MAX = SV_ADDRESSES_MAX - 2, /* so that neither pushes the other out of a list */
	PORT_MAX = 65535,
};

static bool is_all(const char *text, const char *characters)
{
	return *text && text[strspn(text, characters)] == '\0';
}

static bool parse_port(unsigned *port, const char *text, unsigned least, struct sv_error *err)
{
	unsigned long number = strtoul(text, NULL, 10);

	if (!is_all(text, DIGITS) || number < least || number > PORT_MAX)
		return sv_fail(err, SV_EXIT_USAGE, "a port is a number from 1 to 65535",
		               "\"%s\" is not a port", text);
	*port = (unsigned)number;
	return true;
}

/* `*port_text` stays NULL if there is no port. */
static bool split(char host[static SV_HOST_NAME_SIZE], const char **port_text, const char *text,
                  struct sv_error *err)
{
	const char *start = text, *end = text + strlen(text), *colon = strchr(text, ':');

	if (strstr(text, "://"))
		return sv_fail(err, SV_EXIT_USAGE, FORMS, "\"%s\" is a URL, not an address", text);
	if (*text == '[') {
		start++;
		end = strchr(text, ']');
		if (!end || (end[1] && end[1] != ':'))
			return sv_fail(err, SV_EXIT_USAGE, FORMS, "cannot read the address \"%s\"",
			               text);
		*port_text = end[1] ? end + 2 : NULL;
	} else if (colon && !strchr(colon + 1, ':')) {
		end = colon;
		*port_text = colon + 1;
	}
	if (end == start || end - start >= SV_HOST_NAME_SIZE)
		return sv_fail(err, SV_EXIT_USAGE, FORMS, "there is no usable host in \"%.300s\"",
		               text);
	snprintf(host, SV_HOST_NAME_SIZE, "%.*s", (int)(end - start), start);
	return true;
}

static bool parse_host(struct sv_host *host, const char *text, unsigned default_port,
                       unsigned least_port, struct sv_error *err)
{
	const char *port_text = NULL;
	struct in_addr strict;

	*host = (struct sv_host){ .port = default_port };
	if (!split(host->name, &port_text, text, err) ||
	    (port_text && !parse_port(&host->port, port_text, least_port, err)))
		return false;
	/* The resolver would take "192.168.1" or "7864" for some other address. */
	if (is_all(host->name, DIGITS ".") && inet_pton(AF_INET, host->name, &strict) != 1)
		return sv_fail(err, SV_EXIT_USAGE,
		               "write four numbers from 0 to 255, as in 192.0.2.7",
		               "\"%s\" is not an IPv4 address", host->name);
	return true;
}

bool sv_host_parse(struct sv_host *host, const char *text, unsigned default_port,
                   struct sv_error *err)
{
	return parse_host(host, text, default_port, 1, err);
}

bool sv_host_parse_local(struct sv_host *host, const char *text, unsigned default_port,
                         struct sv_error *err)
{
	return parse_host(host, text, default_port, 0, err);
}

char *sv_host_format(char text[static SV_HOST_TEXT_SIZE], const struct sv_host *host,
                     unsigned implied_port)
{
	if (host->port == implied_port)
		snprintf(text, SV_HOST_TEXT_SIZE, "%s", host->name);
	else
		snprintf(text, SV_HOST_TEXT_SIZE, strchr(host->name, ':') ? "[%s]:%u" : "%s:%u",
		         host->name, (uint16_t)host->port);
	return text;
}

bool sv_host_is_literal(const struct sv_host *host)
{
	return strchr(host->name, ':') || is_all(host->name, DIGITS ".");
}

bool sv_host_is_loopback(const struct sv_host *host)
{
	struct sv_addresses found;
	struct sv_error ignored;

	if (!sv_host_is_literal(host))
		return strcasecmp(host->name, "localhost") == 0;
	return sv_host_resolve(&found, host, &ignored) &&
	       sv_address_reach(&found.at[0]) == SV_REACH_MACHINE;
}

static void add_once(struct sv_addresses *list, const struct sv_address *address)
{
	size_t of_family = 0;

	for (size_t i = 0; i < list->count; i++) {
		if (sv_address_equal(&list->at[i], address))
			return;
		of_family += sv_address_is_ipv4(&list->at[i]) == sv_address_is_ipv4(address);
	}
	if (list->count < SV_ADDRESSES_MAX && of_family < FAMILY_MAX)
		list->at[list->count++] = *address;
}

static bool look_up(struct sv_addresses *found, const struct sv_host *host, struct sv_error *err)
{
	bool is_ipv6 = strchr(host->name, ':') != NULL;
	struct addrinfo hints = { .ai_socktype = SOCK_DGRAM,
		                  .ai_flags = is_ipv6 ? AI_NUMERICHOST : 0 };
	struct addrinfo *results;
	int status = getaddrinfo(host->name, NULL, &hints, &results);

	if (status != 0 && is_ipv6)
		return sv_fail(err, SV_EXIT_USAGE,
		               "write it as 2001:db8::7, [2001:db8::7]:7864 or fe80::7%eth0",
		               "\"%s\" is not an IPv6 address, or its zone is no interface",
		               host->name);
	if (status != 0)
		return sv_fail(err, SV_EXIT_NETWORK,
		               "check the spelling and your network, or use an IP address",
		               "cannot find the host \"%s\": %s", host->name, gai_strerror(status));
	found->count = 0;
	for (const struct addrinfo *result = results; result; result = result->ai_next) {
		struct sv_address address;

		if (sv_address_from_socket(&address, result->ai_addr)) {
			address.port = host->port;
			add_once(found, &address);
		}
	}
	freeaddrinfo(results);
	return found->count || sv_fail(err, SV_EXIT_NETWORK, "use an IP address",
	                               "\"%s\" has no address", host->name);
}

bool sv_host_resolve(struct sv_addresses *found, const struct sv_host *host, struct sv_error *err)
{
	const struct sv_address *first = &found->at[0];

	if (!look_up(found, host, err))
		return false;
	if (!sv_address_is_ipv4(first) && sv_address_reach(first) == SV_REACH_LINK && !first->zone)
		return sv_fail(err, SV_EXIT_USAGE,
		               "add your own interface to it, as in fe80::7%eth0",
		               "%s is a link-local address without a zone", host->name);
	return true;
}

bool sv_address_resolve(struct sv_addresses *found, const char *text, unsigned default_port,
                        struct sv_error *err)
{
	struct sv_host host;

	return sv_host_parse(&host, text, default_port, err) && sv_host_resolve(found, &host, err);
}

bool sv_address_for_listening(struct sv_address *address, const char *text, struct sv_error *err)
{
	struct sv_addresses found;
	struct sv_host host;
	unsigned port = SV_DEFAULT_PORT;

	if (text && text[0] == ':' && is_all(text + 1, DIGITS))
		text++;
	if (!text || is_all(text, DIGITS)) {
		if (text && !parse_port(&port, text, 0, err))
			return false;
		*address = (struct sv_address){ .port = port };
		return true;
	}
	if (!sv_host_parse_local(&host, text, port, err) || !sv_host_resolve(&found, &host, err))
		return false;
	*address = found.at[0];
	return true;
}

char *sv_address_format(char text[static SV_ADDRESS_TEXT_MAX], const struct sv_address *address,
                        unsigned implied_port)
{
	bool is_ipv4 = sv_address_is_ipv4(address);
	char ip[INET6_ADDRSTRLEN], zone[1 + IF_NAMESIZE] = "";

	inet_ntop(sv_address_family(address), address->ip + (is_ipv4 ? SV_IPV4_OFFSET : 0), ip,
	          sizeof ip);
	if (address->zone && if_indextoname(address->zone, zone + 1))
		zone[0] = '%';
	if (address->port == implied_port)
		snprintf(text, SV_ADDRESS_TEXT_MAX, "%s%s", ip, zone);
	else
		snprintf(text, SV_ADDRESS_TEXT_MAX, is_ipv4 ? "%s%s:%u" : "[%s%s]:%u", ip, zone,
		         (unsigned)address->port);
	return text;
}

bool sv_address_from_socket(struct sv_address *address, const struct sockaddr *from)
{
	*address = (struct sv_address){ .ip = { MAPPED } };
	if (from->sa_family == AF_INET) {
		const struct sockaddr_in *ipv4 = (const void *)from;

		memcpy(address->ip + SV_IPV4_OFFSET, &ipv4->sin_addr, sizeof ipv4->sin_addr);
		address->port = ntohs(ipv4->sin_port);
	} else if (from->sa_family == AF_INET6) {
		const struct sockaddr_in6 *ipv6 = (const void *)from;

		memcpy(address->ip, &ipv6->sin6_addr, sizeof address->ip);
		address->zone = ipv6->sin6_scope_id;
		address->port = ntohs(ipv6->sin6_port);
	}
	return from->sa_family == AF_INET || from->sa_family == AF_INET6;
}

int sv_address_family(const struct sv_address *address)
{
	return sv_address_is_ipv4(address) ? AF_INET : AF_INET6;
}

socklen_t sv_address_to_socket(struct sockaddr_storage *to, const struct sv_address *address,
                               int family)
{
	uint16_t port = htons((uint16_t)address->port);
	struct sockaddr_in ipv4 = { .sin_family = AF_INET, .sin_port = port };
	struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6,
		                     .sin6_port = port,
		                     .sin6_scope_id = address->zone };

	if (family == AF_INET6) {
		memcpy(&ipv6.sin6_addr, address->ip, sizeof address->ip);
		memcpy(to, &ipv6, sizeof ipv6);
		return sizeof ipv6;
	}
	memcpy(&ipv4.sin_addr, address->ip + SV_IPV4_OFFSET, sizeof ipv4.sin_addr);
	memcpy(to, &ipv4, sizeof ipv4);
	return sv_address_is_ipv4(address) ? sizeof ipv4 : 0;
}

bool sv_address_is_multicast(const struct sv_address *address)
{
	return sv_address_is_ipv4(address) ? address->ip[SV_IPV4_OFFSET] >> 4 == 0xe
	                                   : address->ip[0] == 0xff;
}

enum sv_reach sv_address_reach(const struct sv_address *address)
{
	static const struct {
		uint8_t prefix[16];
		unsigned bits;
		enum sv_reach reach;
	} ranges[] = {
		{ { 0 }, 128, SV_REACH_ANY },
		{ { MAPPED, 0 }, 96 + 32, SV_REACH_ANY },
		{ { [15] = 1 }, 128, SV_REACH_MACHINE },
		{ { MAPPED, 127 }, 96 + 8, SV_REACH_MACHINE },
		{ { 0xfe, 0x80 }, 10, SV_REACH_LINK },
		{ { MAPPED, 169, 254 }, 96 + 16, SV_REACH_LINK },
		{ { 0xfc }, 7, SV_REACH_NETWORK },
		{ { MAPPED, 10 }, 96 + 8, SV_REACH_NETWORK },
		{ { MAPPED, 100, 64 }, 96 + 10, SV_REACH_NETWORK },
		{ { MAPPED, 172, 16 }, 96 + 12, SV_REACH_NETWORK },
		{ { MAPPED, 192, 168 }, 96 + 16, SV_REACH_NETWORK },
	};

	for (size_t i = 0; i < SV_COUNT(ranges); i++) {
		const uint8_t *prefix = ranges[i].prefix;
		unsigned whole = ranges[i].bits / 8, rest = ranges[i].bits % 8;

		if (memcmp(address->ip, prefix, whole) == 0 &&
		    (!rest || (address->ip[whole] ^ prefix[whole]) >> (8 - rest) == 0))
			return ranges[i].reach;
	}
	return SV_REACH_INTERNET;
}

enum sv_path_kind sv_address_kind(const struct sv_address *remote)
{
	if (sv_address_reach(remote) != SV_REACH_INTERNET)
		return SV_PATH_LOCAL;
	return sv_address_is_ipv4(remote) ? SV_PATH_IPV4 : SV_PATH_IPV6;
}

static void add_interfaces(struct sv_addresses *own, const struct ifaddrs *interfaces,
                           const struct sv_address *bound, enum sv_reach reach)
{
	for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
		struct sv_address address;

		if (!each->ifa_addr || !(each->ifa_flags & IFF_RUNNING) ||
		    !sv_address_from_socket(&address, each->ifa_addr))
			continue;
		bool is_ipv4 = sv_address_is_ipv4(&address);
		/* An IPv6 link-local address is dialled with the caller's zone, which we do not
		 * know. */
		bool is_usable = is_ipv4 || (!sv_address_is_ipv4(bound) && reach != SV_REACH_LINK);

		address.port = bound->port;
		if (is_usable && sv_address_reach(&address) == reach)
			add_once(own, &address);
	}
}

void sv_address_list_own(struct sv_addresses *own, const struct sv_address *bound)
{
	struct ifaddrs *interfaces;

	own->count = 0;
	if (sv_address_reach(bound) != SV_REACH_ANY) {
		add_once(own, bound);
		return;
	}
	if (getifaddrs(&interfaces) != 0)
		return;
	add_interfaces(own, interfaces, bound, SV_REACH_INTERNET);
	add_interfaces(own, interfaces, bound, SV_REACH_NETWORK);
	add_interfaces(own, interfaces, bound, SV_REACH_LINK);
	if (!own->count)
		add_interfaces(own, interfaces, bound, SV_REACH_MACHINE);
	freeifaddrs(interfaces);
}

bool sv_address_source(struct sv_address *source, const struct sv_address *remote)
{
	struct sockaddr_storage name;
	int family = sv_address_family(remote), fd = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	socklen_t len = sv_address_to_socket(&name, remote, family);

	if (fd < 0)
		return false;
	bool has_route = connect(fd, (struct sockaddr *)&name, len) == 0 &&
	                 getsockname(fd, (struct sockaddr *)&name, &len) == 0 &&
	                 sv_address_from_socket(source, (struct sockaddr *)&name);
	close(fd);
	source->port = 0;
	return has_route;
}

void sv_address_list_routed(struct sv_addresses *own, const struct sv_address *bound)
{
	/* Reserved for documentation, so only a default route leads there. */
	static const char *const far_away[] = { "2001:db8:ffff::1", "::ffff:203.0.113.77" };

	own->count = 0;
	for (size_t i = 0; sv_address_reach(bound) == SV_REACH_ANY && i < SV_COUNT(far_away); i++) {
		struct sv_address remote = { .port = SV_DEFAULT_PORT }, source;

		inet_pton(AF_INET6, far_away[i], remote.ip);
		if ((sv_address_is_ipv4(bound) && !sv_address_is_ipv4(&remote)) ||
		    !sv_address_source(&source, &remote) || source.zone)
			continue;
		source.port = bound->port;
		add_once(own, &source);
	}
	if (!own->count)
		sv_address_list_own(own, bound);
}
