/* The names and facts that the sentences, the JSON and the live display of a call share. */
#pragma once

#include "cli/call/settings.h"
#include "net/address.h"

/* As in JSON. */
const char *sv_state_name(enum svoice_state state);
const char *sv_trust_name(enum svoice_trust trust);
const char *sv_path_name(enum svoice_path path);

/* For people: a word or two, and a phrase. */
const char *sv_path_words(enum svoice_path path);
const char *sv_path_description(enum svoice_path path);

/* For people: its saved name, or else what it is known by, which is not to be trusted. */
const char *sv_party_title(char text[static 300], const struct svoice_peer *peer);

/* An address without its port and brackets. Returns `text`. */
const char *sv_ip_text(char text[static 300], const char *address);

/* As 1:02:03 or 2:03. Returns `text`. */
const char *sv_stopwatch_text(char text[static 32], double duration);

/* Whether the words are still worth comparing. */
bool sv_party_needs_words(const struct svoice_peer *peer);

/* Whether an ENDED or LEFT event is of a ring here that nobody answered or declined. */
bool sv_is_missed_call(const struct svoice_event *event);

bool sv_saves_peers(const struct sv_call_settings *settings);
uint64_t sv_datagrams_dropped(const struct svoice_stats *stats);

/* Where a LISTENING event's socket is reached. False, with port 0 and no address, if it has none.
 */
bool sv_listening_addresses(struct sv_address *bound, struct sv_addresses *own,
                            const struct svoice_event *event);
