/* What happens in a call, as sentences on standard error and, if asked, JSON on standard output. */
#pragma once

#include "cli/call/settings.h"

/* Call first. Keeps the settings, which need not have been read yet. */
void sv_announce_for(const struct sv_call_settings *given);

/* Leaves out the error of an ENDED event, which may be the program's outcome. */
void sv_announce_event(const struct svoice_event *event);

void sv_announce_problem(const struct sv_error *problem);

/* Whether an ENDED or LEFT event is of a ring here that nobody answered or declined. */
bool sv_is_missed_call(const struct svoice_event *event);

/* For people: its saved name, or else what it is known by, which is not to be trusted. */
const char *sv_party_title(char text[static 300], const struct svoice_peer *peer);
const char *sv_path_words(enum svoice_path path);

/* Whether the words are still worth comparing. */
bool sv_party_needs_words(const struct svoice_peer *peer);

/* As 1:02:03 or 2:03. Returns `text`. */
const char *sv_stopwatch_text(char text[static 32], double duration);
