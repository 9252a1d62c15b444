#include "engine/mailbox.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "crypto/sha256/hkdf.h"
#include "net/retained.h"

#define OFFERS "offers"
#define RECEIPTS "receipts"
#define RECEIPT_PATIENCE (10 * SV_SECOND)
#define RECEIPT_POLL_INTERVAL (100 * SV_MS)

enum {
	PART_BYTES = 65536,
	PARTS_MAX = SV_MESSAGE_BYTES_MAX / PART_BYTES,
	DAY_SECONDS = 24 * 60 * 60,
	RENEWAL_SECONDS = 6 * DAY_SECONDS, /* a server keeps things for seven */
	SERVERS_MAX = 64,
};

/* One server's turn. */
struct visit {
	struct sv_mailbox *mailbox;
	struct sv_outbox *outbox;
	const struct sv_server *server;
	struct sv_retained retained;
};

/* One peer's, on that server. */
struct pair {
	struct visit *visit;
	const struct sv_peer *peer;
	struct sv_topic_key key;
	bool has_news;
};

static void tell_problem(const struct sv_mailbox *mailbox, const struct sv_error *problem)
{
	if (mailbox->problem)
		mailbox->problem(mailbox->context, problem);
}

static void index_key(uint8_t key[static SV_MESSAGE_INDEX_KEY], const struct pair *pair,
                      const struct sv_topic *topic)
{
	static const char label[] = "svoice message index 1";

	sv_hkdf(key, SV_MESSAGE_INDEX_KEY, topic->bytes, sizeof topic->bytes, pair->key.secret,
	        sizeof pair->key.secret, label, sizeof label - 1);
}

static bool read_index(struct pair *pair, enum sv_topic_direction direction, const char *purpose,
                       struct sv_message_index *index, struct sv_error *err)
{
	uint8_t sealed[SV_MESSAGE_INDEX_BYTES], key[SV_MESSAGE_INDEX_KEY];
	struct sv_retained_read read = { sv_topic_derive(&pair->key, direction, purpose, 0), sealed,
		                         sizeof sealed, false };
	bool ok = sv_retained_read(&pair->visit->retained, &read, 1, err);

	index_key(key, pair, &read.topic);
	*index = sv_message_index_open(sealed, ok && read.is_found ? sizeof sealed : 0, key);
	sv_wipe(key, sizeof key);
	return ok;
}

static bool update_index(struct pair *pair, const char *purpose, const struct sv_message_index *old,
                         const struct sv_message_index *index, struct sv_error *err)
{
	struct sv_topic topic = sv_topic_derive(&pair->key, SV_TOPIC_TO_PEER, purpose, 0);
	uint8_t sealed[SV_MESSAGE_INDEX_BYTES], key[SV_MESSAGE_INDEX_KEY];

	if (sv_message_index_equal(old, index))
		return true;
	index_key(key, pair, &topic);
	sv_message_index_seal(sealed, index, key);
	sv_wipe(key, sizeof key);
	sv_mqtt_publish(pair->visit->retained.mqtt, &topic, sealed,
	                index->count ? sizeof sealed : 0, SV_DELIVERY_RETAINED);
	return sv_retained_flush(&pair->visit->retained, err);
}

/* Where each part of a message lies, on the server and in `bytes` if that is not NULL. */
static size_t cut(struct sv_retained_read parts[static PARTS_MAX], const struct pair *pair,
                  enum sv_topic_direction direction, const struct sv_message_entry *entry,
                  uint8_t *bytes)
{
	char purpose[sizeof "message " + sizeof(struct sv_message_id_text)];
	size_t count = (entry->len + PART_BYTES - 1) / PART_BYTES;

	snprintf(purpose, sizeof purpose, "message %s", sv_message_id_text(&entry->id).text);
	for (size_t i = 0; i < count; i++) {
		parts[i].topic = sv_topic_derive(&pair->key, direction, purpose, (uint32_t)i);
		parts[i].bytes = bytes ? bytes + i * PART_BYTES : NULL;
		parts[i].len = bytes ? SV_MIN(entry->len - i * PART_BYTES, PART_BYTES) : 0;
	}
	return count;
}

/* NULL `bytes` clears the parts. */
static bool write_parts(const struct pair *pair, enum sv_topic_direction direction,
                        const struct sv_message_entry *entry, uint8_t *bytes, struct sv_error *err)
{
	struct sv_retained_read parts[PARTS_MAX];
	size_t count = cut(parts, pair, direction, entry, bytes);

	for (size_t i = 0; i < count; i++)
		sv_mqtt_publish(pair->visit->retained.mqtt, &parts[i].topic, parts[i].bytes,
		                parts[i].len, SV_DELIVERY_RETAINED);
	return sv_retained_flush(&pair->visit->retained, err);
}

