#include "net/mqtt.h"

#include <errno.h>
#include <linux/sockios.h>
#include <mosquitto.h>
#include <mqtt_protocol.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "base/bytes.h"
#include "net/certificate.h"
#include "net/lookup.h"
#include "net/sigpipe.h"

#define PATIENCE (15 * SV_SECOND)
#define PROXY_PATIENCE (60 * SV_SECOND)
#define NEXT_ADDRESS_PATIENCE (2 * SV_SECOND)
#define TENDING_INTERVAL (5 * SV_SECOND)
#define SUSPEND_MIN (2 * SV_SECOND)

enum {
	KEEPALIVE_SECONDS = 60, /* under the time for which routers remember a connection */
	UNACKNOWLEDGED_MS_MAX = 15000,
	RETENTION_SECONDS = 7 * 24 * 60 * 60,
	UNSENT_BYTES_MAX = 2048, /* a third of a second of voice */
	UNPARSED_BYTES_MAX = 2 * SV_SERVER_MESSAGE_MAX,
	PING_BYTES_MAX = 64,
	UNANSWERED_BYTES_MAX = 16384, /* room for the confirmations of a long upload */
};

struct sv_mqtt {
	struct sv_mqtt_config config;
	struct sv_certificate_check check;
	struct sv_addresses addresses; /* of the server, or else of the proxy */
	bool has_proxy;

	struct mosquitto *client;
	struct sv_address remote;
	bool is_connected, has_failed, was_unheard;
	struct sv_error failure;
	size_t unconfirmed, unparsed_bytes;
	size_t unanswered_bytes;  /* read since there was last nothing to write */
	bool is_sending_datagram; /* one at most is queued */
	int datagram_id;
	sv_time tend_at, time_suspended;
};

static sv_time time_suspended(void)
{
	struct timespec since_boot;

	clock_gettime(CLOCK_BOOTTIME, &since_boot);
	return since_boot.tv_sec * SV_SECOND + since_boot.tv_nsec - sv_now();
}

/* The first failure is the cause of any others. */
static void fail(struct sv_mqtt *mqtt, const char *reason)
{
	char name[SV_HOST_TEXT_SIZE];

	if (mqtt->has_failed)
		return;
	mqtt->has_failed = true;
	sv_host_format(name, &mqtt->check.server.host, SV_SERVER_PORT);
	if (mqtt->is_connected)
		sv_error_set(&mqtt->failure, SV_EXIT_NETWORK,
		             "check your network, and that the server is running",
		             "lost the server %s: %s", name, reason);
	else if (!mqtt->check.was_shown || mqtt->check.defers_trust ||
	         sv_certificate_fits(&mqtt->check, &mqtt->check.server, &mqtt->failure))
		sv_error_set(
			&mqtt->failure, SV_EXIT_NETWORK,
			mqtt->has_proxy
				? "check that the proxy and the server are running, and their ports"
				: "check your network, its name and port, and that it is running",
			"cannot reach the server %s%s: %s", name,
			mqtt->has_proxy ? " through the proxy" : "", reason);
}

static void check(struct sv_mqtt *mqtt, int status)
{
	if (status == MOSQ_ERR_ERRNO)
		fail(mqtt, strerror(errno));
	else if (status == MOSQ_ERR_CONN_LOST || status == MOSQ_ERR_NO_CONN)
		fail(mqtt, "the connection was closed");
	else if (status == MOSQ_ERR_TLS)
		fail(mqtt, "TLS failed");
	else if (status != MOSQ_ERR_SUCCESS)
		fail(mqtt, mosquitto_strerror(status));
}

static void on_connect(struct mosquitto *client, void *argument, int reason)
{
	struct sv_mqtt *mqtt = argument;

	(void)client;
	if (reason != MQTT_RC_SUCCESS)
		fail(mqtt, mosquitto_reason_string(reason));
	else if (!mqtt->check.was_shown)
		fail(mqtt, "it showed no certificate");
	else
		mqtt->is_connected = true;
}

static void confirm(struct sv_mqtt *mqtt, int reason)
{
	mqtt->unparsed_bytes = 0;
	mqtt->unconfirmed -= mqtt->unconfirmed > 0;
	if (reason < MQTT_RC_UNSPECIFIED || mqtt->has_failed)
		return;
	mqtt->has_failed = true;
	sv_error_set(&mqtt->failure, SV_EXIT_NETWORK,
	             "it may be full, or not set up for svoice: ask its operator",
	             "the server %s refused a request: %s", mqtt->check.server.host.name,
	             mosquitto_reason_string(reason));
}

