#include "channel/dialer.h"

/* Pauses on a path grow by half each time, until it carries a little under 9.6 kbit/s. */
#define FIRST_PAUSE (300 * SV_MS)
#define TIME_PER_BYTE (900 * SV_US)
#define IP_OVERHEAD 48
#define PAUSE_MAX (3 * SV_SECOND)

/* After so many HELLOs of version 1 the path may be too small for them. */
#define V1_TURNS 2
#define SKIPPING_TURNS 4

/* 1.0 reports the question to its user, so it is left until the end. */
#define ASK_VERSION_BEFORE_DEADLINE (3 * SV_SECOND)

#define RENEW_INTERVAL (SV_UNREACHABLE_AFTER - 2 * SV_SECOND)

static struct sv_attempt *attempt_of(struct sv_dialer *dialer, unsigned protocol)
{
	return &dialer->attempts[protocol - 1];
}

static void begin(struct sv_dialer *dialer, enum sv_pattern_id pattern, const uint8_t *psk)
{
	struct sv_attempt *attempt = attempt_of(dialer, sv_pattern_protocol(pattern));

	attempt->handshake = (struct sv_handshake){ .pattern = pattern, .own_id = dialer->own_id };
	attempt->is_live = sv_hello_write(&attempt->handshake, &attempt->hello,
	                                  dialer->shared->config.identity, &dialer->pin, psk);
}

static void expect(struct sv_dialer *dialer, struct sv_fingerprint fingerprint)
{
	dialer->expects_one = true;
	dialer->expected = fingerprint;
}

static void begin_pinned(struct sv_dialer *dialer, const struct sv_public_key *pin)
{
	dialer->pin = *pin;
	expect(dialer, sv_fingerprint_of(pin->call));
	begin(dialer, SV_PATTERN_SAVED, NULL);
}

static void begin_attempts(struct sv_dialer *dialer, const struct sv_dial *dial)
{
	const struct sv_public_key *pin = dial->peer;

	if (pin && !pin->has_v2_keys)
		pin = sv_shared_find_pin(dialer->shared, pin->call);
	if (sv_highest_protocol(dialer->shared->config.identity) == 1) {
		begin(dialer, SV_PATTERN_V1, NULL);
	} else if (dial->psk) {
		begin(dialer, SV_PATTERN_PAIRING, dial->psk);
	} else if (pin) {
		begin_pinned(dialer, pin);
	} else {
		begin(dialer, SV_PATTERN_V1, NULL);
		begin(dialer, SV_PATTERN_FIRST_CONTACT, NULL);
	}
}

struct sv_dialer *sv_dialer_new(const struct sv_shared *shared, sv_connection_id id,
                                const struct sv_dial *dial, sv_time now)
{
	struct sv_dialer *dialer = sv_guarded_new(sizeof *dialer);

	if (!dialer)
		return NULL;
	dialer->shared = shared;
	dialer->own_id = sv_random_id();
	dialer->deadline = dial->patience < SV_NEVER - now ? now + dial->patience : SV_NEVER;
	dialer->renew_at = now + RENEW_INTERVAL;
	dialer->needs_protocol_2 = dial->terms.is_group;
	dialer->failure = (struct sv_event){ .connection = id, .reason = SV_END_UNREACHABLE };
	if (dial->peer)
		expect(dialer, sv_fingerprint_of(dial->peer->call));
	else if (dial->fingerprint)
		expect(dialer, *dial->fingerprint);
	begin_attempts(dialer, dial);
	return dialer;
}

/* Paths */

static struct sv_dial_path *find_path(struct sv_dialer *dialer, const struct sv_path *path)
{
	for (size_t i = 0; i < dialer->path_count; i++)
		if (sv_path_equal(&dialer->paths[i].path, path))
			return &dialer->paths[i];
	return NULL;
}

static void restart(struct sv_dial_path *path, sv_time pause, sv_time now)
{
	path->began = path->due = now;
	path->pause = pause;
	path->turn = path->next_unit = path->units_replied = path->skips_until = 0;
}

void sv_dialer_add_path(struct sv_dialer *dialer, const struct sv_path *path, sv_time now)
{
	struct sv_dial_path *entry = find_path(dialer, path);

	if (!entry && dialer->path_count == SV_CONNECTION_PATHS_MAX)
		return;
	if (dialer->path_count == 0)
		dialer->failure.path = *path;
	if (!entry)
		entry = &dialer->paths[dialer->path_count++];
	*entry = (struct sv_dial_path){ .path = *path };
	restart(entry, FIRST_PAUSE, now);
}

void sv_dialer_drop_path(struct sv_dialer *dialer, const struct sv_path *path)
{
	struct sv_dial_path *entry = find_path(dialer, path);

	if (entry)
		*entry = dialer->paths[--dialer->path_count];
}

