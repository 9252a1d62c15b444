#include "net/retained.h"

/* For each confirmation: a batch of the largest messages at 64 kbit/s. */
#define PATIENCE (70 * SV_SECOND)

static void on_message(void *context, const struct sv_topic *topic, const uint8_t *bytes,
                       size_t len, bool was_retained)
{
	const struct sv_retained *store = context;

	(void)was_retained;
	for (size_t i = 0; i < store->read_count; i++) {
		struct sv_retained_read *read = &store->reads[i];

		if (sv_topic_equal(topic, &read->topic) && len == read->len) {
			memcpy(read->bytes, bytes, len);
			read->is_found = true;
		}
	}
}

bool sv_retained_open(struct sv_retained *store, const struct sv_server *server,
                      const struct sv_host *proxy, int cancel_fd, struct sv_error *err)
{
	struct sv_mqtt_config config = { .server = server,
		                         .proxy = proxy,
		                         .cancel_fd = &store->cancel_fd,
		                         .context = store,
		                         .message = on_message };

	*store = (struct sv_retained){ .cancel_fd = cancel_fd };
	sv_host_format(store->name, &server->host, SV_SERVER_PORT);
	store->mqtt = sv_mqtt_connect(&config, err);
	return store->mqtt != NULL;
}

bool sv_retained_flush(struct sv_retained *store, struct sv_error *err)
{
	struct pollfd cancel = { .fd = store->cancel_fd, .events = POLLIN };
	size_t fewest = SIZE_MAX;
	sv_time deadline = SV_NEVER;

	for (size_t left; (left = sv_mqtt_unconfirmed(store->mqtt)) > 0;) {
		if (left < fewest)
			deadline = sv_now() + PATIENCE;
		fewest = SV_MIN(fewest, left);
		if (!sv_mqtt_wait(store->mqtt, &cancel, 1, deadline, err))
			return false;
		if (cancel.revents || sv_now() >= deadline)
			return sv_fail(err, SV_EXIT_NETWORK, "check your network, and try again",
			               "the server %s stopped answering", store->name);
	}
	return true;
}

bool sv_retained_read(struct sv_retained *store, struct sv_retained_read *reads, size_t count,
                      struct sv_error *err)
{
	bool ok = true;

	for (size_t at = 0; ok && at < count; at += SV_RETAINED_BATCH) {
		store->reads = reads + at;
		store->read_count = SV_MIN(count - at, SV_RETAINED_BATCH);
		for (size_t i = 0; i < store->read_count; i++) {
			store->reads[i].is_found = false;
			sv_mqtt_subscribe(store->mqtt, &store->reads[i].topic,
			                  SV_DELIVERY_RETAINED);
		}
		for (size_t i = 0; i < store->read_count; i++)
			sv_mqtt_unsubscribe(store->mqtt, &store->reads[i].topic);
		ok = sv_retained_flush(store, err);
	}
	store->read_count = 0;
	return ok;
}

void sv_retained_close(struct sv_retained *store)
{
	sv_mqtt_free(store->mqtt);
	store->mqtt = NULL;
}
