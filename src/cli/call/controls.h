/* What keys, lines and signals do in a call. */
#pragma once

#include "cli/call/loop.h"

/* Obeys all that the console has. */
void sv_controls_run(struct sv_call_loop *loop);

/* Opens and closes the prompts that events call for. */
void sv_controls_take_event(struct sv_call_loop *loop, const struct svoice_event *event);

/* The one whom keys act on: that chosen by number, or else the first whose words are still to be
 * compared, or else the first who talks. NULL if nobody does. */
const struct svoice_peer *sv_controls_selected(const struct sv_call_loop *loop,
                                               const struct svoice_stats *stats);

/* How many wait to be answered. */
size_t sv_controls_ring_count(const struct svoice_stats *stats);