static bool is_multicast(const struct sv_dial_path *path)
{
	return sv_path_is_multicast(&path->path, &path->path.remote);
}

/* Sending */

/* The attempt whose turn it is on this path, or NULL if the path suits none. */
static const struct sv_attempt *choose(struct sv_dialer *dialer, const struct sv_dial_path *path)
{
	const struct sv_attempt *v1 = attempt_of(dialer, 1), *v2 = attempt_of(dialer, 2);
	bool takes_v1 = v1->is_live && sv_path_is_udp(&path->path) && !is_multicast(path);
	bool takes_v2 = v2->is_live &&
	                (!is_multicast(path) || v2->handshake.pattern != SV_PATTERN_FIRST_CONTACT);

	if (takes_v1 && (!takes_v2 || path->turn < V1_TURNS || path->turn % 3 == 1))
		return v1;
	return takes_v2 ? v2 : NULL;
}

static void pass_units(struct sv_dial_path *path, unsigned count)
{
	path->next_unit = path->next_unit + count < SV_UNITS ? path->next_unit + count : 0;
}

/* Not for long: a listener that has forgotten the handshake needs them all. */
static void skip_replied_units(struct sv_dial_path *path, unsigned count)
{
	unsigned missing = ~path->units_replied & ((1u << SV_UNITS) - 1);

	while (path->turn < path->skips_until && missing &&
	       !(missing >> path->next_unit & ((1u << count) - 1)))
		pass_units(path, count);
}

/* The first turn sends the whole HELLO. Later ones send one small part each, round and round,
 * which gets through a small path and does not flood a thin one. Returns the bytes sent. */
static size_t send_hello(const struct sv_dialer *dialer, struct sv_dial_path *path,
                         const struct sv_attempt *attempt)
{
	size_t size = path->turn ? SV_SMALL_DATAGRAM_MAX : sv_path_datagram_max(&path->path);
	unsigned count = sv_hello_units_within(&attempt->handshake, &attempt->hello, size);
	struct sv_wire_datagram datagram;
	size_t sent = 0;

	if (count == SV_UNITS)
		path->next_unit = 0;
	skip_replied_units(path, count);
	do {
		sv_part_write(&datagram, &attempt->handshake, &attempt->hello,
		              (struct sv_units){ path->next_unit, count }, path->cookie);
		sv_shared_send(dialer->shared, &path->path, &datagram);
		sent += datagram.len + IP_OVERHEAD;
		pass_units(path, count);
	} while (path->turn == 0 && path->next_unit != 0);
	return sent;
}

/* 1.0 answers a bare preamble of another version, which tells a small path from a dead one. */
static void ask_version(struct sv_dialer *dialer, const struct sv_dial_path *path)
{
	struct sv_wire_datagram datagram;
	struct sv_writer out = sv_writer_of(datagram.bytes, sizeof datagram.bytes);

	sv_write_preamble(&out, SV_TYPE_HELLO, SV_PROTOCOL_MAX, dialer->own_id);
	datagram.len = out.len;
	sv_shared_send(dialer->shared, &path->path, &datagram);
	dialer->has_asked_version = true;
}

static void take_turn(struct sv_dialer *dialer, struct sv_dial_path *path, sv_time now)
{
	const struct sv_attempt *attempt = choose(dialer, path);

	if (!attempt) {
		path->due = SV_NEVER;
		return;
	}
	sv_time thin_pause = (sv_time)send_hello(dialer, path, attempt) * TIME_PER_BYTE;

	if (attempt == attempt_of(dialer, 1) && path->turn >= V1_TURNS &&
	    dialer->failure.reason == SV_END_UNREACHABLE &&
	    dialer->deadline - now < ASK_VERSION_BEFORE_DEADLINE)
		ask_version(dialer, path);
	if (attempt == attempt_of(dialer, 1))
		path->v1_sent_at = now;
	else
		path->has_sent_v2 |= path->next_unit == 0;
	path->due = now + (path->turn ? SV_MIN(path->pause, thin_pause) : path->pause);
	path->pause = SV_MIN(path->pause + path->pause / 2, PAUSE_MAX);
	path->turn++;
}

/* A listener with another key would conclude from one endless HELLO that its replies are lost. */
static void renew_hellos(struct sv_dialer *dialer, sv_time now)
{
	dialer->renew_at = now + RENEW_INTERVAL;
	for (size_t i = 0; i < SV_COUNT(dialer->attempts); i++) {
		enum sv_pattern_id pattern = dialer->attempts[i].handshake.pattern;

		if (dialer->attempts[i].is_live && pattern <= SV_PATTERN_FIRST_CONTACT)
			begin(dialer, pattern, NULL);
	}
}

