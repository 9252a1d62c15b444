#include "channel/acceptor.h"

static const struct sv_rate hint_rate = { SV_SECOND / 10, 10 };
static const struct sv_rate notice_rate = { 10 * SV_SECOND, 1 };
static const struct sv_rate attempt_rate = { SV_SECOND / 20, 20 };

struct sv_half_open {
	sv_time expires;
	struct sv_bucket attempts[2]; /* at CONFIRM: by other paths, and by that of the HELLO */
	unsigned longest_part;        /* in units */
	struct sv_handshake handshake;
	struct sv_assembly hello;
	struct sv_noise_message reply; /* empty until the HELLO is whole */
};

static void forget(struct sv_half_open **place)
{
	sodium_free(*place);
	*place = NULL;
}

void sv_acceptor_init(struct sv_acceptor *acceptor, struct sv_shared *shared)
{
	acceptor->shared = shared;
	acceptor->next_expiry = SV_NEVER;
	sv_cookie_limiter_init(&acceptor->limiter);
}

void sv_acceptor_clear(struct sv_acceptor *acceptor)
{
	for (size_t i = 0; i < SV_HALF_OPEN_MAX; i++)
		forget(&acceptor->half_open[i]);
}

/* Who is accepted */

/* Whether one who knows nothing of us may have a reply. A whole LAN would answer a multicast. */
static bool is_open_to(const struct sv_acceptor *acceptor, const struct sv_path *from)
{
	return acceptor->listening.listens && !acceptor->listening.is_silent &&
	       !sv_path_is_multicast(from, &from->local);
}

static bool accepts(const struct sv_acceptor *acceptor, enum sv_pattern_id pattern,
                    const struct sv_path *from)
{
	bool is_member = from->kind == SV_PATH_HOST;

	if (sv_pattern_protocol(pattern) > sv_highest_protocol(acceptor->shared->config.identity))
		return false;
	switch (pattern) {
	case SV_PATTERN_V1:
		return is_open_to(acceptor, from) && sv_path_is_udp(from);
	case SV_PATTERN_FIRST_CONTACT:
		return is_open_to(acceptor, from) || is_member;
	case SV_PATTERN_PAIRING:
		return acceptor->listening.psk != NULL;
	default:
		return acceptor->listening.listens || is_member;
	}
}

void sv_acceptor_listen(struct sv_acceptor *acceptor, const struct sv_listening *listening)
{
	bool keeps_psk =
		listening->psk && sodium_memcmp(acceptor->psk, listening->psk, SV_PSK_BYTES) == 0;

	acceptor->listening = *listening;
	sv_wipe(acceptor->psk, sizeof acceptor->psk);
	if (listening->psk)
		acceptor->listening.psk = memcpy(acceptor->psk, listening->psk, SV_PSK_BYTES);
	for (enum sv_pattern_id pattern = 0; pattern < SV_COUNT(acceptor->mac_keys); pattern++)
		sv_hello_mac_key(acceptor->mac_keys[pattern], pattern,
		                 &acceptor->shared->config.identity->public_key, acceptor->psk);
	for (size_t i = 0; i < SV_HALF_OPEN_MAX; i++) {
		const struct sv_half_open *open = acceptor->half_open[i];

		if (open && (!accepts(acceptor, open->handshake.pattern, &open->handshake.path) ||
		             (open->handshake.pattern == SV_PATTERN_PAIRING && !keeps_psk)))
			forget(&acceptor->half_open[i]);
	}
}

/* The MAC tells the patterns of version 2 apart, before anything is kept. */
static bool find_pattern(const struct sv_acceptor *acceptor, enum sv_pattern_id *pattern,
                         const struct sv_part *part, const struct sv_path *from)
{
	for (*pattern = 0; *pattern < SV_COUNT(acceptor->mac_keys); ++*pattern)
		if (sv_pattern_hello_type(*pattern) == part->datagram[0] &&
		    sv_pattern_protocol(*pattern) == part->protocol &&
		    accepts(acceptor, *pattern, from) &&
		    (part->protocol == 1 || sv_part_has_mac(part, acceptor->mac_keys[*pattern])))
			return true;
	return false;
}

/* Replies that prove nothing, and are no longer than what draws them */

static void send_short(const struct sv_acceptor *acceptor, const struct sv_path *to,
                       enum sv_datagram_type type, uint32_t caller_id, const uint8_t value[16])
{
	struct sv_wire_datagram datagram;
	struct sv_writer out = sv_writer_of(datagram.bytes, sizeof datagram.bytes);

	sv_write_addressed(&out, type, caller_id);
	sv_write_bytes(&out, value, 16);
	datagram.len = out.len;
	sv_shared_send(acceptor->shared, to, &datagram);
}

