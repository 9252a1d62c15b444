#include "net/lan.h"

#include <errno.h>
#include <ifaddrs.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netpacket/packet.h>
#include <sys/socket.h>
#include <unistd.h>

static const struct sv_address groups[] = {
	{ .ip = { 0xff, 2, [15] = 1 }, .port = SV_LAN_PORT },
	{ .ip = { [10] = 0xff, 0xff, 224, 0, 0, 1 }, .port = SV_LAN_PORT },
};

struct sv_path sv_lan_path(void)
{
	return (struct sv_path){ .remote = groups[0],
		                 .transport = SV_TRANSPORT_LAN,
		                 .kind = SV_PATH_LOCAL };
}

bool sv_lan_find_links(struct sv_lan *lan)
{
	static const unsigned wanted = IFF_RUNNING | IFF_MULTICAST | IFF_BROADCAST;
	struct ifaddrs *interfaces;
	size_t count = 0;

	if (getifaddrs(&interfaces) != 0)
		return false;
	for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next) {
		const struct sockaddr_ll *link = (const void *)each->ifa_addr;

		if (link && link->sll_family == AF_PACKET && (each->ifa_flags & wanted) == wanted &&
		    count < SV_LAN_LINKS_MAX)
			lan->links[count++] = (unsigned)link->sll_ifindex;
	}
	freeifaddrs(interfaces);
	if (count < SV_LAN_LINKS_MAX)
		lan->links[count] = 0;
	return count > 0;
}

int sv_lan_send(const struct sv_lan *lan, struct sv_transport *udp, const uint8_t *bytes,
                size_t len)
{
	int error = ENETUNREACH;

	for (size_t link = 0; link < SV_LAN_LINKS_MAX && lan->links[link]; link++)
		for (size_t group = 0; group < SV_COUNT(groups); group++) {
			struct sv_path to = { .remote = groups[group] };

			to.remote.zone = lan->links[link];
			if (udp->send(udp, bytes, len, &to) == 0)
				error = 0;
		}
	return error;
}

int sv_lan_watch(void)
{
	struct sockaddr_nl news = { .nl_family = AF_NETLINK,
		                    .nl_groups = RTMGRP_IPV4_IFADDR | RTMGRP_IPV4_ROUTE |
		                                 RTMGRP_IPV4_RULE | RTMGRP_IPV6_IFADDR |
		                                 RTMGRP_IPV6_ROUTE | RTMGRP_LINK };
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_ROUTE);

	if (fd < 0 || bind(fd, (struct sockaddr *)&news, sizeof news) == 0)
		return fd;
	close(fd);
	return -1;
}

void sv_lan_watch_clear(int fd)
{
	while (recv(fd, NULL, 0, MSG_TRUNC) >= 0 || errno == ENOBUFS)
		continue;
}
