#include "cli/pairing/pairing.h"

#include <sodium.h>
#include <stdio.h>

#include "channel/channel.h"
#include "cli/pairing/link.h"
#include "cli/pairing/pake.h"

#define CODE_LIFETIME (10 * (60 * SV_SECOND))
#define LAN_PATIENCE (5 * SV_SECOND)
#define PATIENCE (20 * SV_SECOND)
#define REPEAT_INTERVAL (500 * SV_MS)
#define PARTING_TIME (2 * SV_SECOND) /* for the last message to be acknowledged */

#define START_AGAIN "start again with a new code"

_Static_assert(SV_PAKE_KEY_BYTES == SV_PSK_BYTES, "the one is used as the other");

/* On the control stream, in this order. */
enum {
	MESSAGE_SERVER = 64, /* from the maker: HOST[:PORT][/PIN], or nothing on the LAN */
	MESSAGE_SAVED,       /* from the joiner, and then from the maker */
	MESSAGE_FAILED,
};

struct pairing {
	const struct sv_pairing_config *config;
	struct sv_pairing_link link;
	struct sv_pake pake;
	struct sv_channel *channel;
	sv_connection_id connection;
	sv_time deadline;

	bool has_peer, has_saved, is_over;
	struct sv_public_key peer;
	struct sv_error failure; /* SV_EXIT_OK if there is none */
};

/* Any terms would do, since no voice is sent. */
static struct sv_terms any_terms(void)
{
	return (struct sv_terms){ .format = SV_VOICE_FORMAT_DEFAULT };
}

static void finish(struct pairing *pairing)
{
	pairing->is_over = true;
	pairing->deadline = sv_now() + PARTING_TIME;
}

static void tell(struct pairing *pairing, unsigned type, const char *text)
{
	(void)!sv_channel_send_message(pairing->channel, pairing->connection, type, text,
	                               strlen(text));
}

static void give_up(struct pairing *pairing)
{
	tell(pairing, MESSAGE_FAILED, "");
	finish(pairing);
}

static const char *server_text(char text[static SV_SERVER_TEXT_SIZE], const struct pairing *pairing)
{
	const struct sv_pairing_code *code = pairing->config->code;

	return code->has_server ? sv_server_format(text, &code->server) : NULL;
}

static void save(struct pairing *pairing)
{
	const struct sv_pairing_config *config = pairing->config;
	char server[SV_SERVER_TEXT_SIZE];

	pairing->has_saved = config->save(config->context, &pairing->peer,
	                                  server_text(server, pairing), &pairing->failure);
	if (pairing->has_saved)
		tell(pairing, MESSAGE_SAVED, "");
	else
		give_up(pairing);
}

static void meet(struct pairing *pairing, const struct sv_public_key *peer)
{
	const struct sv_pairing_config *config = pairing->config;
	char text[SV_SERVER_TEXT_SIZE];
	const char *server = server_text(text, pairing);

	pairing->peer = *peer;
	pairing->has_peer = true;
	if (!config->may_save(config->context, peer, &pairing->failure))
		give_up(pairing);
	else if (config->is_maker)
		tell(pairing, MESSAGE_SERVER, server ? server : "");
}

/* The joiner takes the maker's name for the server, since their topics derive from it, but only
 * if the certificate that it was shown is that server's. */
static bool take_server(struct pairing *pairing, const uint8_t *bytes, size_t len)
{
	struct sv_pairing_code *code = pairing->config->code;
	char text[SV_SERVER_TEXT_SIZE];
	struct sv_server named;

	if (!code->has_server)
		return true;
	snprintf(text, sizeof text, "%.*s", (int)len, (const char *)bytes);
	if (!sv_server_parse(&named, text, &pairing->failure))
		return false;
	if (strcmp(named.host.name, code->server.host.name) != 0)
		return sv_fail(&pairing->failure, SV_EXIT_AUTH,
		               START_AGAIN ", and give all of it unchanged",
		               "the code was made for the server %s, not %s", named.host.name,
		               code->server.host.name);
	named.host.port = code->server.host.port;
	code->server = named;
	return sv_mqtt_is_server(pairing->link.mqtt, &named, &pairing->failure);
}

static void on_message(void *context, sv_connection_id id, unsigned type, const uint8_t *bytes,
                       size_t len)
{
	struct pairing *pairing = context;
	bool is_maker = pairing->config->is_maker;

	if (id != pairing->connection || pairing->is_over)
		return;
	if (type == MESSAGE_FAILED) {
		sv_error_set(&pairing->failure, SV_EXIT_FAILURE,
		             "see what their svoice says, and " START_AGAIN,
		             "the code was right, but the other end could not save you");
		finish(pairing);
	} else if (type == MESSAGE_SERVER && !is_maker && pairing->has_peer &&
	           !pairing->has_saved) {
		if (take_server(pairing, bytes, len))
			save(pairing);
		else
			give_up(pairing);
	} else if (type == MESSAGE_SAVED && pairing->has_peer && is_maker != pairing->has_saved) {
		if (is_maker)
			save(pairing);
		finish(pairing);
	}
}

static void on_event(void *context, const struct sv_event *event)
{
	struct pairing *pairing = context;

	if (event->kind == SV_EVENT_INCOMING && event->has_psk && !pairing->connection) {
		pairing->connection = event->connection;
		sv_channel_answer(pairing->channel, event->connection);
	}
	if (event->kind != SV_EVENT_ANSWERED)
		return;
	sv_sender_free(event->sender);
	if (event->has_psk && event->connection == pairing->connection)
		meet(pairing, event->peer);
}

static void on_send(void *context, const struct sv_path *path, const uint8_t *bytes, size_t len)
{
	sv_pairing_link_send(&((struct pairing *)context)->link, path, bytes, len);
}