sv_time sv_dialer_tick(struct sv_dialer *dialer, sv_time now)
{
	sv_time due = dialer->deadline;

	if (now >= dialer->deadline) {
		dialer->outcome = SV_DIAL_FAILED;
		return SV_NEVER;
	}
	if (dialer->failure.reason == SV_END_WRONG_KEY && now >= dialer->renew_at)
		renew_hellos(dialer, now);
	for (size_t i = 0; i < dialer->path_count; i++) {
		if (now >= dialer->paths[i].due)
			take_turn(dialer, &dialer->paths[i], now);
		due = SV_MIN(due, dialer->paths[i].due);
	}
	return due;
}

/* Receiving */

/* Keeps the gravest sign, and tells of each kind once. */
static void note(struct sv_dialer *dialer, enum sv_end_reason reason, unsigned protocol,
                 const struct sv_path *from, struct sv_fingerprint fingerprint)
{
	struct sv_event *failure = &dialer->failure;

	if (failure->reason == reason || failure->reason == SV_END_WRONG_KEY ||
	    (failure->reason != SV_END_UNREACHABLE && reason != SV_END_WRONG_KEY))
		return;
	failure->kind = SV_EVENT_NOTICE;
	failure->reason = reason;
	failure->protocol = protocol;
	failure->path = *from;
	failure->fingerprint = fingerprint;
	sv_shared_tell(dialer->shared, failure);
}

/* Leaves version 1 for good, and first contact too if the listener turns out to be pinned. A slow
 * REPLY shows a thin link, where a HELLO that has been sent is probably still queued. */
static void upgrade(struct sv_dialer *dialer, const struct sv_public_key *pin,
                    const struct sv_dial_path *replied, sv_time now)
{
	sv_time round_trip = replied && replied->v1_sent_at ? now - replied->v1_sent_at : 0;
	sv_time pause = SV_CLAMP(2 * round_trip, FIRST_PAUSE, PAUSE_MAX);

	sv_wipe(attempt_of(dialer, 1), sizeof(struct sv_attempt));
	if (pin)
		begin_pinned(dialer, pin);
	for (struct sv_dial_path *path = dialer->paths; path < dialer->paths + dialer->path_count;
	     path++) {
		restart(path, pause, now);
		if (!pin && path == replied && path->has_sent_v2 && pause > FIRST_PAUSE)
			path->due += pause;
	}
	if (dialer->failure.reason == SV_END_WRONG_KEY)
		return;
	/* No notice: this is the usual course of a first call. */
	dialer->failure.reason = SV_END_DOWNGRADE;
	dialer->failure.protocol = 1;
	dialer->failure.fingerprint = sv_fingerprint_of(dialer->replied.noise.remote_static);
}

static void take_listener(struct sv_dialer *dialer, const struct sv_path *from, sv_time now)
{
	struct sv_handshake *handshake = &dialer->replied;
	struct sv_fingerprint shown = sv_fingerprint_of(handshake->noise.remote_static);
	const struct sv_dial_path *path = find_path(dialer, from);
	unsigned protocol = sv_pattern_protocol(handshake->pattern);

	if (dialer->expects_one && !sv_fingerprint_equal(&shown, &dialer->expected)) {
		note(dialer, SV_END_WRONG_KEY, protocol, from, shown);
		return;
	}
	bool may_be_pinned = attempt_of(dialer, 2)->is_live &&
	                     attempt_of(dialer, 2)->handshake.pattern == SV_PATTERN_FIRST_CONTACT;
	const struct sv_public_key *pin =
		may_be_pinned ? sv_shared_find_pin(dialer->shared, handshake->noise.remote_static)
			      : NULL;

	handshake->path = path ? path->path : *from;
	handshake->round_trip = path ? now - path->began : 0;
	if (pin || handshake->common_version > protocol) {
		upgrade(dialer, pin, path, now);
	} else if (protocol == 1 && dialer->needs_protocol_2) {
		note(dialer, SV_END_OTHER_VERSION, protocol, from, shown);
		/* The very peer that we want has said so. */
		if (dialer->expects_one)
			dialer->outcome = SV_DIAL_FAILED;
	} else {
		dialer->outcome = SV_DIAL_REPLIED;
	}
}

static struct sv_assembly *assembly_for(struct sv_dialer *dialer, const struct sv_part *part,
                                        const struct sv_path *from)
{
	struct sv_dial_reply *reply = NULL;

	for (size_t i = 0; i < SV_MIN(dialer->reply_count, SV_REPLIES_MAX); i++)
		if (sv_path_equal(&dialer->replies[i].from, from))
			reply = &dialer->replies[i];
	if (reply && sv_assembly_fits(&reply->assembly, part))
		return &reply->assembly;
	if (!reply)
		reply = &dialer->replies[dialer->reply_count++ % SV_REPLIES_MAX];
	reply->from = *from;
	reply->assembly.held = 0;
	return &reply->assembly;
}

