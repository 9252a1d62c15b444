#include "channel/channel.h"

#include <sodium.h>

#include "channel/acceptor.h"
#include "channel/dialer.h"

/* Each answer lets someone in the middle try once for matching words. */
static const struct sv_rate answer_rate = { SV_SECOND / 2, 20 };

struct sv_channel {
	struct sv_callbacks host;
	struct sv_closed_calls closed_calls;
	struct sv_connection connection;
	struct sv_dialer dialer;
	struct sv_bucket answers;
	struct sv_acceptor *acceptor; /* NULL at a caller */
};

/* Locked, left out of core dumps, and wiped when freed. */
static void *guarded_zeroes(size_t size)
{
	void *memory = sodium_malloc(size);

	return memory ? memset(memory, 0, size) : NULL;
}

struct sv_channel *sv_channel_new(const struct sv_channel_config *config)
{
	struct sv_channel *channel = guarded_zeroes(sizeof *channel);

	if (!channel)
		return NULL;
	channel->host.config = *config;
	if (!config->listens) {
		if (!config->preferences.suite)
			channel->host.config.preferences.suite = SV_SUITE_DEFAULT;
		return channel;
	}
	channel->acceptor = guarded_zeroes(sizeof *channel->acceptor);
	if (!channel->acceptor) {
		sodium_free(channel);
		return NULL;
	}
	sv_acceptor_init(channel->acceptor, &channel->host, &channel->connection,
	                 &channel->closed_calls);
	return channel;
}

void sv_channel_free(struct sv_channel *channel)
{
	if (!channel)
		return;
	sv_connection_drop(&channel->connection);
	sodium_free(channel->acceptor);
	sodium_free(channel);
}

void sv_channel_expect(struct sv_channel *channel, const struct sv_fingerprint *peer)
{
	channel->host.expects_one = peer != NULL;
	if (peer)
		channel->host.expected = *peer;
}

static bool has_call(const struct sv_channel *channel)
{
	return channel->connection.state != SV_CONNECTION_NONE;
}

void sv_channel_dial(struct sv_channel *channel, const struct sv_path *candidates, size_t count,
                     sv_time patience, sv_time now)
{
	if (!channel->acceptor && !channel->dialer.active && !has_call(channel))
		sv_dialer_start(&channel->dialer, &channel->host, candidates, count, patience, now);
}

void sv_channel_answer(struct sv_channel *channel)
{
	channel->connection.wants_answer = has_call(channel);
}

void sv_channel_hang_up(struct sv_channel *channel)
{
	channel->connection.wants_hang_up = has_call(channel);
	channel->dialer.wants_hang_up = channel->dialer.active;
}

static enum sv_verdict take_call_datagram(struct sv_channel *channel, const uint8_t *bytes,
                                          size_t len, const struct sv_path *from, sv_time now)
{
	uint32_t id = sv_receiver_id(bytes);
	bool is_message3 = bytes[0] == SV_TYPE_MESSAGE3;
	enum sv_verdict verdict = SV_STRAY;

	if (has_call(channel) && id == channel->connection.handshake.own_id)
		return is_message3
		               ? SV_REPLAYED
		               : sv_connection_receive(&channel->connection, bytes, len, from, now);
	if (is_message3 && channel->acceptor)
		verdict = sv_acceptor_take_message3(channel->acceptor, bytes, len, now);
	if (verdict == SV_STRAY)
		sv_closed_calls_repeat(&channel->closed_calls, &channel->host, id, now);
	return verdict;
}

static enum sv_verdict take(struct sv_channel *channel, const uint8_t *bytes, size_t len,
                            const struct sv_path *from, sv_time now)
{
	if (len < SV_HEADER_BYTES || len > SV_DATAGRAM_MAX)
		return SV_MALFORMED;
	switch (bytes[0]) {
	case SV_TYPE_MESSAGE1:
		return channel->acceptor
		               ? sv_acceptor_take_message1(channel->acceptor, bytes, len, from, now)
		               : SV_STRAY;
	case SV_TYPE_MESSAGE2:
		return sv_dialer_take_message2(&channel->dialer, &channel->connection,
		                               &channel->closed_calls, bytes, len, from, now);
	case SV_TYPE_COOKIE:
		return sv_dialer_take_cookie(&channel->dialer, bytes, len, from);
	case SV_TYPE_VERSION:
		return sv_dialer_take_version(&channel->dialer, bytes, len, from, now);
	case SV_TYPE_MESSAGE3:
	case SV_TYPE_CONTROL:
	case SV_TYPE_VOICE:
		return take_call_datagram(channel, bytes, len, from, now);
	default:
		return SV_MALFORMED;
	}
}

void sv_channel_receive(struct sv_channel *channel, const uint8_t *bytes, size_t len,
                        const struct sv_path *from, sv_time now)
{
	struct sv_channel_stats *stats = &channel->host.stats;
	enum sv_verdict verdict = take(channel, bytes, len, from, now);

	stats->malformed += verdict == SV_MALFORMED;
	stats->stray += verdict == SV_STRAY;
	stats->forged += verdict == SV_FORGED;
	stats->replayed += verdict == SV_REPLAYED;
	stats->throttled += verdict == SV_THROTTLED;
}

static sv_time answer_if_due(struct sv_channel *channel, sv_time now)
{
	if (!sv_connection_can_answer(&channel->connection))
		return SV_NEVER;
	if (!sv_bucket_take(&channel->answers, answer_rate, now))
		return sv_bucket_due(&channel->answers, answer_rate);
	sv_connection_answer(&channel->connection, now);
	return SV_NEVER;
}

sv_time sv_channel_tick(struct sv_channel *channel, sv_time now)
{
	sv_time answer_due = answer_if_due(channel, now);
	sv_time connection_due = sv_connection_tick(&channel->connection, now);
	sv_time handshake_due = channel->acceptor ? sv_acceptor_tick(channel->acceptor, now)
	                                          : sv_dialer_tick(&channel->dialer, now);
	sv_time due = SV_MIN(answer_due, connection_due);

	return SV_MIN(due, handshake_due);
}

struct sv_channel_stats sv_channel_stats(const struct sv_channel *channel)
{
	return channel->host.stats;
}