static void accept_message(const struct pair *pair, const struct sv_message_entry *entry,
                           const uint8_t *bytes)
{
	const struct sv_mailbox *mailbox = pair->visit->mailbox;
	struct sv_message_id id = sv_message_id_of(bytes, entry->len);
	char name[SV_PEER_NAME_SIZE + 32];
	struct sv_message message;
	struct sv_error problem;

	snprintf(name, sizeof name, "a message from %s", pair->peer->name);
	if ((memcmp(&id, &entry->id, sizeof id) == 0 ||
	     sv_fail(&problem, SV_EXIT_NETWORK, "its sender uploads it again within a week",
	             "the server %s has lost or changed part of %s", pair->visit->retained.name,
	             name)) &&
	    sv_message_verify(&message, &mailbox->store, bytes, entry->len, name, &problem) &&
	    (sv_signer_is(&message.signer, &pair->peer->key) ||
	     sv_fail(&problem, SV_EXIT_AUTH, "if their key is new, pair again",
	             "%s is not signed with the key that you saved", name)) &&
	    sv_inbox_add(&mailbox->store, &message, pair->peer->name, bytes, entry->len,
	                 &problem)) {
		if (mailbox->received)
			mailbox->received(mailbox->context, pair->peer, &message);
	} else {
		tell_problem(mailbox, &problem);
	}
}

/* Fails only if the server does. */
static bool download(const struct pair *pair, const struct sv_message_entry *entry,
                     struct sv_error *err)
{
	struct sv_retained_read parts[PARTS_MAX];
	uint8_t *bytes = calloc(entry->len, 1);

	if (!bytes)
		return sv_fail_memory(err);

	bool ok = sv_retained_read(&pair->visit->retained, parts,
	                           cut(parts, pair, SV_TOPIC_FROM_PEER, entry, bytes), err);
	if (ok)
		accept_message(pair, entry, bytes);
	free(bytes);
	return ok;
}

/* A receipt that is there already may be from another machine of ours. */
static bool receive(struct pair *pair, const struct sv_message_index *offers, struct sv_error *err)
{
	const struct sv_message_store *store = &pair->visit->mailbox->store;
	struct sv_message_index old, receipts = { .count = 0 }, fresh = { .count = 0 };
	bool ok = read_index(pair, SV_TOPIC_TO_PEER, RECEIPTS, &old, err);

	for (size_t i = 0; ok && i < offers->count; i++) {
		const struct sv_message_entry *entry = &offers->entries[i];
		bool has_receipt = sv_message_index_find(&old, &entry->id) != NULL;

		if (!has_receipt && !sv_inbox_has_received(store, &entry->id))
			ok = download(pair, entry, err);
		if (has_receipt || sv_inbox_has_received(store, &entry->id))
			sv_message_index_add(&receipts, entry);
		if (!has_receipt && sv_message_index_find(&receipts, &entry->id))
			sv_message_index_add(&fresh, entry);
	}
	ok = ok && update_index(pair, RECEIPTS, &old, &receipts, err);
	for (size_t i = 0; ok && i < fresh.count; i++)
		ok = write_parts(pair, SV_TOPIC_FROM_PEER, &fresh.entries[i], NULL, err);
	pair->has_news |= fresh.count > 0;
	return ok;
}

static bool is_waiting(const struct pair *pair, const struct sv_outgoing *message)
{
	return !message->is_delivered &&
	       sv_outgoing_is_for(message, &pair->visit->mailbox->store, pair->peer);
}

static bool has_waiting(const struct pair *pair)
{
	const struct sv_outbox *outbox = pair->visit->outbox;

	for (size_t i = 0; i < outbox->count; i++)
		if (is_waiting(pair, &outbox->messages[i]))
			return true;
	return false;
}

static bool is_recent(const struct sv_message_entry *entry, int64_t seconds)
{
	int64_t now = time(NULL);

	return entry->uploaded > now - seconds && entry->uploaded < now + seconds;
}

static bool upload(struct pair *pair, const struct sv_outgoing *message,
                   struct sv_message_index *offers, struct sv_error *err)
{
	const struct sv_mailbox *mailbox = pair->visit->mailbox;
	struct sv_message_entry entry = { .id = message->id, .uploaded = time(NULL) };
	char path[PATH_MAX];

	sv_outgoing_path(path, message, &mailbox->store);