static void on_subscribe(struct mosquitto *client, void *argument, int id, int count,
                         const int *granted)
{
	(void)client, (void)id;
	confirm(argument, count == 1 ? granted[0] : MQTT_RC_PROTOCOL_ERROR);
}

static void on_unsubscribe(struct mosquitto *client, void *argument, int id)
{
	(void)client, (void)id;
	confirm(argument, MQTT_RC_SUCCESS);
}

/* For a datagram this only means that it has been written. */
static void on_publish(struct mosquitto *client, void *argument, int id, int reason,
                       const mosquitto_property *properties)
{
	struct sv_mqtt *mqtt = argument;

	(void)client, (void)properties;
	if (mqtt->is_sending_datagram && id == mqtt->datagram_id) {
		mqtt->is_sending_datagram = false;
		return;
	}
	mqtt->was_unheard = reason == MQTT_RC_NO_MATCHING_SUBSCRIBERS;
	confirm(mqtt, reason);
}

static void on_message(struct mosquitto *client, void *argument,
                       const struct mosquitto_message *message)
{
	struct sv_mqtt *mqtt = argument;
	struct sv_topic topic;

	(void)client;
	mqtt->unparsed_bytes = 0;
	if (mqtt->config.message && message->payloadlen <= SV_SERVER_MESSAGE_MAX &&
	    sv_topic_parse(&topic, message->topic))
		mqtt->config.message(mqtt->config.context, &topic,
		                     message->payload ? message->payload : "",
		                     (size_t)message->payloadlen, message->retain);
}

/* libmosquitto would gather a message of up to 256 MB before showing it. */
static void on_record(int is_written, int version, int type, const void *header, size_t len,
                      SSL *connection, void *argument)
{
	struct sv_mqtt *mqtt = argument;

	(void)version;
	if (is_written || type != SSL3_RT_HEADER || len != SSL3_RT_HEADER_LENGTH)
		return;
	size_t record_len = sv_load_be16((const uint8_t *)header + 3);

	mqtt->unanswered_bytes += record_len;
	mqtt->unparsed_bytes += record_len;
	if (mqtt->unparsed_bytes > UNPARSED_BYTES_MAX) {
		fail(mqtt, "it sent too large a message");
		shutdown(SSL_get_fd(connection), SHUT_RDWR);
	}
}

/* libmosquitto keeps any number of messages of QoS 2 until the server releases them, and only its
 * log shows that one has come. We never subscribe to those. */
static void on_log(struct mosquitto *client, void *argument, int level, const char *line)
{
	(void)client, (void)level;
	if (strstr(line, "sending PUBREC"))
		fail(argument, "it sent a kind of message that was not asked for");
}

static struct mosquitto *new_client(struct sv_mqtt *mqtt)
{
	struct sigaction saved;

	sv_sigpipe_save(&saved);
	mosquitto_lib_init();
	struct mosquitto *client = mosquitto_new(NULL, true, mqtt);
	sv_sigpipe_restore(&saved);
	return client;
}

static bool configure(struct sv_mqtt *mqtt)
{
	struct mosquitto *client = mqtt->client;
	SSL_CTX *tls = sv_certificate_checker(&mqtt->check);

	if (!tls)
		return false;
	SSL_CTX_set_msg_callback(tls, on_record);
	SSL_CTX_set_msg_callback_arg(tls, mqtt);
	mosquitto_connect_callback_set(client, on_connect);
	mosquitto_subscribe_callback_set(client, on_subscribe);
	mosquitto_unsubscribe_callback_set(client, on_unsubscribe);
	mosquitto_publish_v5_callback_set(client, on_publish);
	mosquitto_message_callback_set(client, on_message);
	mosquitto_log_callback_set(client, on_log);
	bool ok = !mosquitto_int_option(client, MOSQ_OPT_PROTOCOL_VERSION, MQTT_PROTOCOL_V5) &&
	          !mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1) &&
	          !mosquitto_int_option(client, MOSQ_OPT_SSL_CTX_WITH_DEFAULTS, 0) &&
	          !mosquitto_void_option(client, MOSQ_OPT_SSL_CTX, tls);
	SSL_CTX_free(tls);
	return ok;
}

