#include "net/relay.h"

#include <sodium.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/priority.h"
#include "net/datagram_pipe.h"
#include "net/mqtt.h"

#define BACKOFF_MIN (100 * SV_MS)
#define BACKOFF_URGENT_MAX (500 * SV_MS)
#define BACKOFF_MAX (30 * SV_SECOND)
#define STEADY_TIME (10 * SV_SECOND) /* a server that drops us sooner is backed away from too */
#define CLOSING_TIME (500 * SV_MS)

struct routes {
	struct sv_topic_pair *at; /* the thread's are sorted by `in` */
	size_t count;
};

struct relay {
	struct sv_relay relay;
	struct sv_host proxy;
	bool has_proxy;
	struct sv_datagram_pipe pipe;
	const struct sv_wakeup *news;
	struct sv_wakeup changed; /* the routes */
	struct sv_wakeup
		interrupted; /* closing or rerouting, which also ends an attempt to connect */
	struct sv_thread thread;
	atomic_bool is_closing, is_urgent, has_news, has_new_routes;

	pthread_mutex_t lock; /* held only to copy these two */
	struct routes new_routes;
	struct sv_relay_status shared_status;

	/* The thread's own. */
	struct routes routes;
	struct sv_relay_status status;
	struct sv_mqtt *mqtt;
	bool is_checking;
	struct sv_topic checked;
};

static void report(struct relay *relay)
{
	pthread_mutex_lock(&relay->lock);
	relay->shared_status = relay->status;
	relay->has_news = true;
	pthread_mutex_unlock(&relay->lock);
	sv_wakeup_signal(relay->news);
}

static void free_routes(const struct routes *routes)
{
	if (routes->at)
		sv_wipe(routes->at, routes->count * sizeof *routes->at);
	free(routes->at);
}

static int compare_routes(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(struct sv_topic));
}

static const struct sv_topic_pair *find_route(const struct routes *routes,
                                              const struct sv_topic *in)
{
	return routes->count
	               ? bsearch(in, routes->at, routes->count, sizeof *routes->at, compare_routes)
	               : NULL;
}

static void resubscribe(struct sv_mqtt *mqtt, const struct routes *old, const struct routes *new)
{
	for (size_t i = 0; i < new->count; i++)
		if (!find_route(old, &new->at[i].in.topic))
			sv_mqtt_subscribe(mqtt, &new->at[i].in.topic, SV_DELIVERY_DATAGRAM);
	for (size_t i = 0; i < old->count; i++)
		if (!find_route(new, &old->at[i].in.topic))
			sv_mqtt_unsubscribe(mqtt, &old->at[i].in.topic);
}

static void take_routes(struct relay *relay)
{
	struct routes old = relay->routes, *new = &relay->routes;

	if (!relay->has_new_routes)
		return;
	pthread_mutex_lock(&relay->lock);
	*new = relay->new_routes;
	relay->new_routes = (struct routes){ NULL, 0 };
	relay->has_new_routes = false;
	pthread_mutex_unlock(&relay->lock);
	if (new->count)
		qsort(new->at, new->count, sizeof *new->at, compare_routes);
	if (relay->mqtt)
		resubscribe(relay->mqtt, &old, new);
	free_routes(&old);
}

static void on_message(void *context, const struct sv_topic *topic, const uint8_t *bytes,
                       size_t len, bool was_retained)
{
	struct relay *relay = context;
	const struct sv_topic_pair *route = find_route(&relay->routes, topic);

	(void)was_retained;
	if (!route)
		return;
	if (len != 1 || bytes[0] != SV_MAIL_NOTICE)
		len = sv_lane_verify(&route->in, bytes, len);
	if (len > 0 && len <= SV_DATAGRAM_MAX) {
		struct sv_path path = sv_relay_path(&relay->relay, route);

		sv_datagram_pipe_put(relay->pipe.far, bytes, len, &path);
	}
}

static void publish_datagram(struct relay *relay, const struct sv_topic *topic,
                             const struct sv_datagram *datagram)
{
	uint8_t message[sizeof datagram->bytes + SV_LANE_TAG_BYTES];

	for (size_t i = 0; i < relay->routes.count; i++) {
		const struct sv_lane *lane = &relay->routes.at[i].out;

		if (!sv_topic_equal(&lane->topic, topic))
			continue;
		memcpy(message, datagram->bytes, datagram->len);
		sv_lane_tag(message + datagram->len, lane, message, datagram->len);
		sv_mqtt_publish(relay->mqtt, topic, message, datagram->len + SV_LANE_TAG_BYTES,
		                SV_DELIVERY_DATAGRAM);
		return;
	}
}