	uint8_t *bytes = sv_message_load(path, &entry.len, err);
	if (!bytes) {
		tell_problem(mailbox, err);
		return true;
	}
	if (entry.len > 0)
		sv_message_index_add(offers, &entry);
	pair->has_news = true;

	bool ok = write_parts(pair, SV_TOPIC_TO_PEER, &entry, bytes, err);
	free(bytes);
	return ok;
}

static bool offer(struct pair *pair, struct sv_outgoing *message,
                  const struct sv_message_index *receipts, const struct sv_message_index *old,
                  struct sv_message_index *offers, struct sv_error *err)
{
	const struct sv_mailbox *mailbox = pair->visit->mailbox;
	const struct sv_message_entry *offered = sv_message_index_find(old, &message->id);

	if (sv_message_index_find(receipts, &message->id)) {
		sv_outbox_mark_delivered(&mailbox->store, message);
		if (mailbox->delivered)
			mailbox->delivered(mailbox->context, pair->peer, message);
		return true;
	}
	if (!offered || !is_recent(offered, RENEWAL_SECONDS))
		return upload(pair, message, offers, err);
	sv_message_index_add(offers, offered);
	return true;
}

/* An offer that is not in our outbox may be from another machine of ours. */
static bool send_waiting(struct pair *pair, struct sv_error *err)
{
	struct sv_outbox *outbox = pair->visit->outbox;
	struct sv_message_index receipts, old, offers = { .count = 0 };
	bool ok = read_index(pair, SV_TOPIC_FROM_PEER, RECEIPTS, &receipts, err) &&
	          read_index(pair, SV_TOPIC_TO_PEER, OFFERS, &old, err);

	for (size_t i = 0; ok && i < outbox->count; i++)
		if (is_waiting(pair, &outbox->messages[i]))
			ok = offer(pair, &outbox->messages[i], &receipts, &old, &offers, err);
	for (size_t i = 0; ok && i < old.count; i++)
		if (!sv_message_index_find(&receipts, &old.entries[i].id) &&
		    is_recent(&old.entries[i], RENEWAL_SECONDS + DAY_SECONDS))
			sv_message_index_add(&offers, &old.entries[i]);
	return ok && update_index(pair, OFFERS, &old, &offers, err);
}

/* On the topic to which the peer's listener subscribes anyway. */
static bool notify(const struct pair *pair, struct sv_error *err)
{
	struct sv_topic topic = sv_topic_derive(&pair->key, SV_TOPIC_TO_PEER, "dial", 0);

	sv_mqtt_publish(pair->visit->retained.mqtt, &topic, &(uint8_t){ SV_MAIL_NOTICE }, 1,
	                SV_DELIVERY_CONFIRMED);
	return sv_retained_flush(&pair->visit->retained, err);
}

/* The messages are on the server by now, so a failure here is none. */
static void await_receipts(struct pair *pair)
{
	sv_time deadline = sv_now() + RECEIPT_PATIENCE;
	struct sv_error harmless;

	do
		sv_sleep_until(sv_now() + RECEIPT_POLL_INTERVAL);
	while (send_waiting(pair, &harmless) && has_waiting(pair) && sv_now() < deadline);
}

static bool serve_pair(struct pair *pair, bool is_offered, struct sv_error *err)
{
	const struct sv_mailbox *mailbox = pair->visit->mailbox;
	struct sv_message_index offers;
	bool ok = (!is_offered || (read_index(pair, SV_TOPIC_FROM_PEER, OFFERS, &offers, err) &&
	                           receive(pair, &offers, err))) &&
	          (!has_waiting(pair) || send_waiting(pair, err));
	/* Even with nothing to upload: our own listener may have come first. */
	bool wants_receipt = mailbox->only_sends && has_waiting(pair);

	ok = ok && (!(pair->has_news || wants_receipt) || notify(pair, err));
	if (ok && wants_receipt && !sv_mqtt_was_unheard(pair->visit->retained.mqtt))
		await_receipts(pair);
	return ok;
}

/* Most peers have nothing on offer, so that is asked of several at once. */
static bool serve_pairs(struct visit *visit, struct pair *pairs, size_t count, struct sv_error *err)
{
	struct sv_retained_read reads[SV_RETAINED_BATCH];
	uint8_t unread[SV_MESSAGE_INDEX_BYTES];

	for (size_t i = 0; i < count; i++)
		reads[i] =
			(struct sv_retained_read){ sv_topic_derive(&pairs[i].key,
			                                           SV_TOPIC_FROM_PEER, OFFERS, 0),
			                           unread, sizeof unread, false };

	bool ok =
		visit->mailbox->only_sends || sv_retained_read(&visit->retained, reads, count, err);
	for (size_t i = 0; ok && i < count; i++)
		ok = serve_pair(&pairs[i], reads[i].is_found, err);
	return ok;
}

