#include "channel/acceptor.h"

#include <sodium.h>

#include "channel/agreement.h"

/* About five seconds of a caller asking again as if we had not replied. */
#define UNREACHABLE_AFTER_REPEATS 16

/* A peer that calls again after so much silence has lost its end of the call. */
#define REDIAL_SILENCE (500 * SV_MS)

static const struct sv_rate notice_rate = { SV_SECOND, 5 };
static const struct sv_rate rumour_rate = { 10 * SV_SECOND, 1 };
static const struct sv_rate attempt_rate = { SV_SECOND / 20, 20 };

void sv_acceptor_init(struct sv_acceptor *acceptor, struct sv_callbacks *host,
                      struct sv_connection *connection, struct sv_closed_calls *closed_calls)
{
	acceptor->host = host;
	acceptor->connection = connection;
	acceptor->closed_calls = closed_calls;
	acceptor->next_expiry = SV_NEVER;
	sv_cookie_limiter_init(&acceptor->gate);
}

static void tell_rumour(struct sv_acceptor *acceptor, enum sv_end_reason reason, unsigned version,
                        const struct sv_path *from, sv_time now)
{
	struct sv_event event = {
		.kind = SV_EVENT_TURNED_AWAY, .reason = reason, .version = version, .path = *from
	};

	if (sv_bucket_take(&acceptor->rumours, rumour_rate, now))
		sv_callbacks_tell(acceptor->host, &event);
}

/* Message 1 */

static void hash_message1(uint8_t digest[static SV_SHA256_LEN], const uint8_t *bytes, size_t len)
{
	size_t after_cookie = SV_PREAMBLE_BYTES + SV_COOKIE_BYTES;

	sv_sha256(digest, bytes + after_cookie, len - after_cookie);
}

/* An old handshake is left to expire. If repeats kept it, a message 3 that was held back could ring
 * in its sender's name at any later time, and the keys would stay unwiped until then. */
static struct sv_half_open *find_repeat(struct sv_acceptor *acceptor, const uint8_t *bytes,
                                        size_t len, const struct sv_path *from, sv_time now)
{
	uint8_t digest[SV_SHA256_LEN];
	bool hashed = false;

	for (size_t i = 0; i < SV_HALF_OPEN_MAX; i++) {
		struct sv_half_open *visitor = &acceptor->seats[i];

		if (!visitor->present || visitor->handshake.peer_id != sv_preamble_id(bytes) ||
		    now - visitor->handshake.began >= SV_HALF_OPEN_LIFETIME ||
		    memcmp(&visitor->handshake.path, from, sizeof *from) != 0)
			continue;
		if (!hashed)
			hash_message1(digest, bytes, len);
		hashed = true;
		if (memcmp(digest, visitor->message1_hash, sizeof digest) == 0)
			return visitor;
	}
	return NULL;
}

static struct sv_half_open *find_id(struct sv_acceptor *acceptor, uint32_t id)
{
	for (size_t i = 0; i < SV_HALF_OPEN_MAX; i++)
		if (acceptor->seats[i].present && acceptor->seats[i].handshake.own_id == id)
			return &acceptor->seats[i];
	return NULL;
}

static uint32_t unused_id(struct sv_acceptor *acceptor)
{
	uint32_t id = sv_random_id();

	while (find_id(acceptor, id) || id == acceptor->connection->handshake.own_id)
		id = (id + 1) & SV_ID_MASK;
	return id;
}

static void reply(struct sv_acceptor *acceptor, struct sv_half_open *visitor, sv_time now)
{
	visitor->expires = now + SV_HALF_OPEN_LIFETIME;
	acceptor->next_expiry = SV_MIN(acceptor->next_expiry, visitor->expires);
	sv_callbacks_send(acceptor->host, &visitor->handshake.path, &visitor->message2);
}

