#include "engine/paths/transports.h"

#include <errno.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "base/io.h"
#include "net/udp.h"

static void watch(const struct sv_transports *transports, int fd, void *source)
{
	epoll_ctl(transports->all.fd, EPOLL_CTL_ADD, fd,
	          &(struct epoll_event){ .events = EPOLLIN, .data.ptr = source });
}

void sv_transports_watch_news(struct sv_transports *transports, int fd)
{
	epoll_ctl(transports->all.fd, EPOLL_CTL_ADD, fd,
	          &(struct epoll_event){ .events = EPOLLIN | EPOLLET,
	                                 .data.ptr = &transports->wakeup });
}

static int send_udp(struct sv_transports *transports, const uint8_t *bytes, size_t len,
                    const struct sv_path *to)
{
	int error = transports->udp->send(transports->udp, bytes, len, to);

	if (transports->send_error >= 0)
		transports->send_error = error ? error : -1;
	return error;
}

static int send_ice(struct sv_transports *transports, const uint8_t *bytes, size_t len,
                    const struct sv_path *to)
{
	transports->ice_senders++;
	struct sv_transport *ice = transports->ice;
	int error = ice ? ice->send(ice, bytes, len, to) : ENETUNREACH;

	transports->ice_senders--;
	return error;
}

static int send_any(struct sv_transport *all, const uint8_t *bytes, size_t len,
                    const struct sv_path *to)
{
	struct sv_transports *transports = (struct sv_transports *)all;
	struct sv_relay *relay;

	if (to->transport == SV_TRANSPORT_UDP && transports->udp)
		return send_udp(transports, bytes, len, to);
	if (to->transport == SV_TRANSPORT_LAN && transports->udp)
		return sv_lan_send(&transports->lan, transports->udp, bytes, len);
	if (to->transport == SV_TRANSPORT_ICE)
		return send_ice(transports, bytes, len, to);
	if (to->transport == SV_TRANSPORT_SERVER && to->remote.port < SV_RELAYS_MAX &&
	    (relay = transports->relays[to->remote.port]))
		return relay->transport.send(&relay->transport, bytes, len, to);
	return ENETUNREACH;
}

static bool receive_from(const struct sv_transports *transports, struct sv_transport *source,
                         struct sv_datagram *datagram)
{
	if (!source->receive(source, datagram))
		return false;
	if (datagram->path.transport == SV_TRANSPORT_UDP)
		datagram->path.kind = sv_address_kind(&datagram->path.remote);
	if (source != transports->multicast)
		return true;
	/* Routers pass on nothing that is sent to the groups, so the rest is not from the LAN. */
	bool is_multicast = sv_address_is_multicast(&datagram->path.local);

	datagram->path.local = sv_lan_path().remote;
	datagram->path.kind = SV_PATH_LOCAL;
	return is_multicast;
}

/* epoll takes ready descriptors in turn, so a flood on one starves no other. */
static bool receive_any(struct sv_transport *all, struct sv_datagram *datagram)
{
	struct sv_transports *transports = (struct sv_transports *)all;
	struct epoll_event ready;

	while (epoll_wait(all->fd, &ready, 1, 0) == 1) {
		if (ready.data.ptr == &transports->wakeup) {
			sv_wakeup_clear(&transports->wakeup);
		} else if (ready.data.ptr == &transports->watch_fd) {
			sv_lan_watch_clear(transports->watch_fd);
			transports->has_network_changed = true;
		} else {
			return receive_from(transports, ready.data.ptr, datagram);
		}
	}
	return false;
}

static void close_all(struct sv_transport *all)
{
	struct sv_transports *transports = (struct sv_transports *)all;

	sv_transports_set_ice(transports, NULL);
	for (size_t i = 0; i < SV_RELAYS_MAX && transports->relays[i]; i++)
		sv_transport_close(&transports->relays[i]->transport);
	sv_transport_close(transports->multicast);
	sv_transport_close(transports->udp);
	sv_wakeup_close(&transports->wakeup);
	if (transports->watch_fd >= 0)
		close(transports->watch_fd);
	if (all->fd >= 0)
		close(all->fd);
}

/* Whoever listens on one address has not asked to be found on every link. */
static void listen_on_lan(struct sv_transports *transports)
{
	struct sv_error ignored;

	if (sv_address_reach(&transports->bound) == SV_REACH_ANY &&
	    (transports->multicast = sv_udp_open_shared(SV_LAN_PORT, &ignored)))
		watch(transports, transports->multicast->fd, transports->multicast);
}

bool sv_transports_open(struct sv_transports *transports, const struct sv_address *local,
                        bool listens, struct sv_error *err)
{
	*transports = (struct sv_transports){
		.all = { epoll_create1(EPOLL_CLOEXEC), send_any, receive_any, close_all },
		.watch_fd = -1,
	};
	if (transports->all.fd < 0)
		return sv_fail_errno(err, "open", "a descriptor");
	if (!sv_wakeup_open(&transports->wakeup, err))
		return false;
	watch(transports, transports->wakeup.fd, &transports->wakeup);
	transports->watch_fd = sv_lan_watch();
	watch(transports, transports->watch_fd, &transports->watch_fd);
	if (!local)
		return true;
	transports->bound = *local;
	transports->udp = sv_udp_open(&transports->bound, err);
	if (!transports->udp)
		return false;
	watch(transports, transports->udp->fd, transports->udp);
	if (listens)
		listen_on_lan(transports);
	return true;
}

struct sv_relay *sv_transports_relay(struct sv_transports *transports,
                                     const struct sv_server *server, const struct sv_host *proxy,
                                     struct sv_error *err)
{
	uint32_t number = 0;

	for (; number < SV_RELAYS_MAX && transports->relays[number]; number++)
		if (sv_server_equal(&transports->relays[number]->server, server))
			return transports->relays[number];
	if (number == SV_RELAYS_MAX) {
		sv_error_set(err, SV_EXIT_FAILURE, "have your peers share fewer, and start again",
		             "cannot use more than %d servers", SV_RELAYS_MAX);
		return NULL;
	}
	struct sv_relay *relay = sv_relay_new(server, proxy, number, &transports->wakeup, err);
	if (relay)
		watch(transports, relay->transport.fd, &relay->transport);
	transports->relays[number] = relay;
	return relay;
}

void sv_transports_set_ice(struct sv_transports *transports, struct sv_transport *ice)
{
	struct sv_transport *old = atomic_exchange(&transports->ice, ice);

	while (old && transports->ice_senders)
		sv_sleep_until(sv_now() + 100 * SV_US);
	if (old)
		epoll_ctl(transports->all.fd, EPOLL_CTL_DEL, old->fd, NULL);
	sv_transport_close(old);
	if (ice)
		watch(transports, ice->fd, ice);
}