static void begin(struct sv_mqtt *mqtt)
{
	const struct sv_host *server = &mqtt->check.server.host;
	char ip[SV_ADDRESS_TEXT_MAX];

	mqtt->client = new_client(mqtt);
	if (!mqtt->client || !configure(mqtt)) {
		check(mqtt, MOSQ_ERR_NOMEM);
		return;
	}
	sv_address_format(ip, &mqtt->remote, mqtt->remote.port);
	if (mqtt->has_proxy)
		check(mqtt,
		      mosquitto_socks5_set(mqtt->client, ip, (int)mqtt->remote.port, NULL, NULL));
	if (!mqtt->has_failed)
		check(mqtt,
		      mosquitto_connect_async(mqtt->client, mqtt->has_proxy ? server->name : ip,
		                              (int)server->port, KEEPALIVE_SECONDS));
	/* These only improve things: a dead link is noticed sooner, a lossy one retried sooner. */
	int fd = mosquitto_socket(mqtt->client);
	setsockopt(fd, IPPROTO_TCP, TCP_USER_TIMEOUT, &(int){ UNACKNOWLEDGED_MS_MAX }, sizeof(int));
	setsockopt(fd, IPPROTO_TCP, TCP_THIN_LINEAR_TIMEOUTS, &(int){ 1 }, sizeof(int));
}

static void read_all(struct sv_mqtt *mqtt)
{
	const SSL *tls;

	do {
		ERR_clear_error();
		check(mqtt, mosquitto_loop_read(mqtt->client, 1));
	} while (!mqtt->has_failed && (tls = mosquitto_ssl_get(mqtt->client)) && SSL_pending(tls));
	if (mosquitto_socket(mqtt->client) < 0) /* the server's DISCONNECT counts as a success */
		check(mqtt, MOSQ_ERR_CONN_LOST);
}

/* During its handshake libmosquitto takes a dead socket for a slow one. */
static void fail_from_socket(struct sv_mqtt *mqtt, int fd)
{
	int error = 0;

	getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &(socklen_t){ sizeof error });
	fail(mqtt, strerror(error ? error : ECONNREFUSED));
}

static void tend(struct sv_mqtt *mqtt)
{
	if (time_suspended() - mqtt->time_suspended > SUSPEND_MIN)
		fail(mqtt, "this machine was suspended");
	if (sv_now() < mqtt->tend_at)
		return;
	mqtt->tend_at = sv_now() + TENDING_INTERVAL;
	mqtt->unparsed_bytes -=
		SV_MIN(mqtt->unparsed_bytes, PING_BYTES_MAX); /* no callback shows one */
	check(mqtt, mosquitto_loop_misc(mqtt->client));
	if (mosquitto_socket(mqtt->client) < 0)
		fail(mqtt, "it stopped answering");
}

/* libmosquitto queues replies without limit, so a server that takes none is not read from either.
 */
static short awaited_events(struct sv_mqtt *mqtt)
{
	if (!mosquitto_want_write(mqtt->client)) {
		mqtt->unanswered_bytes = 0;
		return POLLIN;
	}
	return mqtt->unanswered_bytes > UNANSWERED_BYTES_MAX ? POLLOUT : POLLIN | POLLOUT;
}

bool sv_mqtt_wait(struct sv_mqtt *mqtt, struct pollfd *fds, size_t count, sv_time deadline,
                  struct sv_error *err)
{
	struct pollfd all[1 + SV_MQTT_WAIT_FDS_MAX] = { { mosquitto_socket(mqtt->client), POLLIN,
		                                          0 } };
	/* Only libmosquitto's reading takes a handshake further, and it loses track of what that
	 * waits for. */
	const SSL *tls = mosquitto_ssl_get(mqtt->client);
	bool is_in_handshake = tls && !mqtt->is_connected && !SSL_is_init_finished(tls);

	if (!is_in_handshake)
		all[0].events = awaited_events(mqtt);
	else if (SSL_want_write(tls))
		all[0].events |= POLLOUT;
	for (size_t i = 0; i < count; i++)
		all[1 + i] = fds[i];
	sv_poll_until(all, 1 + count, mqtt->has_failed ? 0 : SV_MIN(deadline, mqtt->tend_at));
	for (size_t i = 0; i < count; i++)
		fds[i] = all[1 + i];

