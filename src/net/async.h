/* Work that may block for as long as it likes, such as asking the resolver, on a thread that nobody
 * has to wait for. */
#pragma once

#include "base/thread.h"
#include "net/address.h"

struct sv_async;

/* Calls `run` on a copy of `data`, which must hold no pointer to anything that may go, and then
 * signals `done`, even if that has been closed meanwhile. NULL on failure. */
SV_MUST_USE struct sv_async *sv_async_start(void (*run)(void *data), const void *data, size_t size,
                                            const struct sv_wakeup *done, struct sv_error *err);

/* The copy, or NULL until `run` has returned. */
const void *sv_async_result(const struct sv_async *job);

/* At any time. Takes NULL. */
void sv_async_free(struct sv_async *job);

/* The result of sv_async_resolve(). */
struct sv_lookup {
	struct sv_host host;
	bool is_found;
	struct sv_addresses addresses;
	struct sv_error problem;
};

SV_MUST_USE struct sv_async *sv_async_resolve(const struct sv_host *host,
                                              const struct sv_wakeup *done, struct sv_error *err);
