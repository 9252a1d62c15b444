#include "channel/lobby.h"

#include <sodium.h>

#include "channel/agreement.h"

/* About five seconds of a caller asking again as if we had not replied. */
#define UNREACHABLE_AFTER_REPEATS 16

/* A peer that calls again after so much silence has lost its end of the call. */
#define REDIAL_SILENCE (500 * SV_MS)

static const struct sv_rate notice_rate = { SV_SECOND, 5 };
static const struct sv_rate rumour_rate = { 10 * SV_SECOND, 1 };
static const struct sv_rate attempt_rate = { SV_SECOND / 20, 20 };

void sv_lobby_init(struct sv_lobby *lobby, struct sv_host *host, struct sv_session *session,
                   struct sv_farewells *farewells)
{
	lobby->host = host;
	lobby->session = session;
	lobby->farewells = farewells;
	lobby->next_expiry = SV_NEVER;
	sv_gate_init(&lobby->gate);
}

static void tell_rumour(struct sv_lobby *lobby, enum sv_end_reason reason, unsigned version,
                        const struct sv_path *from, sv_time now)
{
	struct sv_event event = {
		.kind = SV_EVENT_TURNED_AWAY, .reason = reason, .version = version, .path = *from
	};

	if (sv_bucket_take(&lobby->rumours, rumour_rate, now))
		sv_host_tell(lobby->host, &event);
}

/* Message 1 */

static void hash_message1(uint8_t digest[static SV_SHA256_LEN], const uint8_t *bytes, size_t len)
{
	size_t after_cookie = SV_PREAMBLE_BYTES + SV_COOKIE_BYTES;

	sv_sha256(digest, bytes + after_cookie, len - after_cookie);
}

/* An old handshake is left to expire. If repeats kept it, a message 3 that was held back could ring
 * in its sender's name at any later time, and the keys would stay unwiped until then. */