static enum sv_verdict greet(struct sv_acceptor *acceptor, const uint8_t *bytes, size_t len,
                             const struct sv_path *from, sv_time now)
{
	struct sv_handshake *trial = &acceptor->trial;
	struct sv_greeting greeting;
	struct sv_message message2;

	if (!sv_message1_read(&trial->noise, acceptor->host->config.identity, bytes, len))
		return SV_MALFORMED;
	trial->own_id = greeting.listener_id = unused_id(acceptor);
	trial->peer_id = sv_preamble_id(bytes);
	trial->path = *from;
	trial->began = now;
	randombytes_buf(trial->opening, sizeof trial->opening);
	sv_words_commit(greeting.commitment, trial->opening);
	if (!sv_message2_write(&trial->noise, &message2, trial->peer_id, &greeting))
		return SV_MALFORMED;

	struct sv_half_open *visitor = &acceptor->seats[acceptor->arrivals++ % SV_HALF_OPEN_MAX];

	*visitor = (struct sv_half_open){ .present = true, .knocked = SV_NEVER };
	visitor->handshake = *trial;
	visitor->message2 = message2;
	hash_message1(visitor->message1_hash, bytes, len);
	reply(acceptor, visitor, now);
	return SV_TAKEN;
}

static enum sv_verdict take_newcomer(struct sv_acceptor *acceptor, const uint8_t *bytes, size_t len,
                                     const struct sv_path *from, sv_time now)
{
	struct sv_message cookie;
	enum sv_admission admission =
		sv_cookie_limiter_admit(&acceptor->gate, &from->remote, bytes + SV_PREAMBLE_BYTES,
	                                cookie.bytes + SV_ADDRESSED_BYTES, now);

	if (admission == SV_NEEDS_COOKIE) {
		sv_put_addressed(cookie.bytes, SV_TYPE_COOKIE, sv_preamble_id(bytes));
		cookie.len = SV_ADDRESSED_BYTES + SV_COOKIE_BYTES;
		sv_callbacks_send(acceptor->host, from, &cookie);
	}
	if (admission != SV_ADMITTED)
		return SV_THROTTLED;
	enum sv_verdict verdict = greet(acceptor, bytes, len, from, now);

	sv_wipe(&acceptor->trial, sizeof acceptor->trial);
	return verdict;
}

enum sv_verdict sv_acceptor_take_message1(struct sv_acceptor *acceptor, const uint8_t *bytes,
                                          size_t len, const struct sv_path *from, sv_time now)
{
	if (!sv_has_preamble(bytes, len))
		return SV_MALFORMED;
	if (sv_preamble_version(bytes) != SV_PROTOCOL_VERSION) {
		struct sv_message ours = { .len = SV_PREAMBLE_BYTES };

		sv_put_preamble(ours.bytes, SV_TYPE_VERSION, sv_preamble_id(bytes));
		sv_callbacks_send(acceptor->host, from, &ours);
		tell_rumour(acceptor, SV_END_OTHER_VERSION, sv_preamble_version(bytes), from, now);
		return SV_STRAY;
	}
	if (len < SV_MESSAGE1_BYTES)
		return SV_MALFORMED;
	struct sv_half_open *visitor = find_repeat(acceptor, bytes, len, from, now);

	if (!visitor)
		return take_newcomer(acceptor, bytes, len, from, now);
	reply(acceptor, visitor, now);
	if (++visitor->repeats == UNREACHABLE_AFTER_REPEATS)
		tell_rumour(acceptor, SV_END_UNREACHABLE, SV_PROTOCOL_VERSION, from, now);
	return SV_TAKEN;
}

/* Message 3 */

static void turn_away(struct sv_acceptor *acceptor, enum sv_end_reason reason,
                      enum sv_end_code code, const struct sv_suite *proposed, sv_time now)
{
	const struct sv_handshake *handshake = &acceptor->trial;
	const struct sv_suite *ours = acceptor->host->config.preferences.suite;
	struct sv_close_reason parting = { code, code == SV_CODE_REFUSED_SUITE ? ours : NULL,
		                           false };
	struct sv_call_secrets secrets;
	struct sv_control control;
	struct sv_event event = {
		.kind = SV_EVENT_TURNED_AWAY,
		.reason = reason,
		.path = handshake->path,
		.fingerprint = sv_fingerprint_of(handshake->noise.remote_static),
		.version = SV_PROTOCOL_VERSION,
		.suite = proposed,
	};

	sv_handshake_secrets(&secrets, &handshake->noise);
	sv_control_start(&control, &secrets, handshake->peer_id);
	sv_closed_calls_add(acceptor->closed_calls, acceptor->host, &control, handshake, parting,
	                    now);
	sv_wipe(&secrets, sizeof secrets);
	sv_wipe(&control, sizeof control);
	if (sv_bucket_take(&acceptor->notices, notice_rate, now))
		sv_callbacks_tell(acceptor->host, &event);
}