static bool is_forbidden(const struct sv_mailbox *mailbox)
{
	return mailbox->server && strcmp(mailbox->server, SV_SERVER_NONE) == 0;
}

bool sv_mailbox_has_server(const struct sv_mailbox *mailbox, const struct sv_peer *peer)
{
	return !is_forbidden(mailbox) && (mailbox->server || *peer->server);
}

static bool names(const char *text, const struct sv_server *server)
{
	struct sv_server named;
	struct sv_error told_already;

	return text && sv_server_parse(&named, text, &told_already) &&
	       sv_server_equal(&named, server);
}

static bool visit_server(struct visit *visit, const struct sv_host *proxy,
                         const struct sv_peer *peers, size_t count, struct sv_error *err)
{
	const struct sv_identity *own = visit->mailbox->store.identity;
	bool is_for_all = names(visit->mailbox->server, visit->server);
	bool ok = sv_retained_open(&visit->retained, visit->server, proxy,
	                           visit->mailbox->cancel_fd, err);
	struct pair pairs[SV_RETAINED_BATCH];

	for (size_t i = 0, batch = 0; ok && i < count; i++) {
		pairs[batch] = (struct pair){ .visit = visit, .peer = &peers[i] };
		batch += (is_for_all || names(peers[i].server, visit->server)) &&
		         sv_topic_key_init(&pairs[batch].key, own->call_secret,
		                           own->public_key.call, peers[i].key.call, visit->server);
		if (batch == SV_RETAINED_BATCH || i == count - 1) {
			ok = serve_pairs(visit, pairs, batch, err);
			batch = 0;
		}
	}
	sv_wipe(pairs, sizeof pairs);
	sv_retained_close(&visit->retained);
	return ok;
}

struct server_list {
	struct sv_server at[SERVERS_MAX];
	size_t count;
};

static bool add_server(struct server_list *list, const char *text, struct sv_error *err)
{
	struct sv_server server;

	if (!text || !*text)
		return true;
	if (!sv_server_parse(&server, text, err))
		return false;
	for (size_t i = 0; i < list->count; i++)
		if (sv_server_equal(&list->at[i], &server))
			return true;
	if (list->count == SERVERS_MAX)
		return sv_fail(err, SV_EXIT_FAILURE, "meet more of your peers at one server",
		               "%s is not asked for messages: the limit is %d servers", text,
		               SERVERS_MAX);
	list->at[list->count++] = server;
	return true;
}

static bool visit_all(struct visit *visit, const struct server_list *servers,
                      const struct sv_host *proxy, const struct sv_peer *peers, size_t count,
                      struct sv_error *err)
{
	struct sv_mailbox *mailbox = visit->mailbox;
	struct sv_error failure;

	for (size_t i = 0; i < servers->count; i++) {
		visit->server = &servers->at[i];
		if (mailbox->only_server && !sv_server_equal(mailbox->only_server, visit->server))
			continue;
		if (visit_server(visit, proxy, peers, count, &failure)) {
			mailbox->servers_reached++;
			continue;
		}
		if (mailbox->servers_failed++ > 0 && mailbox->tells_of_servers)
			tell_problem(mailbox, err);
		*err = failure;
	}
	return mailbox->servers_failed == 0;
}

bool sv_mailbox_exchange(struct sv_mailbox *mailbox, const struct sv_peer *peers, size_t count,
                         struct sv_error *err)
{
	struct server_list servers = { .count = 0 };
	struct sv_outbox outbox = { NULL, 0 };
	struct visit visit = { .mailbox = mailbox, .outbox = &outbox };
	struct sv_host proxy;

	mailbox->servers_reached = mailbox->servers_failed = 0;
	if (is_forbidden(mailbox) || count == 0)
		return true;
	if (!add_server(&servers, mailbox->server, err) ||
	    (mailbox->proxy && !sv_proxy_parse(&proxy, mailbox->proxy, err)))
		return false;
	for (size_t i = 0; i < count; i++)
		if (!add_server(&servers, peers[i].server, err) && mailbox->tells_of_servers)
			tell_problem(mailbox, err);
	if (servers.count == 0)
		return true;

	int lock = sv_message_store_lock(&mailbox->store, mailbox->cancel_fd, err);
	if (lock < 0)
		return false;

	bool ok = sv_outbox_list(&outbox, &mailbox->store, err) &&
	          visit_all(&visit, &servers, mailbox->proxy ? &proxy : NULL, peers, count, err);
	free(outbox.messages);
	close(lock);
	return ok;
}
