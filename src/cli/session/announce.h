/* The events of a call, told twice: in words on standard error and, with --json, as one object a
 * line on standard output. The manual lists the events and their keys. */
#pragma once

#include "cli/json.h"
#include "cli/session/state.h"

void sv_announce_as_json(bool is_wanted);

/* Begins an event, and yields false if JSON is not wanted. End it with sv_json_end(). */
SV_MUST_USE bool sv_announce_event(struct sv_json *json, const char *name);

void sv_announce_listening(const struct sv_address *bound, const struct sv_identity *identity);
void sv_announce_calling(const char *whom);
void sv_announce_ringing(const struct sv_call_state *call, bool needs_answer);
void sv_announce_connected(const struct sv_call_state *call, const struct sv_terms *preferences);
void sv_announce_verified(const struct sv_party *party, bool is_saved);
void sv_announce_mute(bool is_muted);
void sv_announce_moved(const struct sv_call_state *call);
void sv_announce_flow(const struct sv_call_state *call);
void sv_announce_device(const char *kind, const char *name, enum sv_device_news news);
void sv_announce_turned_away(const struct sv_event *event);
void sv_announce_summary(const struct sv_call_state *call);

/* For what went wrong without ending the program. */
void sv_announce_problem(const struct sv_error *problem);
