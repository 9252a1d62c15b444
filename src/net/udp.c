#include "net/udp.h"

#include <errno.h>
#include <netinet/in.h>
#include <stdalign.h>
#include <stdlib.h>
#include <unistd.h>

#include "net/address.h"

/* Rides out a flood while the network thread is not running. */
#define RECEIVE_BUFFER_BYTES (1 << 20)

struct udp {
	struct sv_transport transport;
	int family;
};

struct control {
	alignas(struct cmsghdr) uint8_t bytes[CMSG_SPACE(sizeof(struct in6_pktinfo))];
};

static void attach(struct msghdr *message, int level, int type, const void *data, size_t len)
{
	struct cmsghdr *header = message->msg_control;

	message->msg_controllen = CMSG_SPACE(len);
	header->cmsg_level = level;
	header->cmsg_type = type;
	header->cmsg_len = CMSG_LEN(len);
	memcpy(CMSG_DATA(header), data, len);
}

/* A host with several addresses must answer from the one that was dialled, or the caller's
 * firewall drops the answer. A multicast goes out by the interface that is its zone. */
static void set_source(struct msghdr *message, const struct sv_path *to, int family)
{
	bool is_multicast = sv_address_is_multicast(&to->remote);
	struct in6_pktinfo ipv6 = { .ipi6_ifindex = is_multicast ? to->remote.zone : 0 };
	struct in_pktinfo ipv4 = { .ipi_ifindex = (int)ipv6.ipi6_ifindex };

	if (is_multicast && sv_address_is_ipv4(&to->remote))
		memcpy(&ipv6.ipi6_addr, to->remote.ip, SV_IPV4_OFFSET);
	else if (!sv_address_is_multicast(&to->local))
		memcpy(&ipv6.ipi6_addr, to->local.ip, sizeof to->local.ip);
	memcpy(&ipv4.ipi_spec_dst, ipv6.ipi6_addr.s6_addr + SV_IPV4_OFFSET,
	       sizeof ipv4.ipi_spec_dst);
	if (IN6_IS_ADDR_UNSPECIFIED(&ipv6.ipi6_addr))
		return;
	if (family == AF_INET6)
		attach(message, IPPROTO_IPV6, IPV6_PKTINFO, &ipv6, sizeof ipv6);
	else
		attach(message, IPPROTO_IP, IP_PKTINFO, &ipv4, sizeof ipv4);
}

static int udp_send(struct sv_transport *transport, const uint8_t *bytes, size_t len,
                    const struct sv_path *to)
{
	const struct udp *udp = (struct udp *)transport;
	struct sockaddr_storage remote;
	struct control control = { { 0 } };
	struct iovec data = { (void *)bytes, len };
	struct msghdr message = {
		.msg_name = &remote, .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control
	};

	message.msg_namelen = sv_address_to_socket(&remote, &to->remote, udp->family);
	if (!message.msg_namelen)
		return EAFNOSUPPORT;
	set_source(&message, to, udp->family);
	if (sendmsg(transport->fd, &message, 0) >= 0)
		return 0;
	if (!message.msg_controllen || errno == EAGAIN || sv_address_is_multicast(&to->remote))
		return errno;
	/* That address is no longer ours: we have moved, so let the system choose another. */
	message.msg_controllen = 0;
	return sendmsg(transport->fd, &message, 0) >= 0 ? 0 : errno;
}

static struct sv_address dialled_address(struct msghdr *message)
{
	const struct cmsghdr *header = CMSG_FIRSTHDR(message);
	struct sv_address address = { .port = 0 };

	if (header && header->cmsg_level == IPPROTO_IPV6 && header->cmsg_type == IPV6_PKTINFO) {
		struct in6_pktinfo info;

		memcpy(&info, CMSG_DATA(header), sizeof info);
		memcpy(address.ip, &info.ipi6_addr, sizeof address.ip);
	} else if (header && header->cmsg_level == IPPROTO_IP && header->cmsg_type == IP_PKTINFO) {
		struct in_pktinfo info;

		memcpy(&info, CMSG_DATA(header), sizeof info);
		bool is_multicast = IN_MULTICAST(ntohl(info.ipi_addr.s_addr));
		struct sockaddr_in ipv4 = { .sin_family = AF_INET,
			                    .sin_addr = is_multicast ? info.ipi_addr
			                                             : info.ipi_spec_dst };
		sv_address_from_socket(&address, (struct sockaddr *)&ipv4);
	}
	return address;
}