/* An empty datagram is a check. */
static void publish_waiting(struct relay *relay)
{
	struct sv_datagram datagram;
	struct sv_topic topic;

	while (sv_datagram_pipe_take(relay->pipe.far, &datagram)) {
		take_routes(relay); /* so that we are subscribed before anyone can reply */
		memcpy(topic.bytes, datagram.path.remote.ip, sizeof topic.bytes);
		if (datagram.len) {
			publish_datagram(relay, &topic, &datagram);
		} else {
			sv_mqtt_publish(relay->mqtt, &topic, NULL, 0, SV_DELIVERY_CONFIRMED);
			relay->is_checking = true;
			relay->checked = topic;
		}
	}
}

/* A connection counts once its subscriptions stand, or when someone is waiting to use it. */
static void note_confirmations(struct relay *relay)
{
	struct sv_relay_status *status = &relay->status;
	bool is_confirmed = sv_mqtt_unconfirmed(relay->mqtt) == 0;

	if (!status->is_connected && (is_confirmed || relay->is_urgent)) {
		status->is_connected = true;
		status->connections++;
		status->addresses = sv_mqtt_addresses(relay->mqtt);
		report(relay);
	}
	if (relay->is_checking && is_confirmed) {
		relay->is_checking = false;
		status->unheard = sv_mqtt_was_unheard(relay->mqtt) ? relay->checked
		                                                   : (struct sv_topic){ { 0 } };
		report(relay);
	}
}

/* Closing a socket that has unread data would throw away what is still to be sent. */
static void flush(struct relay *relay)
{
	sv_time deadline = sv_now() + CLOSING_TIME;
	struct sv_error ignored;

	publish_waiting(relay);
	sv_mqtt_unsubscribe(relay->mqtt, &relay->routes.at[0].in.topic);
	while (sv_mqtt_unconfirmed(relay->mqtt) && sv_now() < deadline &&
	       sv_mqtt_wait(relay->mqtt, NULL, 0, deadline, &ignored))
		continue;
}

/* False if the connection is lost, and true if it is no longer wanted. */
static bool serve(struct relay *relay, struct sv_error *err)
{
	struct pollfd fds[] = { { relay->pipe.far, POLLIN, 0 },
		                { relay->changed.fd, POLLIN, 0 },
		                { relay->interrupted.fd, POLLIN, 0 } };
	struct sv_cpu_budget budget = { .used = 0 };
	struct sv_datagram stale;

	while (sv_datagram_pipe_take(relay->pipe.far, &stale))
		continue;
	resubscribe(relay->mqtt, &(struct routes){ NULL, 0 }, &relay->routes);
	for (take_routes(relay); relay->routes.count && !relay->is_closing; take_routes(relay)) {
		note_confirmations(relay);
		sv_priority_within_budget(&budget);
		if (!sv_mqtt_wait(relay->mqtt, fds, SV_COUNT(fds), SV_NEVER, err))
			return false;
		if (fds[0].revents)
			publish_waiting(relay);
		if (fds[1].revents)
			sv_wakeup_clear(&relay->changed);
		if (fds[2].revents && !sv_mqtt_is_routed(relay->mqtt))
			return sv_fail(err, SV_EXIT_NETWORK, "check your network",
			               "lost the server %s: the network has changed",
			               relay->relay.server.host.name);
		if (fds[2].revents)
			sv_wakeup_clear(&relay->interrupted);
	}
	if (relay->routes.count)
		flush(relay);
	return true;
}

static bool was_interrupted(const struct relay *relay)
{
	return poll(&(struct pollfd){ relay->interrupted.fd, POLLIN, 0 }, 1, 0) > 0;
}

static void use_connection(struct relay *relay)
{
	struct sv_mqtt_config config = { .server = &relay->relay.server,
		                         .proxy = relay->has_proxy ? &relay->proxy : NULL,
		                         .cancel_fd = &relay->interrupted.fd,
		                         .context = relay,
		                         .message = on_message };
	struct sv_error problem;

	/* A handshake is too much work for a real-time thread. */
	sv_priority_drop();
	relay->mqtt = sv_mqtt_connect(&config, &problem);
	if (relay->mqtt ? !serve(relay, &problem) : !was_interrupted(relay)) {
		relay->status.failures++;
		relay->status.problem = problem;
	}
	sv_mqtt_free(relay->mqtt);
	relay->mqtt = NULL;
	relay->status.is_connected = relay->is_checking = false;
	report(relay);
}

/* Waits for a route, and for between half and all of `backoff`, so that a server's clients do not
 * all return at once. */
