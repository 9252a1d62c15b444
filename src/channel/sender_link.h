/* A sender as its channel sees it. */
#pragma once

#include "channel/inband.h"
#include "channel/packet.h"
#include "channel/roaming.h"
#include "channel/sender.h"
#include "channel/terms.h"

/* It has two holders: the channel, which lets go with sv_sender_close(), and whoever seals, who
 * does so with sv_sender_free(). NULL if memory is short. */
SV_MUST_USE struct sv_sender *sv_sender_new(const struct sv_terms *terms, uint32_t peer_id,
                                            const uint8_t chain[static SV_SECRET_BYTES],
                                            const union sv_frame_public *peer_key,
                                            const struct sv_route *route);
void sv_sender_close(struct sv_sender *sender);

struct sv_inband *sv_sender_inband(struct sv_sender *sender);

/* False if the sealing thread has yet to collect earlier routes: try again later. */
SV_MUST_USE bool sv_sender_reroute(struct sv_sender *sender, const struct sv_route *route);