static bool udp_receive(struct sv_transport *transport, struct sv_datagram *datagram)
{
	struct sockaddr_storage remote;
	struct control control;
	struct iovec data = { datagram->bytes, sizeof datagram->bytes };
	struct msghdr message = { .msg_name = &remote,
		                  .msg_namelen = sizeof remote,
		                  .msg_iov = &data,
		                  .msg_iovlen = 1,
		                  .msg_control = &control,
		                  .msg_controllen = sizeof control };
	ssize_t len = recvmsg(transport->fd, &message, 0);

	if (len < 0)
		return false;
	datagram->len = (size_t)len;
	datagram->path = (struct sv_path){ .local = dialled_address(&message) };
	return sv_address_from_socket(&datagram->path.remote, (struct sockaddr *)&remote);
}

static void udp_close(struct sv_transport *transport)
{
	if (transport->fd >= 0)
		close(transport->fd);
	free(transport);
}

/* Each of these only improves things, so a refusal is no error. */
static void prefer(int fd, int level, int option, int value)
{
	setsockopt(fd, level, option, &value, sizeof value);
}

static bool open_socket(struct udp *udp, struct sv_address *local, bool is_shared)
{
	static const int type = SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
	struct sockaddr_storage name;
	int fd = socket(udp->family = sv_address_family(local), type, 0);

	if (fd < 0 && errno == EAFNOSUPPORT && sv_address_reach(local) == SV_REACH_ANY) {
		local->ip[10] = local->ip[11] = 0xff;
		fd = socket(udp->family = AF_INET, type, 0);
	}
	udp->transport.fd = fd;
	if (fd < 0)
		return false;
	if (udp->family == AF_INET6) {
		prefer(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
		prefer(fd, IPPROTO_IPV6, IPV6_RECVPKTINFO, 1);
		prefer(fd, IPPROTO_IPV6, IPV6_TCLASS, SV_TRAFFIC_CLASS);
	} else {
		prefer(fd, IPPROTO_IP, IP_PKTINFO, 1);
	}
	prefer(fd, IPPROTO_IP, IP_TOS, SV_TRAFFIC_CLASS);
	prefer(fd, SOL_SOCKET, SO_REUSEADDR, is_shared);
	prefer(fd, IPPROTO_IP, IP_MULTICAST_ALL, is_shared); /* an IPv6 socket starts without it */
	prefer(fd, SOL_SOCKET, SO_RCVBUF, RECEIVE_BUFFER_BYTES);
	socklen_t len = sv_address_to_socket(&name, local, udp->family);
	return bind(fd, (struct sockaddr *)&name, len) == 0 &&
	       getsockname(fd, (struct sockaddr *)&name, &len) == 0 &&
	       sv_address_from_socket(local, (struct sockaddr *)&name);
}

static void explain(struct sv_error *err, const struct sv_address *local, int cause)
{
	char text[SV_ADDRESS_TEXT_MAX];
	unsigned port = local->port;

	if (cause == EADDRINUSE)
		sv_error_set(err, SV_EXIT_NETWORK,
		             "stop the program that has it (another svoice listen?), or choose "
		             "another port",
		             "UDP port %u is in use", port);
	else if (cause == EACCES)
		sv_error_set(err, SV_EXIT_NETWORK, "choose a port above 1023",
		             "you may not listen on UDP port %u", port);
	else if (cause == EADDRNOTAVAIL)
		sv_error_set(err, SV_EXIT_NETWORK, "give only the port, to listen on every address",
		             "%s is not an address of this machine",
		             sv_address_format(text, local, port));
	else
		sv_error_set(err, SV_EXIT_NETWORK, "check this machine's network settings",
		             "cannot open a UDP socket: %s", strerror(cause));
}

static struct sv_transport *open_udp(struct sv_address *local, bool is_shared, struct sv_error *err)
{
	struct udp *udp = calloc(1, sizeof *udp);

	if (!udp)
		return sv_fail_memory(err), NULL;
	udp->transport = (struct sv_transport){ -1, udp_send, udp_receive, udp_close };
	if (open_socket(udp, local, is_shared))
		return &udp->transport;
	explain(err, local, errno);
	udp_close(&udp->transport);
	return NULL;
}

struct sv_transport *sv_udp_open(struct sv_address *local, struct sv_error *err)
{
	return open_udp(local, false, err);
}

struct sv_transport *sv_udp_open_shared(unsigned port, struct sv_error *err)
{
	return open_udp(&(struct sv_address){ .port = port }, true, err);
}
