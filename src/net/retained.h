/* A server used as a store: what its topics retain is read and written, one request after another.
 * Calls block, for as long as the server makes progress. After a failure, only close it. */
#pragma once

#include "net/mqtt.h"

/* Fewer than a server sends unacknowledged, so none is overtaken by a later confirmation. */
#define SV_RETAINED_BATCH 8

struct sv_retained_read {
	struct sv_topic topic;
	uint8_t *bytes;
	size_t len; /* what has any other length is ignored */
	bool is_found;
};

struct sv_retained {
	struct sv_mqtt *mqtt;
	int cancel_fd;
	char name[SV_HOST_TEXT_SIZE];
	struct sv_retained_read *reads;
	size_t read_count;
};

/* `proxy` may be NULL, and `cancel_fd`, which ends any wait when it polls readable, -1. `store`
 * must stay where it is. Close it whatever the result. */
SV_MUST_USE bool sv_retained_open(struct sv_retained *store, const struct sv_server *server,
                                  const struct sv_host *proxy, int cancel_fd, struct sv_error *err);

SV_MUST_USE bool sv_retained_read(struct sv_retained *store, struct sv_retained_read *reads,
                                  size_t count, struct sv_error *err);

/* Waits until all that was published on `store->mqtt` is confirmed. */
SV_MUST_USE bool sv_retained_flush(struct sv_retained *store, struct sv_error *err);

void sv_retained_close(struct sv_retained *store);
