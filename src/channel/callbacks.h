/* What the parts of a channel share: their way to the program that hosts them. */
#pragma once

#include "channel/channel.h"
#include "channel/handshake.h"

struct sv_callbacks {
	struct sv_channel_config config;
	struct sv_channel_stats stats;
	bool expects_one;
	struct sv_fingerprint expected;
};

static inline void sv_callbacks_send(const struct sv_callbacks *host, const struct sv_path *path,
                                     const struct sv_message *message)
{
	host->config.send(host->config.context, path, message->bytes, message->len);
}

static inline void sv_callbacks_tell(const struct sv_callbacks *host, const struct sv_event *event)
{
	host->config.event(host->config.context, event);
}

static inline bool sv_callbacks_expects(const struct sv_callbacks *host,
                                        const struct sv_fingerprint *peer)
{
	return !host->expects_one || sv_fingerprint_equal(&host->expected, peer);
}
