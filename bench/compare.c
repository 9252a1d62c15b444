/* Races our kernels against the libraries that were installed when this was built.
 * Usage: compare [OPERATION-PREFIX [BYTES...]] */
#include <math.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "bench/operations.h"
#include "bench/timing.h"
#include "peers.h"

#define BUDGET (60 * SV_MS)

enum {
	ENTRANTS_MAX = SV_KERNELS_MAX + 8
};

static const char *const task_names[TASKS] = {
	"aes-256-gcm-seal",    "aes-256-gcm-open", "aes-128-ctr",  "aes-128-cbc-encrypt",
	"aes-128-cbc-decrypt", "sha-256",          "hmac-sha-256",
};

static const struct peer *const libraries[] = { PEER_LISTS NULL };

struct field {
	struct sv_job *jobs[ENTRANTS_MAX];
	const char *names[ENTRANTS_MAX];
	bool is_peer[ENTRANTS_MAX];
	size_t count;
};

static struct sv_job *new_job(const struct sv_operation *operation, const struct sv_kernel *kernel,
                              size_t bytes)
{
	struct sv_job *job = sv_job_new(operation, kernel, bytes, 0);

	if (!job) {
		fputs("out of memory\n", stderr);
		exit(1);
	}
	return job;
}

static void enter(struct field *field, struct sv_job *job, const char *name, bool is_peer)
{
	struct sv_job *trusted =
		new_job(job->operation, sv_operation_baseline(job->operation), job->bytes);

	if (!sv_jobs_agree(job, trusted)) {
		fprintf(stderr, "%s disagrees with OpenSSL on %s\n", name, job->operation->name);
		exit(1);
	}
	sv_job_free(trusted);
	field->jobs[field->count] = job;
	field->names[field->count] = name;
	field->is_peer[field->count++] = is_peer;
}

static void enter_all(struct field *field, enum task task, size_t bytes)
{
	const struct sv_operation *operation = sv_operation_named(task_names[task]);
	const struct sv_kernel *kernels[SV_KERNELS_MAX];
	size_t count = sv_operation_kernels(operation, NULL, kernels);

	for (size_t i = 0; i < count; i++)
		enter(field, new_job(operation, kernels[i], bytes), kernels[i]->name,
		      kernels[i] == sv_operation_baseline(operation));
	for (const struct peer *const *library = libraries; *library; library++)
		for (const struct peer *peer = *library; peer->name; peer++) {
			struct sv_job *job = new_job(operation, kernels[0], bytes);

			job->run = peer->run[task];
			if (job->run && peer->adopt(job, task))
				enter(field, job, peer->name, true);
			else
				sv_job_free(job);
		}
}

/* Returns the best time of a peer. */
static double race(const struct field *field, double *ns, bool alone)
{
	double best_peer = INFINITY;

	for (size_t i = 0; i < field->count; i++)
		field->jobs[i]->alone = alone;
	sv_race(field->jobs, ns, field->count, BUDGET);
	for (size_t i = 0; i < field->count; i++)
		if (field->is_peer[i])
			best_peer = fmin(best_peer, ns[i]);
	return best_peer;
}

static void compare(enum task task, size_t bytes)
{
	struct field field = { 0 };
	double ns[ENTRANTS_MAX], alone_ns[ENTRANTS_MAX];

	enter_all(&field, task, bytes);
	double best_peer = race(&field, ns, false), best_alone = race(&field, alone_ns, true);

	printf("%s, %zu bytes, OpenSSL %s\n%52s %24s\n  %-21s %11s %8s %7s %16s %7s\n",
	       task_names[task], bytes, OpenSSL_version(OPENSSL_VERSION_STRING), "back to back",
	       "one at a time", "", "ns", "GB/s", "x peer", "ns", "x peer");
	for (size_t i = 0; i < field.count; i++) {
		printf("  %-6s %-14s %11.1f %8.3f %7.3f %16.1f %7.3f\n",
		       field.is_peer[i] ? "peer" : "svoice", field.names[i], ns[i],
		       (double)bytes / ns[i], best_peer / ns[i], alone_ns[i],
		       best_alone / alone_ns[i]);
		sv_job_free(field.jobs[i]);
	}
}

int main(int argc, char **argv)
{
	const char *prefix = argc > 1 ? argv[1] : "";
	bool usable = false;

	for (enum task task = 0; task < TASKS; task++) {
		const struct sv_operation *operation = sv_operation_named(task_names[task]);
		double bytes;

		if (strncmp(operation->name, prefix, strlen(prefix)) != 0)
			continue;
		usable = true;
		for (size_t i = 0; argc <= 2 && i < SV_SIZES_MAX; i++)
			compare(task, operation->sizes[i]);
		for (int i = 2; i < argc && (usable = sv_parse_number(argv[i], 16, 1e8, &bytes));
		     i++)
			compare(task, (size_t)bytes / operation->granule * operation->granule);
	}
	if (!usable)
		fputs("usage: compare [aes-256-gcm|aes-128-ctr|aes-128-cbc|sha-256|hmac "
		      "[BYTES...]]\n",
		      stderr);
	return usable ? 0 : 2;
}