static void on_voice(void *context, sv_connection_id id, uint32_t counter, const uint8_t *payload,
                     size_t len)
{
	(void)context, (void)id, (void)counter, (void)payload, (void)len;
}

static void connect_with_key(struct pairing *pairing, const struct sv_path *path)
{
	const uint8_t *key = pairing->pake.key;
	sv_time now = sv_now();

	pairing->deadline = now + PATIENCE;
	if (pairing->config->is_maker) {
		sv_channel_listen(pairing->channel,
		                  &(struct sv_listening){ .is_silent = true,
		                                          .preferences = any_terms(),
		                                          .psk = key });
		return;
	}
	pairing->connection = sv_channel_dial(
		pairing->channel,
		&(struct sv_dial){ .psk = key, .terms = any_terms(), .patience = PATIENCE }, now);
	sv_channel_add_path(pairing->channel, pairing->connection, path, now);
}

static void on_datagram(void *context, const uint8_t *bytes, size_t len, const struct sv_path *from)
{
	struct pairing *pairing = context;
	struct sv_pake *pake = &pairing->pake;
	bool was_waiting = pake->state == SV_PAKE_WAITING;

	if (!pairing->channel)
		return;
	if (len && bytes[0] < SV_FIRST_BYTE_RESERVED)
		sv_channel_receive(pairing->channel, bytes, len, from, sv_now());
	else if (!pairing->has_peer && sv_pake_take(pake, bytes, len))
		sv_pairing_link_send(&pairing->link, from, pake->outgoing, sizeof pake->outgoing);
	if (was_waiting && pake->state == SV_PAKE_KEYED)
		connect_with_key(pairing, from);
}

static bool explain(const struct pairing *pairing, struct sv_error *err)
{
	const struct sv_pairing_config *config = pairing->config;

	if (pairing->failure.status)
		return *err = pairing->failure, false;
	if (pairing->pake.state == SV_PAKE_WRONG)
		return sv_fail(err, SV_EXIT_AUTH,
		               START_AGAIN "; if it was typed right, someone may be guessing",
		               config->is_maker
		                       ? "the code was tried with wrong words, and is now used up"
		                       : "the words are wrong, and the code is now used up");
	if (pairing->pake.state == SV_PAKE_KEYED)
		return sv_fail(err, SV_EXIT_NETWORK, START_AGAIN,
		               "the other end fell silent, and the code is now used up");
	if (config->is_maker)
		return sv_fail(err, SV_EXIT_NETWORK, START_AGAIN,
		               "the code has expired: nobody used it in 10 minutes");
	return sv_fail(err, SV_EXIT_NETWORK,
	               config->code->has_server
	                       ? "check the digits, or ask for a new code"
	                       : "check the digits, and whether the code goes on with @SERVER; a "
	                         "firewall must let UDP through",
	               "nobody answers to the number %04u%s: the code is wrong, used or expired",
	               config->code->nameplate, config->code->has_server ? "" : " on this network");
}

static bool is_done(const struct pairing *pairing)
{
	return sv_now() >= pairing->deadline || pairing->pake.state == SV_PAKE_WRONG ||
	       (pairing->is_over &&
	        !sv_channel_info(pairing->channel, pairing->connection).undelivered);
}

static bool converse(struct pairing *pairing, struct sv_error *err)
{
	struct sv_pake *pake = &pairing->pake;

	for (sv_time repeat_at = 0;;) {
		sv_time now = sv_now(), due = sv_channel_tick(pairing->channel, now);

		if (is_done(pairing))
			break;
		if (!pake->is_maker && pake->state == SV_PAKE_WAITING) {
			if (now >= repeat_at) {
				sv_pairing_link_send(&pairing->link, &pairing->link.to_maker,
				                     pake->outgoing, sizeof pake->outgoing);
				repeat_at = now + REPEAT_INTERVAL;
			}
			due = repeat_at;
		}
		if (sv_pairing_link_wait(&pairing->link, SV_MIN(due, pairing->deadline), err))
			continue;
		/* Losing the server does not change an outcome that is known. */
		if (!pairing->has_saved && !pairing->is_over && pake->state != SV_PAKE_WRONG)
			return false;
		break;
	}
	return (pairing->has_saved && !pairing->failure.status) || explain(pairing, err);
}

static bool begin(struct pairing *pairing, struct sv_error *err)
{
	const struct sv_pairing_config *config = pairing->config;
	struct sv_pairing_code *code = config->code;

	if (config->is_maker)
		randombytes_buf(code->words, sizeof code->words);
	sv_pake_init(&pairing->pake, code, config->is_maker);
	pairing->channel = sv_channel_new(&(struct sv_channel_config){ .identity = config->identity,
	                                                               .context = pairing,
	                                                               .send = on_send,
	                                                               .event = on_event,
	                                                               .voice = on_voice,
	                                                               .message = on_message });
	if (!pairing->channel)
		return sv_fail_memory(err);
	pairing->deadline = sv_now() + (config->is_maker   ? CODE_LIFETIME
	                                : code->has_server ? PATIENCE
	                                                   : LAN_PATIENCE);
	if (config->is_maker)
		config->show(config->context, code);
	return true;
}

bool sv_pair(const struct sv_pairing_config *config, struct sv_error *err)
{
	struct pairing pairing = { .config = config,
		                   .link = { .context = &pairing, .take = on_datagram } };
	bool ok = sv_pairing_link_open(&pairing.link, config->code, config->is_maker, config->proxy,
	                               err) &&
	          begin(&pairing, err) && converse(&pairing, err);

	sv_pairing_link_close(&pairing.link);
	sv_channel_free(pairing.channel);
	sv_wipe(&pairing.pake, sizeof pairing.pake);
	return ok;
}
