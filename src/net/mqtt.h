/* One connection to a server: MQTT 5 over TLS, through libmosquitto. It belongs to one thread,
 * which must block or ignore SIGPIPE, as those of sv_thread_start() do. Once it has failed it is
 * good only for freeing: to reconnect, make another. */
#pragma once

#include "base/thread.h"
#include "net/server.h"

/* The callbacks come only from sv_mqtt_wait(). They may subscribe and publish. */
struct sv_mqtt_config {
	const struct sv_server *server;
	const struct sv_host *proxy; /* SOCKS 5, which then also looks the server up; or NULL */
	const int *cancel_fd;        /* ends the connecting when it polls readable; or NULL */

	/* For pairing: goes on with a certificate that nothing vouches for, since the pin comes
	 * later. Then ask sv_mqtt_is_server(). */
	bool defers_trust;

	void *context;
	/* Of at most SV_SERVER_MESSAGE_MAX bytes, on any topic that the server cares to name. */
	void (*message)(void *context, const struct sv_topic *topic, const uint8_t *bytes,
	                size_t len, bool was_retained);
};

enum sv_delivery {
	SV_DELIVERY_DATAGRAM,  /* QoS 0; dropped while the connection is backed up */
	SV_DELIVERY_CONFIRMED, /* QoS 1 */
	SV_DELIVERY_RETAINED,  /* QoS 1, and kept for a week; an empty message clears the topic */
};

struct sv_mqtt;

/* Blocks until the server has accepted the connection, for 15 s at most (a minute through a proxy).
 * NULL on failure, with SV_EXIT_AUTH for a wrong certificate. Copies what it needs of `config`. */
SV_MUST_USE struct sv_mqtt *sv_mqtt_connect(const struct sv_mqtt_config *config,
                                            struct sv_error *err);

/* Does not wait for anything unconfirmed. Takes NULL. */
void sv_mqtt_free(struct sv_mqtt *mqtt);

/* These never block. A failure, or the server's refusal, is reported by sv_mqtt_wait(). The server
 * handles them in order, so what a topic retains arrives before any later request is confirmed. */
void sv_mqtt_subscribe(struct sv_mqtt *mqtt, const struct sv_topic *topic,
                       enum sv_delivery delivery);
void sv_mqtt_unsubscribe(struct sv_mqtt *mqtt, const struct sv_topic *topic);
void sv_mqtt_publish(struct sv_mqtt *mqtt, const struct sv_topic *topic, const uint8_t *bytes,
                     size_t len, enum sv_delivery delivery);

/* How many of those, datagrams aside, the server has yet to confirm. */
size_t sv_mqtt_unconfirmed(const struct sv_mqtt *mqtt);

/* Whether the server said that nobody subscribes to the last message that it confirmed. */
bool sv_mqtt_was_unheard(const struct sv_mqtt *mqtt);

#define SV_MQTT_WAIT_FDS_MAX 4

/* Waits until the server or one of `fds` has something, or until `deadline`, but may return sooner;
 * then does the connection's work. Call it at least every few seconds. False if the connection is
 * lost, which it is after a suspend. */
SV_MUST_USE bool sv_mqtt_wait(struct sv_mqtt *mqtt, struct pollfd *fds, size_t count,
                              sv_time deadline, struct sv_error *err);

/* Whether the certificate that was shown is the one that `server` asks for. */
SV_MUST_USE bool sv_mqtt_is_server(const struct sv_mqtt *mqtt, const struct sv_server *server,
                                   struct sv_error *err);

/* The server's addresses; none through a proxy. */
struct sv_addresses sv_mqtt_addresses(const struct sv_mqtt *mqtt);

/* False if the routing table no longer sends from the connection's address. */
bool sv_mqtt_is_routed(const struct sv_mqtt *mqtt);
