#include "cli/call/describe.h"

#include <stdio.h>
#include <string.h>

static const char *const state_names[] = {
	[SVOICE_IDLE] = "idle",
	[SVOICE_DIALLING] = "calling",
	[SVOICE_RINGING] = "ringing",
	[SVOICE_TALKING] = "connected",
};

static const char *const trust_names[] = {
	[SVOICE_TRUST_NEW] = "new",
	[SVOICE_TRUST_VERIFIED] = "verified",
	[SVOICE_TRUST_CHANGED] = "changed",
	[SVOICE_TRUST_INTRODUCED] = "introduced",
};

static const struct {
	const char *name, *words, *description;
} paths[] = {
	[SVOICE_PATH_LOCAL] = { "local", "local", "the local network" },
	[SVOICE_PATH_IPV6] = { "ipv6", "IPv6", "direct IPv6" },
	[SVOICE_PATH_IPV4] = { "ipv4", "IPv4", "direct IPv4" },
	[SVOICE_PATH_PUNCHED] = { "punched", "punched", "direct, through a hole punched in NAT" },
	[SVOICE_PATH_RELAY] = { "relay", "via relay", "a TURN relay, which sees only ciphertext" },
	[SVOICE_PATH_HOST] = { "host", "via host", "through the host, which sees only ciphertext" },
	[SVOICE_PATH_SERVER] = { "server", "via server",
	                         "through the server, which sees only ciphertext" },
};

const char *sv_state_name(enum svoice_state state)
{
	return state_names[state];
}

const char *sv_trust_name(enum svoice_trust trust)
{
	return trust_names[trust];
}

const char *sv_path_name(enum svoice_path path)
{
	return paths[path].name;
}

const char *sv_path_words(enum svoice_path path)
{
	return paths[path].words;
}

const char *sv_path_description(enum svoice_path path)
{
	return paths[path].description;
}

const char *sv_stopwatch_text(char text[static 32], double duration)
{
	long seconds = (long)duration;

	if (seconds < 3600)
		snprintf(text, 32, "%ld:%02ld", seconds / 60, seconds % 60);
	else
		snprintf(text, 32, "%ld:%02ld:%02ld", seconds / 3600, seconds / 60 % 60,
		         seconds % 60);
	return text;
}

const char *sv_ip_text(char text[static 300], const char *address)
{
	const char *port = strrchr(address, ':');
	int brackets = *address == '[';

	snprintf(text, 300, "%.*s", port ? (int)(port - address) - 2 * brackets : 0,
	         address + brackets);
	return text;
}

const char *sv_party_title(char text[static 300], const struct svoice_peer *peer)
{
	if (*peer->name)
		return peer->name;
	if (peer->trust == SVOICE_TRUST_INTRODUCED && *peer->label)
		return snprintf(text, 300, "\"%s\"", peer->label), text;
	if (*peer->address && peer->trust != SVOICE_TRUST_INTRODUCED)
		return sv_ip_text(text, peer->address);
	if (*peer->fingerprint && !*peer->label)
		return snprintf(text, 300, "%.9s", peer->fingerprint), text;
	return *peer->label ? peer->label : "someone";
}

bool sv_party_needs_words(const struct svoice_peer *peer)
{
	return peer->state == SVOICE_TALKING &&
	       (peer->trust != SVOICE_TRUST_VERIFIED || peer->keys != SVOICE_KEYS_AGREE);
}

bool sv_is_missed_call(const struct svoice_event *event)
{
	return event->peer->is_incoming && event->peer->state == SVOICE_RINGING &&
	       event->reason != SVOICE_HUNG_UP && event->reason != SVOICE_FAILED;
}

bool sv_saves_peers(const struct sv_call_settings *settings)
{
	return settings->endpoint.peers_path && !(settings->endpoint.flags & SVOICE_NO_SAVE);
}

uint64_t sv_datagrams_dropped(const struct svoice_stats *stats)
{
	return stats->malformed + stats->stray + stats->forged + stats->replayed + stats->throttled;
}

bool sv_listening_addresses(struct sv_address *bound, struct sv_addresses *own,
                            const struct svoice_event *event)
{
	struct sv_error no_socket;

	*bound = (struct sv_address){ .port = 0 };
	own->count = 0;
	if (!*event->text || !sv_address_for_listening(bound, event->text, &no_socket))
		return false;
	sv_address_list_own(own, bound);
	return true;
}
