/* The functions of svoice.h: they check what can be checked at sight, and pass it on. */
#include <sodium.h>
#include <stdlib.h>

#include "engine/endpoint.h"

#define VOLUME_MIN_DB (-60)
#define VOLUME_MAX_DB 20

const char *svoice_version(void)
{
	return SV_VERSION;
}

bool sv_start_sodium(struct sv_error *err)
{
	return sodium_init() >= 0 ||
	       sv_fail(err, SV_EXIT_FAILURE, "check that getrandom(2) is allowed",
	               "cannot start libsodium");
}

struct svoice_identity *svoice_identity_open(const char *path, struct svoice_error *error)
{
	struct sv_error err;
	struct sv_identity *identity =
		sv_start_sodium(&err) ? sv_identity_open(path, SV_IDENTITY_CREATE, &err) : NULL;

	if (!identity)
		sv_error_export(error, &err);
	return (struct svoice_identity *)identity;
}

void svoice_identity_free(struct svoice_identity *identity)
{
	sv_identity_free((struct sv_identity *)identity);
}

struct svoice *svoice_open(const struct svoice_config *config, struct svoice_error *error)
{
	struct sv_error err;
	struct svoice *endpoint = sv_start_sodium(&err) ? sv_endpoint_new(config, &err) : NULL;

	if (!endpoint)
		sv_error_export(error, &err);
	return endpoint;
}

bool svoice_close(struct svoice *endpoint, struct svoice_error *error)
{
	struct sv_error err;

	return !endpoint || sv_endpoint_free(endpoint, &err) || sv_error_export(error, &err);
}

static bool start(struct svoice *endpoint, enum sv_endpoint_role role, const char *address,
                  struct svoice_error *error)
{
	struct sv_error err;

	pthread_mutex_lock(&endpoint->commanding);
	bool ok = (role == SV_ROLE_CALLER && endpoint->thread.is_running) ||
	          sv_endpoint_start(endpoint, role, address, &err);

	pthread_mutex_unlock(&endpoint->commanding);
	return ok || sv_error_export(error, &err);
}

bool svoice_listen(struct svoice *endpoint, const char *address, struct svoice_error *error)
{
	return start(endpoint, SV_ROLE_LISTENER, address, error);
}

bool svoice_invite(struct svoice *endpoint, const char *address, struct svoice_error *error)
{
	return start(endpoint, SV_ROLE_INVITER, address, error);
}

/* Until the endpoint is started there is no call, and only a mute has anything to change. */
static void give(struct svoice *endpoint, struct sv_endpoint_command command)
{
	pthread_mutex_lock(&endpoint->commanding);
	if (endpoint->thread.is_running)
		sv_endpoint_command(endpoint, &command);
	else if (command.kind == SV_COMMAND_MUTE)
		endpoint->is_muted = command.is_muted;
	else
		free(command.text);
	pthread_mutex_unlock(&endpoint->commanding);
}

static bool give_texts(struct svoice *endpoint, struct sv_endpoint_command command,
                       const char *const *texts, size_t count, struct svoice_error *error)
{
	struct sv_error err;
	size_t size = 1;

	for (size_t i = 0; i < count; i++)
		size += strlen(texts[i]) + 1;
	if (!start(endpoint, SV_ROLE_CALLER, NULL, error))
		return false;
	char *next = command.text = malloc(size);

	if (!next)
		return sv_fail_memory(&err), sv_error_export(error, &err);
	for (command.count = 0; command.count < count; command.count++)
		next = stpcpy(next, texts[command.count]) + 1;
	give(endpoint, command);
	return true;
}

bool svoice_dial(struct svoice *endpoint, const char *const *targets, size_t count,
                 struct svoice_error *error)
{
	struct sv_error err;

	if (count >= 1 && count <= SVOICE_PEERS_MAX)
		return give_texts(endpoint, (struct sv_endpoint_command){ .kind = SV_COMMAND_DIAL },
		                  targets, count, error);
	sv_error_set(&err, SV_EXIT_USAGE, "name from one to seven peers",
	             count ? "a call has eight people at most" : "there is nobody to call");
	return sv_error_export(error, &err);
}

bool svoice_add(struct svoice *endpoint, const char *target, struct svoice_error *error)
{
	return give_texts(endpoint, (struct sv_endpoint_command){ .kind = SV_COMMAND_ADD }, &target,
	                  1, error);
}

bool svoice_reply(struct svoice *endpoint, const char *code, struct svoice_error *error)
{
	return give_texts(endpoint, (struct sv_endpoint_command){ .kind = SV_COMMAND_REPLY }, &code,
	                  1, error);
}

void svoice_answer(struct svoice *endpoint, svoice_id peer)
{
	give(endpoint, (struct sv_endpoint_command){ .kind = SV_COMMAND_ANSWER, .id = peer });
}

void svoice_remove(struct svoice *endpoint, svoice_id peer)
{
	give(endpoint, (struct sv_endpoint_command){ .kind = SV_COMMAND_REMOVE, .id = peer });
}

bool svoice_verify(struct svoice *endpoint, svoice_id peer, const char *name,
                   struct svoice_error *error)
{
	struct sv_endpoint_command command = { .kind = SV_COMMAND_VERIFY, .id = peer };
	struct sv_error err;

	return sv_peer_name_check(name, &err) ? give_texts(endpoint, command, &name, 1, error)
	                                      : sv_error_export(error, &err);
}

bool svoice_set_volume(struct svoice *endpoint, svoice_id peer, double decibels,
                       struct svoice_error *error)
{
	struct sv_endpoint_command command = { SV_COMMAND_VOLUME, peer, .decibels = decibels };
	struct sv_error err;

	if (decibels >= VOLUME_MIN_DB && decibels <= VOLUME_MAX_DB)
		return give_texts(endpoint, command, NULL, 0, error);
	sv_error_set(&err, SV_EXIT_USAGE, "give decibels from -60 to 20; 0 leaves it as it is",
	             "the volume cannot be %g", decibels);
	return sv_error_export(error, &err);
}

bool svoice_play(struct svoice *endpoint, const char *path, struct svoice_error *error)
{
	/* It is read twice, so it cannot be standard input. */
	const char *file = strcmp(path, "-") ? path : "./-";

	return give_texts(endpoint, (struct sv_endpoint_command){ .kind = SV_COMMAND_PLAY }, &file,
	                  1, error);
}

void svoice_mute(struct svoice *endpoint, bool is_muted)
{
	give(endpoint,
	     (struct sv_endpoint_command){ .kind = SV_COMMAND_MUTE, .is_muted = is_muted });
}

void svoice_hang_up(struct svoice *endpoint, svoice_id call)
{
	give(endpoint, (struct sv_endpoint_command){ .kind = SV_COMMAND_HANG_UP, .id = call });
}

const struct svoice_stats *svoice_get_stats(struct svoice *endpoint)
{
	return sv_events_latest_stats(&endpoint->events);
}

void svoice_request_status(struct svoice *endpoint)
{
	give(endpoint, (struct sv_endpoint_command){ .kind = SV_COMMAND_STATUS });
}

int svoice_fd(const struct svoice *endpoint)
{
	return endpoint->events.has_events.fd;
}

const struct svoice_event *svoice_next_event(struct svoice *endpoint)
{
	return sv_events_take(&endpoint->events);
}