static bool may_hint(struct sv_acceptor *acceptor, const struct sv_path *from, sv_time now)
{
	return is_open_to(acceptor, from) && sv_bucket_take(&acceptor->hints, hint_rate, now);
}

static void tell_notice(struct sv_acceptor *acceptor, enum sv_end_reason reason, unsigned protocol,
                        const struct sv_path *from, sv_time now)
{
	struct sv_event event = {
		.kind = SV_EVENT_TURNED_AWAY, .reason = reason, .protocol = protocol, .path = *from
	};

	if (sv_bucket_take(&acceptor->notices, notice_rate, now))
		sv_shared_tell(acceptor->shared, &event);
}

static void hint_version(struct sv_acceptor *acceptor, const uint8_t *hello,
                         const struct sv_path *from, sv_time now)
{
	struct sv_wire_datagram datagram;
	struct sv_writer out = sv_writer_of(datagram.bytes, sizeof datagram.bytes);

	if (!may_hint(acceptor, from, now))
		return;
	sv_write_preamble(&out, SV_TYPE_VERSION,
	                  sv_highest_protocol(acceptor->shared->config.identity),
	                  sv_preamble_id(hello));
	datagram.len = out.len;
	sv_shared_send(acceptor->shared, from, &datagram);
	tell_notice(acceptor, SV_END_OTHER_VERSION, sv_preamble_version(hello), from, now);
}

static void hint_key(struct sv_acceptor *acceptor, const struct sv_part *part,
                     const struct sv_path *from, sv_time now)
{
	if (part->datagram[0] != SV_TYPE_HELLO || part->protocol == 1 ||
	    !may_hint(acceptor, from, now))
		return;
	struct sv_fingerprint ours =
		sv_fingerprint_of(acceptor->shared->config.identity->public_key.call);

	send_short(acceptor, from, SV_TYPE_KEY_HINT, part->caller_id, ours.bytes);
}

/* HELLO */

/* Someone who sees the path can send altered parts, so several handshakes may fit: the newest that
 * is unfinished comes first. An old one is left to expire. If repeats kept it, a CONFIRM that was
 * held back could ring in its sender's name at any later time. */
static struct sv_half_open **find_fitting(struct sv_acceptor *acceptor, enum sv_pattern_id pattern,
                                          const struct sv_part *part, const struct sv_path *from,
                                          sv_time now)
{
	struct sv_half_open **replied = NULL;

	for (size_t age = 1; age <= SV_HALF_OPEN_MAX; age++) {
		struct sv_half_open **place =
			&acceptor->half_open[(acceptor->arrivals - age) % SV_HALF_OPEN_MAX];
		const struct sv_half_open *open = *place;

		if (!open || open->handshake.peer_id != part->caller_id ||
		    open->handshake.pattern != pattern ||
		    now - open->handshake.began >= SV_HALF_OPEN_LIFETIME ||
		    !sv_path_equal(&open->handshake.path, from) ||
		    !sv_address_equal(&open->handshake.path.local, &from->local) ||
		    !sv_assembly_fits(&open->hello, part))
			continue;
		if (open->reply.len == 0)
			return place;
		replied = replied ? replied : place;
	}
	return replied;
}

static struct sv_half_open **find_id(struct sv_acceptor *acceptor, uint32_t id)
{
	for (size_t i = 0; i < SV_HALF_OPEN_MAX; i++)
		if (acceptor->half_open[i] && acceptor->half_open[i]->handshake.own_id == id)
			return &acceptor->half_open[i];
	return NULL;
}

static struct sv_half_open **admit(struct sv_acceptor *acceptor, enum sv_pattern_id pattern,
                                   const struct sv_part *part, const struct sv_path *from,
                                   sv_time now)
{
	uint8_t cookie[SV_COOKIE_BYTES];
	enum sv_cookie_verdict admission = sv_cookie_limiter_admit(
		&acceptor->limiter, from, part, pattern > SV_PATTERN_FIRST_CONTACT, cookie, now);

	if (admission == SV_NEEDS_COOKIE)
		send_short(acceptor, from, SV_TYPE_COOKIE, part->caller_id, cookie);
	struct sv_half_open *open = admission == SV_ADMITTED ? sv_guarded_new(sizeof *open) : NULL;

	if (!open)
		return NULL;
	struct sv_half_open **place = &acceptor->half_open[acceptor->arrivals++ % SV_HALF_OPEN_MAX];
	uint32_t id = sv_random_id();

	while (find_id(acceptor, id))
		id = (id + 1) & SV_ID_MASK;
	open->handshake.pattern = pattern;
	open->handshake.own_id = id;
	open->handshake.peer_id = part->caller_id;
	open->handshake.path = *from;
	open->handshake.began = now;
	forget(place);
	*place = open;
	return place;
}

