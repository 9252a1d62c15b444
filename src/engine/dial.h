/* Outgoing peers: what a target means, and dialling it. */
#pragma once

#include "engine/peer.h"

/* Reads NAME, HOST[:PORT], NAME@HOST[:PORT], CODE or NAME@CODE, where a public key may stand for
 * NAME. No I/O. */
SV_MUST_USE bool sv_target_parse(struct sv_target *target, const char *text,
                                 const struct sv_peers *saved, struct sv_error *err);

/* svoice_dial() and svoice_add(). `targets` follow each other, each with its NUL. */
void sv_dial_start_call(struct svoice *endpoint, const char *targets, size_t count);
void sv_dial_add(struct svoice *endpoint, const char *target);

/* A path to any peer, dialled or not. */
void sv_dial_found(struct svoice *endpoint, struct sv_call_peer *peer, const struct sv_path *path);

/* The invitation that `peer` accepted has led to a path. */
void sv_dial_met(struct svoice *endpoint, struct sv_call_peer *peer, const struct sv_path *path,
                 const struct sv_fingerprint *inviter);

/* Nothing is left to try. */
void sv_dial_failed(struct svoice *endpoint, struct sv_call_peer *peer, const struct sv_error *why);

/* Returns when it is next due. */
sv_time sv_dial_tick(struct svoice *endpoint, sv_time now);
