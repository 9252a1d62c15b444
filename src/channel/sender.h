/* The sending half of an answered call, for the thread that captures. It shares only atomics and
 * a wait-free queue with its channel, and may outlive both the call and the channel. */
#pragma once

#include "base/clock.h"
#include "net/transport.h"

#define SV_REPORT_MAX 0xfff

struct sv_sender;

/* Seals a packet. Call it every tick, from one thread at a time. Counters start at 0 and rise;
 * leave out those that were missed. In protocol 1 `counter` is the tick and `len` is
 * sv_voice_payload_bytes(); in 2 it is the number of the first frame, and `len` is free in every
 * suite. `departure` is when the datagram will be sent. Gives nothing, and false, if the connection
 * is over, the counter has not risen or the packet is too large for its path. Never blocks or
 * allocates (but for OpenSSL's kernels). */
SV_MUST_USE bool sv_sender_seal(struct sv_sender *sender, struct sv_datagram *out, uint32_t counter,
                                const uint8_t *payload, size_t len, sv_time departure);

/* Reception reports, which mean nothing to the channel. Any thread may call these. Ours, at most
 * SV_REPORT_MAX, rides in most packets; the peer's is its newest, or -1 before the first. */
void sv_sender_set_report(struct sv_sender *sender, unsigned report);
int sv_sender_peer_report(const struct sv_sender *sender);

/* Once no thread uses it any more. Takes NULL. */
void sv_sender_free(struct sv_sender *sender);