static bool make_reply(const struct sv_acceptor *acceptor, struct sv_half_open *open)
{
	struct sv_handshake *handshake = &open->handshake;

	if (!sv_hello_read(handshake, &open->hello.message, acceptor->shared->config.identity,
	                   acceptor->psk))
		return false;
	const struct sv_public_key *pin =
		handshake->pattern == SV_PATTERN_SAVED
			? sv_shared_find_pin(acceptor->shared, handshake->noise.remote_static)
			: NULL;

	return sv_reply_write(handshake, &open->reply, pin);
}

static void send_reply(const struct sv_acceptor *acceptor, const struct sv_half_open *open,
                       struct sv_units units)
{
	struct sv_wire_datagram datagram;

	sv_part_write(&datagram, &open->handshake, &open->reply, units, NULL);
	sv_shared_send(acceptor->shared, &open->handshake.path, &datagram);
}

/* The REPLY is cut as the HELLO was, and a repeated part draws only the same units. So it suits
 * the path, and is never the larger. */
static enum sv_verdict take_part(struct sv_acceptor *acceptor, struct sv_half_open **place,
                                 const struct sv_part *part, sv_time now)
{
	struct sv_half_open *open = *place;

	open->expires = now + SV_HALF_OPEN_LIFETIME;
	open->longest_part = SV_MAX(open->longest_part, part->units.count);
	acceptor->next_expiry = SV_MIN(acceptor->next_expiry, open->expires);
	if (open->reply.len) {
		send_reply(acceptor, open, part->units);
		if (now - open->handshake.began >= SV_UNREACHABLE_AFTER)
			tell_notice(acceptor, SV_END_UNREACHABLE, part->protocol,
			            &open->handshake.path, now);
	} else if (sv_assembly_add(&open->hello, part)) {
		if (!make_reply(acceptor, open)) {
			forget(place);
			return SV_MALFORMED;
		}
		for (unsigned first = 0; first < SV_UNITS; first += open->longest_part)
			send_reply(acceptor, open, (struct sv_units){ first, open->longest_part });
	}
	return SV_TAKEN;
}

enum sv_verdict sv_acceptor_take_hello(struct sv_acceptor *acceptor, const uint8_t *bytes,
                                       size_t len, const struct sv_path *from, sv_time now)
{
	unsigned version = sv_preamble_version(bytes);
	enum sv_pattern_id pattern;
	struct sv_part part;

	if (bytes[0] == SV_TYPE_HELLO && sv_has_preamble(bytes) &&
	    (version == 0 || version > sv_highest_protocol(acceptor->shared->config.identity))) {
		hint_version(acceptor, bytes, from, now);
		return SV_STRAY;
	}
	if (!sv_part_read(&part, bytes, len))
		return SV_MALFORMED;
	if (!find_pattern(acceptor, &pattern, &part, from)) {
		hint_key(acceptor, &part, from, now);
		return SV_STRAY;
	}
	struct sv_half_open **place = find_fitting(acceptor, pattern, &part, from, now);

	if (!place)
		place = admit(acceptor, pattern, &part, from, now);
	return place ? take_part(acceptor, place, &part, now) : SV_THROTTLED;
}

/* CONFIRM */

enum sv_verdict sv_acceptor_take_confirm(struct sv_acceptor *acceptor,
                                         struct sv_handshake *finished,
                                         struct sv_handshake_payload *payload, const uint8_t *bytes,
                                         size_t len, const struct sv_path *from, sv_time now)
{
	struct sv_half_open **place = find_id(acceptor, sv_receiver_id(bytes));

	if (!place || (*place)->reply.len == 0)
		return SV_STRAY;
	bool is_same_path = sv_path_equal(from, &(*place)->handshake.path);

	if (!sv_bucket_take(&(*place)->attempts[is_same_path], attempt_rate, now))
		return SV_THROTTLED;
	*finished = (*place)->handshake;
	if (!sv_confirm_read(finished, payload, bytes, len))
		return SV_FORGED;
	finished->round_trip = now - finished->began;
	forget(place);
	return SV_TAKEN;
}

sv_time sv_acceptor_tick(struct sv_acceptor *acceptor, sv_time now)
{
	if (now < acceptor->next_expiry)
		return acceptor->next_expiry;
	acceptor->next_expiry = SV_NEVER;
	for (size_t i = 0; i < SV_HALF_OPEN_MAX; i++) {
		const struct sv_half_open *open = acceptor->half_open[i];

		if (open && now >= open->expires)
			forget(&acceptor->half_open[i]);
		else if (open)
			acceptor->next_expiry = SV_MIN(acceptor->next_expiry, open->expires);
	}
	return acceptor->next_expiry;
}
