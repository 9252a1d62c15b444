#include "net/lookup.h"

static void resolve(void *state)
{
	struct sv_lookup *lookup = state;

	lookup->is_found = sv_host_resolve(&lookup->addresses, &lookup->host, &lookup->problem);
}

struct sv_task *sv_lookup_start(const struct sv_host *host, struct sv_error *err)
{
	struct sv_lookup lookup = { .host = *host };

	return sv_task_new("lookup", resolve, NULL, &lookup, sizeof lookup, err);
}