	if (!mqtt->is_connected && all[0].revents & (POLLERR | POLLHUP))
		fail_from_socket(mqtt, all[0].fd);
	if (!mqtt->has_failed && all[0].revents & (is_in_handshake ? ~0 : ~POLLOUT))
		read_all(mqtt);
	if (!mqtt->has_failed && !is_in_handshake && all[0].revents & POLLOUT)
		check(mqtt, mosquitto_loop_write(mqtt->client, 1));
	if (!mqtt->has_failed)
		tend(mqtt);
	if (mqtt->has_failed)
		*err = mqtt->failure;
	return !mqtt->has_failed;
}

static bool is_cancelled(const struct pollfd *cancel, struct sv_error *err)
{
	return cancel->revents && !sv_fail(err, SV_EXIT_NETWORK, "try again",
	                                   "the connection to the server was interrupted");
}

static bool resolve(struct sv_addresses *addresses, const struct sv_host *host,
                    struct pollfd *cancel, sv_time deadline, struct sv_error *err)
{
	struct sv_task *task = sv_lookup_start(host, err);
	const struct sv_lookup *lookup;

	if (!task)
		return false;
	while (!(lookup = sv_task_wait(task, 0)) && !cancel->revents && sv_now() < deadline) {
		struct pollfd fds[] = { *cancel, { sv_task_fd(task), POLLIN, 0 } };

		sv_poll_until(fds, SV_COUNT(fds), deadline);
		*cancel = fds[0];
	}
	bool is_found = !is_cancelled(cancel, err) && lookup && lookup->is_found;

	if (is_found)
		*addresses = lookup->addresses;
	else if (!cancel->revents)
		sv_error_set(err, SV_EXIT_NETWORK, "check the spelling, and your network",
		             "cannot reach the server: %.700s",
		             lookup ? lookup->problem.cause : "the resolver does not answer");
	sv_task_free(task);
	return is_found;
}

static bool has_tcp_connection(const struct sv_mqtt *mqtt)
{
	struct sockaddr_storage name;

	return getpeername(mosquitto_socket(mqtt->client), (struct sockaddr *)&name,
	                   &(socklen_t){ sizeof name }) == 0;
}

/* An address that is silent is given up at `move_on_at`. */
static bool try_address(struct sv_mqtt *mqtt, struct pollfd *cancel, sv_time move_on_at,
                        sv_time deadline, struct sv_error *err)
{
	mosquitto_destroy(mqtt->client);
	mqtt->has_failed = mqtt->is_connected = mqtt->check.was_shown = false;
	mqtt->unparsed_bytes = 0;
	begin(mqtt);
	while (!mqtt->has_failed && !mqtt->is_connected && !is_cancelled(cancel, err)) {
		sv_time limit = has_tcp_connection(mqtt) ? deadline : SV_MIN(move_on_at, deadline);

		if (sv_now() >= limit)
			fail(mqtt, "it does not answer");
		(void)!sv_mqtt_wait(mqtt, cancel, 1, limit, err);
	}
	if (mqtt->has_failed)
		*err = mqtt->failure;
	return mqtt->is_connected && !mqtt->has_failed;
}

struct sv_mqtt *sv_mqtt_connect(const struct sv_mqtt_config *config, struct sv_error *err)
{
	sv_time deadline = sv_now() + (config->proxy ? PROXY_PATIENCE : PATIENCE);
	struct pollfd cancel = { config->cancel_fd ? *config->cancel_fd : -1, POLLIN, 0 };
	struct sv_mqtt *mqtt = calloc(1, sizeof *mqtt);

	if (!mqtt)
		return sv_fail_memory(err), NULL;
	mqtt->config = *config;
	mqtt->has_proxy = config->proxy != NULL;
	mqtt->check.server = *config->server;
	mqtt->check.defers_trust = config->defers_trust && !config->server->has_pin;
	mqtt->time_suspended = time_suspended();
	bool is_found =
		resolve(&mqtt->addresses, config->proxy ? config->proxy : &config->server->host,
	                &cancel, deadline, err);