static struct sv_visitor *find_repeat(struct sv_lobby *lobby, const uint8_t *bytes, size_t len,
                                      const struct sv_path *from, sv_time now)
{
	uint8_t digest[SV_SHA256_LEN];
	bool hashed = false;

	for (size_t i = 0; i < SV_LOBBY_SEATS; i++) {
		struct sv_visitor *visitor = &lobby->seats[i];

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

static struct sv_visitor *find_id(struct sv_lobby *lobby, uint32_t id)
{
	for (size_t i = 0; i < SV_LOBBY_SEATS; i++)
		if (lobby->seats[i].present && lobby->seats[i].handshake.own_id == id)
			return &lobby->seats[i];
	return NULL;
}

static uint32_t unused_id(struct sv_lobby *lobby)
{
	uint32_t id = sv_random_id();

	while (find_id(lobby, id) || id == lobby->session->handshake.own_id)
		id = (id + 1) & SV_ID_MASK;
	return id;
}

static void reply(struct sv_lobby *lobby, struct sv_visitor *visitor, sv_time now)
{
	visitor->expires = now + SV_HALF_OPEN_LIFETIME;
	lobby->next_expiry = SV_MIN(lobby->next_expiry, visitor->expires);
	sv_host_send(lobby->host, &visitor->handshake.path, &visitor->message2);
}

static enum sv_verdict greet(struct sv_lobby *lobby, const uint8_t *bytes, size_t len,
                             const struct sv_path *from, sv_time now)
{
	struct sv_handshake *trial = &lobby->trial;
	struct sv_greeting greeting;
	struct sv_message message2;

	if (!sv_message1_read(&trial->noise, lobby->host->config.identity, bytes, len))
		return SV_MALFORMED;
	trial->own_id = greeting.listener_id = unused_id(lobby);
	trial->peer_id = sv_preamble_id(bytes);
	trial->path = *from;
	trial->began = now;
	randombytes_buf(trial->opening, sizeof trial->opening);
	sv_words_commit(greeting.commitment, trial->opening);
	if (!sv_message2_write(&trial->noise, &message2, trial->peer_id, &greeting))
		return SV_MALFORMED;

	struct sv_visitor *visitor = &lobby->seats[lobby->arrivals++ % SV_LOBBY_SEATS];

	*visitor = (struct sv_visitor){ .present = true, .knocked = SV_NEVER };
	visitor->handshake = *trial;
	visitor->message2 = message2;
	hash_message1(visitor->message1_hash, bytes, len);
	reply(lobby, visitor, now);
	return SV_TAKEN;
}

static enum sv_verdict take_newcomer(struct sv_lobby *lobby, const uint8_t *bytes, size_t len,
                                     const struct sv_path *from, sv_time now)
{
	struct sv_message cookie;
	enum sv_admission admission =
		sv_gate_admit(&lobby->gate, &from->remote, bytes + SV_PREAMBLE_BYTES,
	                      cookie.bytes + SV_ADDRESSED_BYTES, now);

	if (admission == SV_NEEDS_COOKIE) {
		sv_put_addressed(cookie.bytes, SV_TYPE_COOKIE, sv_preamble_id(bytes));
		cookie.len = SV_ADDRESSED_BYTES + SV_COOKIE_BYTES;
		sv_host_send(lobby->host, from, &cookie);
	}
	if (admission != SV_ADMITTED)
		return SV_THROTTLED;
	enum sv_verdict verdict = greet(lobby, bytes, len, from, now);

	sodium_memzero(&lobby->trial, sizeof lobby->trial);
	return verdict;
}

enum sv_verdict sv_lobby_take_message1(struct sv_lobby *lobby, const uint8_t *bytes, size_t len,
                                       const struct sv_path *from, sv_time now)
{
	if (!sv_has_preamble(bytes, len))
		return SV_MALFORMED;
	if (sv_preamble_version(bytes) != SV_PROTOCOL_VERSION) {
		struct sv_message ours = { .len = SV_PREAMBLE_BYTES };

		sv_put_preamble(ours.bytes, SV_TYPE_VERSION, sv_preamble_id(bytes));
		sv_host_send(lobby->host, from, &ours);
		tell_rumour(lobby, SV_END_OTHER_VERSION, sv_preamble_version(bytes), from, now);
		return SV_STRAY;
	}
	if (len < SV_MESSAGE1_BYTES)
		return SV_MALFORMED;
	struct sv_visitor *visitor = find_repeat(lobby, bytes, len, from, now);

	if (!visitor)
		return take_newcomer(lobby, bytes, len, from, now);
	reply(lobby, visitor, now);
	if (++visitor->repeats == UNREACHABLE_AFTER_REPEATS)
		tell_rumour(lobby, SV_END_UNREACHABLE, SV_PROTOCOL_VERSION, from, now);
	return SV_TAKEN;
}

/* Message 3 */

static void turn_away(struct sv_lobby *lobby, enum sv_end_reason reason, enum sv_end_code code,
                      const struct sv_suite *proposed, sv_time now)
{
	const struct sv_handshake *handshake = &lobby->trial;
	const struct sv_suite *ours = lobby->host->config.wishes.suite;
	struct sv_parting parting = { code, code == SV_CODE_REFUSED_SUITE ? ours : NULL, false };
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
	sv_farewell_bid(lobby->farewells, lobby->host, &control, handshake, parting, now);
	sodium_memzero(&secrets, sizeof secrets);
	sodium_memzero(&control, sizeof control);
	if (sv_bucket_take(&lobby->notices, notice_rate, now))
		sv_host_tell(lobby->host, &event);
}

enum line {
	LINE_FREE,
	LINE_BUSY,
	LINE_UNSURE,
};

/* The present call may be dead and not have timed out. So a caller hears that we are busy only if
 * that call shows life after the knock; if it stays silent, it gives way. */
static enum line free_the_line(struct sv_lobby *lobby, struct sv_visitor *visitor,
                               const struct sv_public_key *caller, sv_time now)
{
	struct sv_session *session = lobby->session;

	if (session->state == SV_SESSION_NONE)
		return LINE_FREE;
	sv_time last_heard = sv_session_last_heard(session);
	bool redials = sv_public_key_same_person(caller, &session->peer);

	if (now - last_heard >= (redials ? REDIAL_SILENCE : SV_DEAF_AFTER)) {
		sv_session_end(session, SV_END_REPLACED, now);
		return LINE_FREE;
	}
	visitor->knocked = SV_MIN(visitor->knocked, now);
	/* Within a moment of the knock, its last packets may have been on their way. */
	bool alive = last_heard - visitor->knocked > SV_RESEND_MIN;

	return alive && !session->wants_hang_up ? LINE_BUSY : LINE_UNSURE;
}

/* False if the caller has to knock again. */
static bool decide(struct sv_lobby *lobby, struct sv_visitor *visitor,
                   const struct sv_payload *payload, sv_time now)
{
	const struct sv_terms *wishes = &lobby->host->config.wishes;
	const uint8_t *proved = lobby->trial.noise.remote_static;
	const struct sv_suite *suite = sv_suite_take(payload);
	struct sv_fingerprint fingerprint = sv_fingerprint_of(proved);
	struct sv_public_key caller;
	struct sv_terms terms;

	if (!sv_host_expects(lobby->host, &fingerprint)) {
		turn_away(lobby, SV_END_WRONG_KEY, SV_CODE_REJECTED, suite, now);
	} else if (payload->understood && !sv_suite_acceptable(wishes, suite)) {
		turn_away(lobby, SV_END_REFUSED_SUITE, SV_CODE_REFUSED_SUITE, suite, now);
	} else if (!payload->understood || !sv_terms_decide(&terms, wishes, payload) ||
	           !sv_public_key_take(&caller, payload, proved)) {
		turn_away(lobby, SV_END_REFUSED_TERMS, SV_CODE_REFUSED_TERMS, suite, now);
	} else {
		enum line line = free_the_line(lobby, visitor, &caller, now);

		if (line == LINE_FREE)
			sv_session_ring(lobby->session, lobby->host, lobby->farewells,
			                &lobby->trial, &caller, &terms, now);
		else if (line == LINE_BUSY)
			turn_away(lobby, SV_END_BUSY, SV_CODE_BUSY, suite, now);
		return line != LINE_UNSURE;
	}
	return true;
}

enum sv_verdict sv_lobby_take_message3(struct sv_lobby *lobby, const uint8_t *bytes, size_t len,
                                       sv_time now)
{
	struct sv_visitor *visitor = find_id(lobby, sv_receiver_id(bytes));
	struct sv_payload payload;

	if (!visitor)
		return SV_STRAY;
	if (!sv_bucket_take(&visitor->attempts, attempt_rate, now))
		return SV_THROTTLED;
	lobby->trial = visitor->handshake;
	bool authentic = sv_message3_read(&lobby->trial.noise, &payload, bytes, len);

	if (authentic && decide(lobby, visitor, &payload, now))
		sodium_memzero(visitor, sizeof *visitor);
	sodium_memzero(&lobby->trial, sizeof lobby->trial);
	return authentic ? SV_TAKEN : SV_FORGED;
}

sv_time sv_lobby_tick(struct sv_lobby *lobby, sv_time now)
{
	if (now < lobby->next_expiry)
		return lobby->next_expiry;
	lobby->next_expiry = SV_NEVER;
	for (size_t i = 0; i < SV_LOBBY_SEATS; i++) {
		struct sv_visitor *visitor = &lobby->seats[i];

		if (visitor->present && now >= visitor->expires)
			sodium_memzero(visitor, sizeof *visitor);
		if (visitor->present)
			lobby->next_expiry = SV_MIN(lobby->next_expiry, visitor->expires);
	}
	return lobby->next_expiry;
}