enum line {
	LINE_FREE,
	LINE_BUSY,
	LINE_UNSURE,
};

/* The present call may be dead and not have timed out. So a caller hears that we are busy only if
 * that call shows life after the knock; if it stays silent, it gives way. */
static enum line free_the_line(struct sv_acceptor *acceptor, struct sv_half_open *visitor,
                               const struct sv_public_key *caller, sv_time now)
{
	struct sv_connection *connection = acceptor->connection;

	if (connection->state == SV_CONNECTION_NONE)
		return LINE_FREE;
	sv_time last_heard = sv_connection_last_heard(connection);
	bool redials = sv_public_key_same_person(caller, &connection->peer);

	if (now - last_heard >= (redials ? REDIAL_SILENCE : SV_DEAF_AFTER)) {
		sv_connection_end(connection, SV_END_REPLACED, now);
		return LINE_FREE;
	}
	visitor->knocked = SV_MIN(visitor->knocked, now);
	/* Within a moment of the knock, its last packets may have been on their way. */
	bool alive = last_heard - visitor->knocked > SV_RESEND_MIN;

	return alive && !connection->wants_hang_up ? LINE_BUSY : LINE_UNSURE;
}

/* False if the caller has to knock again. */
static bool decide(struct sv_acceptor *acceptor, struct sv_half_open *visitor,
                   const struct sv_payload *payload, sv_time now)
{
	const struct sv_terms *preferences = &acceptor->host->config.preferences;
	const uint8_t *proved = acceptor->trial.noise.remote_static;
	const struct sv_suite *suite = sv_suite_take(payload);
	struct sv_fingerprint fingerprint = sv_fingerprint_of(proved);
	struct sv_public_key caller;
	struct sv_terms terms;

	if (!sv_callbacks_expects(acceptor->host, &fingerprint)) {
		turn_away(acceptor, SV_END_WRONG_KEY, SV_CODE_REJECTED, suite, now);
	} else if (payload->understood && !sv_suite_acceptable(preferences, suite)) {
		turn_away(acceptor, SV_END_REFUSED_SUITE, SV_CODE_REFUSED_SUITE, suite, now);
	} else if (!payload->understood || !sv_terms_decide(&terms, preferences, payload) ||
	           !sv_public_key_take(&caller, payload, proved)) {
		turn_away(acceptor, SV_END_REFUSED_TERMS, SV_CODE_REFUSED_TERMS, suite, now);
	} else {
		enum line line = free_the_line(acceptor, visitor, &caller, now);

		if (line == LINE_FREE)
			sv_connection_ring(acceptor->connection, acceptor->host,
			                   acceptor->closed_calls, &acceptor->trial, &caller,
			                   &terms, now);
		else if (line == LINE_BUSY)
			turn_away(acceptor, SV_END_BUSY, SV_CODE_BUSY, suite, now);
		return line != LINE_UNSURE;
	}
	return true;
}

enum sv_verdict sv_acceptor_take_message3(struct sv_acceptor *acceptor, const uint8_t *bytes,
                                          size_t len, sv_time now)
{
	struct sv_half_open *visitor = find_id(acceptor, sv_receiver_id(bytes));
	struct sv_payload payload;

	if (!visitor)
		return SV_STRAY;
	if (!sv_bucket_take(&visitor->attempts, attempt_rate, now))
		return SV_THROTTLED;
	acceptor->trial = visitor->handshake;
	bool authentic = sv_message3_read(&acceptor->trial.noise, &payload, bytes, len);

	if (authentic && decide(acceptor, visitor, &payload, now))
		sv_wipe(visitor, sizeof *visitor);
	sv_wipe(&acceptor->trial, sizeof acceptor->trial);
	return authentic ? SV_TAKEN : SV_FORGED;
}

sv_time sv_acceptor_tick(struct sv_acceptor *acceptor, sv_time now)
{
	if (now < acceptor->next_expiry)
		return acceptor->next_expiry;
	acceptor->next_expiry = SV_NEVER;
	for (size_t i = 0; i < SV_HALF_OPEN_MAX; i++) {
		struct sv_half_open *visitor = &acceptor->seats[i];

		if (visitor->present && now >= visitor->expires)
			sv_wipe(visitor, sizeof *visitor);
		if (visitor->present)
			acceptor->next_expiry = SV_MIN(acceptor->next_expiry, visitor->expires);
	}
	return acceptor->next_expiry;
}
