/* What an endpoint tells its program: events, statistics, and why a connection ended. */
#pragma once

#include "channel/channel.h"
#include "engine/events.h"

struct sv_call_peer;

struct svoice_peer sv_report_unknown_peer(void);
double sv_report_decibels(float level);

void sv_report_stats(struct svoice *endpoint, struct sv_stats_copy *copy);

/* Each adds the statistics of the moment. `peer` may be NULL. */
void sv_report_event(struct svoice *endpoint, const struct svoice_event *event);
void sv_report_peer(struct svoice *endpoint, enum svoice_event_kind kind,
                    const struct svoice_peer *peer);
void sv_report_problem(struct svoice *endpoint, enum svoice_event_kind kind,
                       const struct sv_error *problem);
void sv_report_notice(struct svoice *endpoint, const char *format, ...) SV_PRINTF(2);

/* Why a peer is not, or no longer, in the call. */
struct sv_ending {
	enum svoice_reason reason;
	enum sv_end_reason told; /* to the peer, if it is still connected */
	struct sv_error error;   /* its status is SV_EXIT_OK for a hang-up */
};

/* Of an ENDED event, of which only `reason` need be set. */
struct sv_ending sv_ending_of(const struct svoice *endpoint, const struct sv_call_peer *peer,
                              const struct sv_event *event);
struct sv_ending sv_ending_by_failure(const struct sv_error *failure);

/* From this end's side, of a TURNED_AWAY event or the like. */
struct sv_ending sv_ending_of_refusal(const struct sv_event *event);

void sv_report_ending(struct svoice *endpoint, enum svoice_event_kind kind,
                      const struct svoice_peer *peer, const struct sv_ending *ending);