/* On a thin link the rest of a REPLY takes about as long as its first part did. */
static void await_rest(struct sv_dial_path *path, unsigned held, sv_time now)
{
	if (!path)
		return;
	if (path->skips_until == 0)
		path->due = SV_MAX(path->due, now + SV_MIN((now - path->began) / 2, SV_RESEND_MAX));
	path->units_replied = held;
	path->skips_until = path->turn + SKIPPING_TURNS;
}

/* The path that a REPLY stands for, or NULL. Anyone who sees one can race a copy from elsewhere,
 * so its source counts only if we dialled that, or asked the whole LAN. */
static const struct sv_path *path_of_reply(struct sv_dialer *dialer, const struct sv_path *from)
{
	const struct sv_path *only = &dialer->paths[0].path;

	if (find_path(dialer, from))
		return from;
	for (size_t i = 0; i < dialer->path_count; i++)
		if (is_multicast(&dialer->paths[i]))
			return from->kind <= SV_PATH_IPV4 ? from : NULL;
	return dialer->path_count == 1 && only->transport == from->transport ? only : NULL;
}

static enum sv_verdict take_reply(struct sv_dialer *dialer, const uint8_t *bytes, size_t len,
                                  const struct sv_path *from, sv_time now)
{
	struct sv_assembly whole = { .held = 0 };
	struct sv_part part;

	if (!sv_part_read(&part, bytes, len))
		return SV_MALFORMED;
	const struct sv_attempt *attempt = attempt_of(dialer, part.protocol);

	from = path_of_reply(dialer, from);
	if (!attempt->is_live || !from)
		return SV_STRAY;
	if (part.protocol > 1 && !sv_part_has_mac(&part, attempt->handshake.reply_mac_key))
		return SV_FORGED;
	struct sv_assembly *assembly =
		part.protocol > 1 ? assembly_for(dialer, &part, from) : &whole;

	if (!sv_assembly_add(assembly, &part)) {
		await_rest(find_path(dialer, from), assembly->held, now);
		return SV_TAKEN;
	}
	assembly->held = 0;
	dialer->replied = attempt->handshake;
	if (!sv_reply_read(&dialer->replied, &assembly->message))
		return SV_FORGED;
	take_listener(dialer, from, now);
	return SV_TAKEN;
}

static enum sv_verdict take_cookie(struct sv_dialer *dialer, const uint8_t *cookie,
                                   const struct sv_path *from, sv_time now)
{
	const struct sv_dial_path *dialled = find_path(dialer, from);
	enum sv_verdict verdict = SV_STRAY;

	for (struct sv_dial_path *path = dialer->paths; path < dialer->paths + dialer->path_count;
	     path++) {
		if (dialled ? path != dialled : !is_multicast(path))
			continue;
		memcpy(path->cookie, cookie, sizeof path->cookie);
		/* Only the first is used at once: small cookies must not draw large messages. */
		if (!path->has_cookie)
			restart(path, FIRST_PAUSE, now);
		path->has_cookie = true;
		verdict = SV_TAKEN;
	}
	return verdict;
}

static void take_version(struct sv_dialer *dialer, unsigned version, const struct sv_path *from)
{
	enum sv_end_reason reason = SV_END_OTHER_VERSION;

	if (version == 1 && dialer->pin.has_v2_keys)
		reason = SV_END_DOWNGRADE;
	else if (version == 1 && dialer->has_asked_version)
		reason = SV_END_SMALL_PATH;
	else if (version >= 1 && version <= sv_highest_protocol(dialer->shared->config.identity))
		return;
	note(dialer, reason, version, from, dialer->expected);
}

enum sv_verdict sv_dialer_receive(struct sv_dialer *dialer, const uint8_t *bytes, size_t len,
                                  const struct sv_path *from, sv_time now)
{
	struct sv_reader in = sv_reader_of(bytes + SV_ADDRESSED_BYTES, len - SV_ADDRESSED_BYTES);
	struct sv_fingerprint shown;

	switch (bytes[0]) {
	case SV_TYPE_COOKIE:
		return in.len == SV_COOKIE_BYTES ? take_cookie(dialer, in.bytes, from, now)
		                                 : SV_MALFORMED;
	case SV_TYPE_VERSION:
		if (!sv_has_preamble(bytes))
			return SV_MALFORMED;
		take_version(dialer, sv_preamble_version(bytes), from);
		return SV_TAKEN;
	case SV_TYPE_KEY_HINT:
		sv_read_bytes(&in, shown.bytes, sizeof shown.bytes);
		if (!sv_read_all(&in) || !dialer->pin.has_v2_keys)
			return SV_MALFORMED;
		note(dialer, SV_END_WRONG_KEY, SV_PROTOCOL_MAX, from, shown);
		return SV_TAKEN;
	default:
		return take_reply(dialer, bytes, len, from, now);
	}
}