static void rest(struct relay *relay, sv_time backoff)
{
	struct pollfd fds[] = { { relay->changed.fd, POLLIN, 0 },
		                { relay->interrupted.fd, POLLIN, 0 } };
	sv_time start = sv_now(), percent = 50 + randombytes_uniform(51);

	for (;;) {
		sv_time pause = relay->is_urgent ? SV_MIN(backoff, BACKOFF_URGENT_MAX) : backoff;
		sv_time until = start + pause * percent / 100;

		take_routes(relay);
		sv_poll_until(fds, SV_COUNT(fds), relay->routes.count ? until : SV_NEVER);
		if (fds[0].revents)
			sv_wakeup_clear(&relay->changed);
		if (fds[1].revents) {
			sv_wakeup_clear(&relay->interrupted);
			backoff = 0;
		}
		if (relay->is_closing ||
		    (!fds[0].revents && relay->routes.count && sv_now() >= until))
			return;
	}
}

static void *run(void *argument)
{
	struct relay *relay = argument;
	sv_time backoff = 0;

	while (!relay->is_closing) {
		rest(relay, backoff);
		sv_time start = sv_now();
		unsigned connections = relay->status.connections;

		if (!relay->is_closing)
			use_connection(relay);
		bool was_steady =
			relay->status.connections != connections && sv_now() - start > STEADY_TIME;
		backoff = was_steady || was_interrupted(relay)
		                  ? BACKOFF_MIN
		                  : SV_CLAMP(2 * backoff, BACKOFF_MIN, BACKOFF_MAX);
	}
	return NULL;
}

static int relay_send(struct sv_transport *transport, const uint8_t *bytes, size_t len,
                      const struct sv_path *to)
{
	return sv_datagram_pipe_put(transport->fd, bytes, len, to);
}

static bool relay_receive(struct sv_transport *transport, struct sv_datagram *datagram)
{
	return sv_datagram_pipe_take(transport->fd, datagram);
}

static void relay_close(struct sv_transport *transport)
{
	struct relay *relay = (struct relay *)transport;

	relay->is_closing = true;
	if (relay->thread.is_running)
		sv_wakeup_signal(&relay->interrupted);
	sv_thread_join(&relay->thread);
	sv_wakeup_close(&relay->changed);
	sv_wakeup_close(&relay->interrupted);
	sv_datagram_pipe_close(&relay->pipe);
	pthread_mutex_destroy(&relay->lock);
	free_routes(&relay->routes);
	free_routes(&relay->new_routes);
	free(relay);
}

struct sv_relay *sv_relay_new(const struct sv_server *server, const struct sv_host *proxy,
                              uint32_t number, const struct sv_wakeup *news, struct sv_error *err)
{
	struct relay *relay = calloc(1, sizeof *relay);

	if (!relay)
		return sv_fail_memory(err), NULL;
	relay->relay = (struct sv_relay){ { -1, relay_send, relay_receive, relay_close },
		                          *server,
		                          number };
	relay->has_proxy = proxy != NULL;
	if (proxy)
		relay->proxy = *proxy;
	relay->news = news;
	pthread_mutex_init(&relay->lock, NULL);
	if (sv_datagram_pipe_open(&relay->pipe, err) && sv_wakeup_open(&relay->changed, err) &&
	    sv_wakeup_open(&relay->interrupted, err) &&
	    sv_thread_start(&relay->thread, "relay", run, relay, err)) {
		relay->relay.transport.fd = relay->pipe.near;
		return &relay->relay;
	}
	relay_close(&relay->relay.transport);
	return NULL;
}

void sv_relay_set_routes(struct sv_relay *handle, struct sv_topic_pair *routes, size_t count,
                         bool is_urgent)
{
	struct relay *relay = (struct relay *)handle;

	pthread_mutex_lock(&relay->lock);
	free_routes(&relay->new_routes);
	relay->new_routes = (struct routes){ routes, count };
	relay->has_new_routes = true;
	relay->is_urgent = is_urgent;
	pthread_mutex_unlock(&relay->lock);
	sv_wakeup_signal(&relay->changed);
}

struct sv_path sv_relay_path(const struct sv_relay *relay, const struct sv_topic_pair *route)
{
	struct sv_path path = { .remote.port = relay->number,
		                .transport = SV_TRANSPORT_SERVER,
		                .kind = SV_PATH_SERVER };

	memcpy(path.remote.ip, route->out.topic.bytes, sizeof path.remote.ip);
	return path;
}

void sv_relay_check(struct sv_relay *relay, const struct sv_topic_pair *route)
{
	struct sv_path path = sv_relay_path(relay, route);

	relay_send(&relay->transport, NULL, 0, &path);
}

void sv_relay_reroute(struct sv_relay *relay)
{
	sv_wakeup_signal(&((struct relay *)relay)->interrupted);
}

bool sv_relay_update(struct sv_relay *handle, struct sv_relay_status *status)
{
	struct relay *relay = (struct relay *)handle;

	if (!relay->has_news)
		return false;
	pthread_mutex_lock(&relay->lock);
	*status = relay->shared_status;
	relay->has_news = false;
	pthread_mutex_unlock(&relay->lock);
	return true;
}