	for (size_t i = 0; is_found && i < mqtt->addresses.count && !cancel.revents; i++) {
		bool is_last = i + 1 == mqtt->addresses.count;

		mqtt->remote = mqtt->addresses.at[i];
		if (try_address(mqtt, &cancel,
		                is_last ? SV_NEVER : sv_now() + NEXT_ADDRESS_PATIENCE, deadline,
		                err))
			return mqtt;
		if (err->status == SV_EXIT_AUTH)
			break;
	}
	sv_mqtt_free(mqtt);
	return NULL;
}

void sv_mqtt_free(struct sv_mqtt *mqtt)
{
	if (!mqtt)
		return;
	if (mqtt->is_connected && !mqtt->has_failed)
		mosquitto_disconnect(mqtt->client);
	mosquitto_destroy(mqtt->client);
	ERR_clear_error();
	free(mqtt);
}

void sv_mqtt_subscribe(struct sv_mqtt *mqtt, const struct sv_topic *topic,
                       enum sv_delivery delivery)
{
	char name[SV_TOPIC_TEXT_SIZE];
	int options = delivery == SV_DELIVERY_RETAINED ? 0 : MQTT_SUB_OPT_SEND_RETAIN_NEVER;

	mqtt->unconfirmed++;
	check(mqtt, mosquitto_subscribe_v5(mqtt->client, NULL, sv_topic_format(name, topic),
	                                   delivery != SV_DELIVERY_DATAGRAM, options, NULL));
}

void sv_mqtt_unsubscribe(struct sv_mqtt *mqtt, const struct sv_topic *topic)
{
	char name[SV_TOPIC_TEXT_SIZE];

	mqtt->unconfirmed++;
	check(mqtt, mosquitto_unsubscribe(mqtt->client, NULL, sv_topic_format(name, topic)));
}

static bool is_backed_up(const struct sv_mqtt *mqtt)
{
	int unsent = 0;

	ioctl(mosquitto_socket(mqtt->client), SIOCOUTQNSD, &unsent);
	return mqtt->is_sending_datagram || unsent > UNSENT_BYTES_MAX;
}

void sv_mqtt_publish(struct sv_mqtt *mqtt, const struct sv_topic *topic, const uint8_t *bytes,
                     size_t len, enum sv_delivery delivery)
{
	bool is_datagram = delivery == SV_DELIVERY_DATAGRAM;
	mosquitto_property *properties = NULL;
	char name[SV_TOPIC_TEXT_SIZE];

	if (is_datagram && is_backed_up(mqtt))
		return;
	mqtt->is_sending_datagram |= is_datagram;
	mqtt->unconfirmed += !is_datagram;
	if (delivery == SV_DELIVERY_RETAINED)
		check(mqtt,
		      mosquitto_property_add_int32(&properties, MQTT_PROP_MESSAGE_EXPIRY_INTERVAL,
		                                   RETENTION_SECONDS));
	check(mqtt,
	      mosquitto_publish_v5(mqtt->client, is_datagram ? &mqtt->datagram_id : NULL,
	                           sv_topic_format(name, topic), (int)len, bytes, !is_datagram,
	                           delivery == SV_DELIVERY_RETAINED, properties));
	mosquitto_property_free_all(&properties);
}

size_t sv_mqtt_unconfirmed(const struct sv_mqtt *mqtt)
{
	return mqtt->unconfirmed;
}

bool sv_mqtt_was_unheard(const struct sv_mqtt *mqtt)
{
	return mqtt->was_unheard;
}

bool sv_mqtt_is_server(const struct sv_mqtt *mqtt, const struct sv_server *server,
                       struct sv_error *err)
{
	return sv_certificate_fits(&mqtt->check, server, err);
}

struct sv_addresses sv_mqtt_addresses(const struct sv_mqtt *mqtt)
{
	return mqtt->has_proxy ? (struct sv_addresses){ .count = 0 } : mqtt->addresses;
}

bool sv_mqtt_is_routed(const struct sv_mqtt *mqtt)
{
	struct sockaddr_storage name;
	struct sv_address used, chosen;

	return getsockname(mosquitto_socket(mqtt->client), (struct sockaddr *)&name,
	                   &(socklen_t){ sizeof name }) == 0 &&
	       sv_address_from_socket(&used, (struct sockaddr *)&name) &&
	       sv_address_source(&chosen, &mqtt->remote) &&
	       memcmp(used.ip, chosen.ip, sizeof used.ip) == 0;
}
