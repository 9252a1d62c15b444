#include "cli/pairing/link.h"

#include <sodium.h>
#include <stdio.h>

#include "crypto/sha256/sha256.h"

#define SERVER_PATIENCE (20 * SV_SECOND)
#define CLOSING_TIME SV_SECOND

enum {
	NAMEPLATE_TRIES = 16
};

/* The words stay out of it, or the server could guess them at leisure. */
static struct sv_topic topic_of(unsigned nameplate, bool to_maker)
{
	uint8_t digest[SV_SHA256_LEN];
	struct sv_topic topic;
	char text[64];

	snprintf(text, sizeof text, "svoice pairing 1 %04u %s", nameplate,
	         to_maker ? "maker" : "joiner");
	sv_sha256(digest, text, strlen(text));
	memcpy(topic.bytes, digest, sizeof topic.bytes);
	return topic;
}

static void on_message(void *context, const struct sv_topic *topic, const uint8_t *bytes,
                       size_t len, bool was_retained)
{
	struct sv_pairing_link *link = context;

	if (!was_retained && sv_topic_equal(topic, &link->in))
		link->take(link->context, bytes, len, &link->to_maker);
}

static bool await_confirmation(struct sv_pairing_link *link, sv_time patience, struct sv_error *err)
{
	for (sv_time deadline = sv_now() + patience; sv_mqtt_unconfirmed(link->mqtt);) {
		if (sv_now() >= deadline)
			return sv_fail(err, SV_EXIT_NETWORK, "check your network, and try again",
			               "the server has stopped answering");
		if (!sv_mqtt_wait(link->mqtt, NULL, 0, deadline, err))
			return false;
	}
	return true;
}

static bool has_maker(struct sv_pairing_link *link, unsigned nameplate, bool *is_there,
                      struct sv_error *err)
{
	struct sv_topic topic = topic_of(nameplate, true);

	sv_mqtt_publish(link->mqtt, &topic, NULL, 0, SV_DELIVERY_CONFIRMED);
	bool ok = await_confirmation(link, SERVER_PATIENCE, err);

	*is_there = !sv_mqtt_was_unheard(link->mqtt);
	return ok;
}

static bool meet_at_server(struct sv_pairing_link *link, struct sv_pairing_code *code,
                           bool is_maker, struct sv_error *err)
{
	bool is_taken;

	if (!has_maker(link, code->nameplate, &is_taken, err))
		return false;
	if (!is_maker && !is_taken)
		return sv_fail(
			err, SV_EXIT_NETWORK, "check the digits, or ask for a new code",
			"nobody is waiting at %s with the number %04u: the code is wrong, used "
			"or expired",
			code->server.host.name, code->nameplate);
	/* A broker need not say who subscribes, so the last try stands. */
	for (int try = 1; is_maker && is_taken && try < NAMEPLATE_TRIES; try++) {
		code->nameplate = randombytes_uniform(SV_NAMEPLATES);
		if (!has_maker(link, code->nameplate, &is_taken, err))
			return false;
	}
	link->in = topic_of(code->nameplate, is_maker);
	link->out = topic_of(code->nameplate, !is_maker);
	link->to_maker =
		(struct sv_path){ .transport = SV_TRANSPORT_SERVER, .kind = SV_PATH_SERVER };
	sv_mqtt_subscribe(link->mqtt, &link->in, SV_DELIVERY_DATAGRAM);
	return await_confirmation(link, SERVER_PATIENCE, err);
}

static bool meet_on_lan(struct sv_pairing_link *link, bool is_maker, struct sv_error *err)
{
	link->to_maker = sv_lan_path();
	if (!sv_transports_open(&link->lan, &(struct sv_address){ .port = 0 }, is_maker, err))
		return false;
	if (is_maker && !link->lan.multicast)
		return sv_fail(err, SV_EXIT_NETWORK,
		               "stop the program that has it, or use --server",
		               "cannot listen on UDP port %d", SV_LAN_PORT);
	return sv_lan_find_links(&link->lan.lan) ||
	       sv_fail(err, SV_EXIT_NETWORK, "join one, or pair through a server with --server",
	               "this machine is on no local network");
}

bool sv_pairing_link_open(struct sv_pairing_link *link, struct sv_pairing_code *code, bool is_maker,
                          const struct sv_host *proxy, struct sv_error *err)
{
	if (is_maker)
		code->nameplate = randombytes_uniform(SV_NAMEPLATES);
	if (!code->has_server && proxy)
		return sv_fail(err, SV_EXIT_USAGE, "whoever makes the code gives --server",
		               "pairing through a proxy needs a server");
	if (!code->has_server)
		return meet_on_lan(link, is_maker, err);
	link->mqtt = sv_mqtt_connect(&(struct sv_mqtt_config){ .server = &code->server,
	                                                       .proxy = proxy,
	                                                       .defers_trust = !is_maker,
	                                                       .context = link,
	                                                       .message = on_message },
	                             err);
	return link->mqtt && meet_at_server(link, code, is_maker, err);
}

static void ignore(void *context, const uint8_t *bytes, size_t len, const struct sv_path *from)
{
	(void)context, (void)bytes, (void)len, (void)from;
}

void sv_pairing_link_close(struct sv_pairing_link *link)
{
	struct sv_error ignored;

	link->take = ignore;
	if (link->mqtt) {
		sv_mqtt_unsubscribe(link->mqtt, &link->in);
		(void)!await_confirmation(link, CLOSING_TIME, &ignored);
	}
	sv_mqtt_free(link->mqtt);
	if (link->lan.all.close)
		sv_transport_close(&link->lan.all);
}

void sv_pairing_link_send(struct sv_pairing_link *link, const struct sv_path *to,
                          const uint8_t *bytes, size_t len)
{
	if (link->mqtt)
		sv_mqtt_publish(link->mqtt, &link->out, bytes, len, SV_DELIVERY_DATAGRAM);
	else
		link->lan.all.send(&link->lan.all, bytes, len, to);
}

bool sv_pairing_link_wait(struct sv_pairing_link *link, sv_time deadline, struct sv_error *err)
{
	struct sv_datagram datagram;

	if (link->mqtt)
		return sv_mqtt_wait(link->mqtt, NULL, 0, deadline, err);
	sv_poll_until(&(struct pollfd){ link->lan.all.fd, POLLIN, 0 }, 1, deadline);
	if (link->lan.all.receive(&link->lan.all, &datagram))
		link->take(link->context, datagram.bytes, datagram.len, &datagram.path);
	return true;
}
