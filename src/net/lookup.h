/* Resolving a host on a thread that nobody has to wait for. */
#pragma once

#include "base/thread.h"
#include "net/address.h"

struct sv_lookup {
	struct sv_host host;
	bool is_found;
	struct sv_addresses addresses;
	struct sv_error problem;
};

/* The task's state is a struct sv_lookup. NULL on failure. */
SV_MUST_USE struct sv_task *sv_lookup_start(const struct sv_host *host, struct sv_error *err);
