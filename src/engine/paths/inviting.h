/* Either end of an invitation, from finding our addresses to a path. */
#pragma once

#include "engine/paths.h"
#include "engine/paths/transports.h"
#include "net/ice.h"
#include "net/stun.h"

enum sv_inviting_stage {
	SV_INVITING_IDLE,
	SV_INVITING_LOCATING, /* the STUN and TURN servers */
	SV_INVITING_GATHERING,
	SV_INVITING_AWAITING_REPLY,
	SV_INVITING_SEARCHING,
	SV_INVITING_OVER, /* met or failed */
	SV_INVITING_LINGERING,
};

struct sv_inviting {
	struct sv_transports *transports;
	struct sv_paths_callbacks callbacks;
	struct sv_fingerprint own;
	struct sv_address local;
	char stun[SV_HOST_TEXT_SIZE], turn[SV_HOST_TEXT_SIZE];
	struct sv_via_servers servers;

	enum sv_inviting_stage stage;
	uint64_t id;
	bool is_inviter, is_attended, waits_for_paste;
	sv_time deadline;
	struct sv_task *locating;
	struct sv_ice *ice; /* the transports own it */
	struct sv_code theirs;
};

/* On a zeroed `inviting`. Free it whatever the result. */
SV_MUST_USE bool sv_inviting_init(struct sv_inviting *inviting,
                                  const struct sv_paths_config *config,
                                  const struct sv_address *local, struct sv_transports *transports,
                                  struct sv_error *err);
void sv_inviting_free(struct sv_inviting *inviting);

/* As the inviter if `invitation` is NULL. */
SV_MUST_USE bool sv_inviting_start(struct sv_inviting *inviting, uint64_t id,
                                   const struct sv_code *invitation, bool is_attended,
                                   struct sv_error *err);
SV_MUST_USE bool sv_inviting_take_reply(struct sv_inviting *inviting, uint64_t id,
                                        const struct sv_code *reply, struct sv_error *err);

/* Its path lasts `until` then. */
void sv_inviting_forget(struct sv_inviting *inviting, uint64_t id, sv_time until);

sv_time sv_inviting_tick(struct sv_inviting *inviting, sv_time now);
