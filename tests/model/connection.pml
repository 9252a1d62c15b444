/* A Spin model of one call, from the dial to the voice. It follows dialer.c, acceptor.c,
 * connection.c and setup.c in src/channel: change it with them. scripts/check-model runs it.
 *
 * The network may deliver any datagram that was ever sent, at any time, any number of times or
 * never. It also injects what an intruder can make, and an intruder who has finished a handshake
 * sends any message in any order.
 *
 * The cryptography is assumed: a message opens if its author has the secrets that it needs. Parts,
 * cookies, paths, terms and pairing are left out, and a segment is one whole message. There are no
 * clocks: a connection that times out is one that hangs up, and a handshake that expires is one
 * whose CONFIRM never arrives. */

/* Faults for scripts/check-model to plant, each with the property that it must break. */
#define RINGS_AT_SAVED_HELLO 1    /* no_ring_without_confirm */
#define OPENS_VOICE_EARLY 2       /* no_voice_before_answer */
#define ACCEPTS_PINNED_V1 3       /* no_downgrade */
#define SKIPS_CHALLENGE 4         /* no_downgrade */
#define TAKES_ANY_RESPONSE 5      /* no_downgrade */
#define IGNORES_PIN_IN_REPLY 6    /* no_downgrade */
#define FALLS_BACK_TO_V1 7        /* no_downgrade */
#define VERSION_REPLY_ENDS_DIAL 8 /* no_deadlock */
#define SENDS_CONFIRM_ONCE 9      /* no_deadlock */
#define SENDS_END_ONCE 10         /* no_deadlock */
#define TAKES_SEGMENT_TWICE 11    /* no_deadlock */
#define TAKES_SEGMENT_EARLY 12    /* no_deadlock */
#define AWAITS_FRAME_KEY_IN_V2 13 /* no_deadlock */

#define CALLER 0
#define LISTENER 1

#define DIALLING 0 /* for the listener: no connection yet */
#define CONFIRMING 1
#define CHALLENGING 2
#define CONNECTED 3
#define RINGING 4
#define ANSWERING 5
#define ANSWERED 6
#define ENDED 7

#define V1 0
#define FIRST_CONTACT 1
#define SAVED 2

/* Who made a datagram. */
#define NOBODY 0
#define PEER 1      /* the genuine other end */
#define THIEF 2     /* holds the other end's X25519 secret, but not its ML-KEM one */
#define STRANGER 3  /* has keys of its own */
#define RECORDING 4 /* an earlier call of the other end, played back */

mtype = {
	/* Datagrams. */
	hello, reply, confirm, version_reply, segment, ack, end, voice,
	/* Messages of the stream. */
	challenge, response, accepted, ringing, answer, public_key, frame_key,
	/* What happens at an end. */
	user_pins, user_rings, user_answers, user_hangs_up, frame_key_made, tick
}

typedef Connection {
	byte state, pattern, author;
	bool is_old; /* runs svoice 1.0 */
	bool pins;   /* has pinned the genuine other end */
	bool post_quantum_auth, has_responded, has_peer_key, opens_voice, has_sent_voice;
	bool has_asked_frame_key, has_frame_key, has_sent_frame_key, has_peer_frame_key;
	mtype outbox[6];
	byte queued, acknowledged, taken
}

typedef HalfOpen {
	byte pattern, author;
	bool has_skem
}

byte fault; /* or 0 */
Connection ends[2];
bool is_per_frame;

bool expects_one, tries_v1, tries_v2, repeats_confirm, was_misled;
byte v2_pattern;
bool hello_sent[3];

HalfOpen half_open[4]; /* the genuine caller's by pattern, then the intruder's latest */
#define INTRUDERS 3
bool wants_ring, wants_answer;

bool anyone_hung_up;

/* The event in hand. */
bit side;
mtype type;
byte author;
byte number; /* a pattern, a segment's number or an acknowledgement */
byte detail; /* a segment's message, or the highest version that a REPLY lists */
mtype drawn; /* what it draws in return */

#define caller ends[CALLER]
#define listener ends[LISTENER]
#define own ends[side]
#define other ends[1 - side]
#define is_live(e) (e.state > DIALLING && e.state < ENDED)
#define is_v1 (own.pattern == V1)
#define is_intruder(author) (author == THIEF || author == STRANGER)
#define shows_peers_key(author) (author == PEER || author == THIEF)
#define has_frame_keys (!is_per_frame || (own.has_sent_frame_key && own.has_peer_frame_key))
#define share_keys (caller.author == PEER && listener.author == PEER && \
	caller.pattern == listener.pattern)

/* Properties. Each has a variable, so that Spin's report names it. */

hidden byte no_ring_without_confirm, no_voice_before_answer, no_downgrade, no_deadlock;
#define require(property, condition) property = (condition); assert(property)

inline check_safety()
{
	if
	:: own.state >= CONNECTED && own.state < ENDED ->
		require(no_ring_without_confirm, side == CALLER || is_intruder(own.author) ||
			share_keys);
		/* A pinned key is proved by ML-KEM, and a dial by name reaches nobody else. */
		require(no_downgrade, !(own.pins && shows_peers_key(own.author)) ||
			(own.author == PEER && !is_v1 && own.post_quantum_auth));
		require(no_downgrade, !(side == CALLER && expects_one && own.author == STRANGER));
		require(no_downgrade, !(share_keys && is_v1) || own.is_old || other.is_old)
	:: else
	fi;
	/* Voice is sent and played only in ANSWERED. */
	if
	:: own.state == ANSWERED && (side == LISTENER || own.author == PEER) ->
		require(no_voice_before_answer, wants_answer)
	:: else
	fi
}

/* setup.c */

inline send(message)
{
	own.outbox[own.queued] = message;
	own.queued++
}

inline accept_caller()
{
	if
	:: !is_v1 -> send(accepted)
	:: else
	fi;
	own.state = CONNECTED
}

inline begin_answering()
{
	own.state = ANSWERING;
	if
	:: !is_v1 -> send(public_key); own.has_asked_frame_key = is_per_frame
	:: else
	fi
}

inline send_frame_key_if_made()
{
	if
	:: own.has_frame_key && !own.has_sent_frame_key ->
		own.has_sent_frame_key = true;
		send(frame_key)
	:: else
	fi
}

inline finish()
{
	own.state = ANSWERED;
	own.has_sent_voice = true;
	own.acknowledged = (is_v1 -> own.queued : own.acknowledged)
}

inline answer_if_ready()
{
	if
	:: is_v1 -> own.has_asked_frame_key = is_per_frame; send_frame_key_if_made()
	:: else
	fi;
	if
	:: has_frame_keys || (!is_v1 && fault != AWAITS_FRAME_KEY_IN_V2) ->
		send(answer);
		begin_answering()
	:: else
	fi
}

inline advance()
{
	if
	:: side == LISTENER && own.state == CONNECTED && wants_ring ->
		send(ringing);
		own.state = RINGING
	:: else
	fi;
	if
	:: side == LISTENER && own.state == RINGING && wants_answer -> answer_if_ready()
	:: else
	fi;
	send_frame_key_if_made();
	if
	:: (own.state == ANSWERING || fault == OPENS_VOICE_EARLY) && own.has_peer_key &&
	   has_frame_keys -> own.opens_voice = true
	:: else
	fi;
	if
	:: own.state == ANSWERING && own.opens_voice && own.acknowledged == own.queued -> finish()
	:: else
	fi
}

inline take(message)
{
	if
	:: is_v1 && message != ringing && message != frame_key && message != answer
	:: !is_v1 && message == challenge && own.state == CONFIRMING && !own.has_responded ->
		own.has_responded = true;
		send(response)
	:: !is_v1 && message == response && own.state == CHALLENGING &&
	   (author == PEER || fault == TAKES_ANY_RESPONSE) ->
		own.post_quantum_auth = true;
		accept_caller()
	:: !is_v1 && message == accepted && own.state == CONFIRMING -> own.state = CONNECTED
	:: !is_v1 && message == ringing && own.state == CONNECTED && side == CALLER ->
		own.state = RINGING
	:: is_v1 && message == ringing && own.state == CONFIRMING ->
		own.has_peer_key = true;
		own.has_asked_frame_key = is_per_frame;
		own.state = RINGING
	:: message == answer && own.state == RINGING && side == CALLER &&
	   (!is_v1 || has_frame_keys) ->
		own.acknowledged = (is_v1 -> own.queued : own.acknowledged);
		begin_answering()
	:: !is_v1 && message == public_key && own.state == ANSWERING && !own.has_peer_key ->
		own.has_peer_key = true
	:: message == frame_key && own.state == (is_v1 -> RINGING : ANSWERING) && is_per_frame &&
	   !own.has_peer_frame_key -> own.has_peer_frame_key = true
	:: else -> own.state = ENDED
	fi
}

/* dialer.c */

inline begin(new_pattern)
{
	hello_sent[new_pattern] = true;
	tries_v1 = tries_v1 || new_pattern == V1;
	tries_v2 = tries_v2 || new_pattern != V1;
	v2_pattern = (new_pattern == V1 -> v2_pattern : new_pattern)
}

#define is_tried(pattern) (pattern == V1 -> tries_v1 : (tries_v2 && v2_pattern == pattern))
#define reply_shows_pin (own.pins && shows_peers_key(author) && tries_v2 && \
	v2_pattern == FIRST_CONTACT && fault != IGNORES_PIN_IN_REPLY)

/* Without the listener's ML-KEM secret nobody can read a HELLO to a saved peer, or reply to it. */
#define reply_opens(pattern) (author == PEER || (author != RECORDING && pattern != SAVED))

inline take_reply(pattern_used, highest_version)
{
	if
	:: !is_tried(pattern_used) || !reply_opens(pattern_used) ||
	   (expects_one && author == STRANGER)
	:: else ->
		was_misled = was_misled || author != PEER;
		if
		:: reply_shows_pin -> tries_v1 = false; expects_one = true; begin(SAVED)
		:: !reply_shows_pin && pattern_used == V1 && highest_version == 2 && !own.is_old ->
			tries_v1 = false
		:: else ->
			own.state = CONFIRMING;
			own.pattern = pattern_used;
			own.author = author;
			own.post_quantum_auth = pattern_used == SAVED;
			repeats_confirm = fault != SENDS_CONFIRM_ONCE
		fi
	fi
}

/* acceptor.c, and judge() in connection.c */

#define place (author == PEER -> number : INTRUDERS)
#define caller_is_pinned (own.pins && author != STRANGER)

inline judge_caller()
{
	own.pattern = number;
	own.author = author;
	own.post_quantum_auth = half_open[place].has_skem;
	own.has_peer_key = is_v1;
	if
	:: caller_is_pinned && is_v1 && fault != ACCEPTS_PINNED_V1 -> own.state = ENDED
	:: caller_is_pinned && !is_v1 && !own.post_quantum_auth && fault != SKIPS_CHALLENGE ->
		own.state = CHALLENGING;
		send(challenge)
	:: else -> accept_caller()
	fi
}

inline take_hello()
{
	if
	:: half_open[place].author != author || half_open[place].pattern != number ->
		half_open[place].author = author;
		half_open[place].pattern = number;
		half_open[place].has_skem = number == SAVED && caller_is_pinned
	:: else
	fi;
	drawn = reply;
	if
	:: fault == RINGS_AT_SAVED_HELLO && half_open[place].has_skem && author != THIEF ->
		judge_caller()
	:: else
	fi
}

#define confirm_opens (half_open[place].author == author && half_open[place].pattern == number && \
	author != RECORDING && !(author == THIEF && half_open[place].has_skem))

/* connection.c */

/* The genuine peer's packets open only if both ends finished the same handshake. */
#define packet_opens (author == own.author && (author != PEER || share_keys))

inline receive()
{
	if
	:: type == end -> own.state = ENDED
	:: type == ack ->
		repeats_confirm = repeats_confirm && side != CALLER;
		own.acknowledged = (number > own.acknowledged -> number : own.acknowledged)
	:: type == segment ->
		repeats_confirm = repeats_confirm && side != CALLER;
		drawn = ack;
		if
		:: number == own.taken || (number < own.taken && fault == TAKES_SEGMENT_TWICE) ||
		   (number > own.taken && fault == TAKES_SEGMENT_EARLY) ->
			/* An intruder's stream is endless, so it is not counted. */
			own.taken = own.taken + (author == PEER);
			take(detail)
		:: else
		fi
	:: type == voice && own.opens_voice -> finish()
	:: else
	fi
}

inline handle()
{
	drawn = 0;
	if
	:: type == hello && own.state == DIALLING && (number == V1 || !own.is_old) -> take_hello()
	:: type == confirm && own.state == DIALLING && confirm_opens -> judge_caller()
	:: type == reply && own.state == DIALLING -> take_reply(number, detail)
	:: type == version_reply && fault == FALLS_BACK_TO_V1 ->
		own.is_old = true; tries_v2 = false; begin(V1)
	:: type == version_reply && fault == VERSION_REPLY_ENDS_DIAL -> own.state = ENDED
	:: (type == segment || type == ack || type == end || type == voice) && is_live(own) &&
	   packet_opens -> receive()
	:: (type == segment || type == ack || type == confirm || type == voice) &&
	   own.state == ENDED && fault != SENDS_END_ONCE -> drawn = end
	:: type == user_pins -> own.pins = true
	:: type == user_rings -> wants_ring = true
	:: type == user_answers -> wants_ring = true; wants_answer = true
	:: type == user_hangs_up -> own.state = ENDED; anyone_hung_up = true
	:: type == frame_key_made -> own.has_frame_key = true
	:: else
	fi;
	/* Commands wait for the next tick or control packet. */
	if
	:: is_live(own) && (type == tick || ((type == segment || type == ack) && packet_opens)) ->
		advance()
	:: else
	fi;
	check_safety()
}

/* The network, the intruder and the users */

#define highest_version_of(e) (e.is_old -> 1 : 2)
#define may_answer (listener.state == CONNECTED || listener.state == RINGING)
#define awaits_frame_key (is_live(own) && own.has_asked_frame_key && !own.has_frame_key)

inline choose(variable, first, last)
{
	variable = first;
	do
	:: variable < last -> variable++
	:: break
	od
}

inline choose_scenario()
{
	choose(is_per_frame, false, true);
	choose(expects_one, false, true);
	if
	:: choose(caller.pins, false, true); choose(listener.is_old, false, true)
	:: caller.is_old = true
	fi;
	if
	:: caller.is_old -> begin(V1)
	:: caller.pins && expects_one -> begin(SAVED)
	:: else -> begin(V1); begin(FIRST_CONTACT)
	fi
}

#define event(t, a, n, d) type = t; author = a; number = n; detail = d

inline choose_for_acceptor()
{
	choose(number, V1, SAVED);
	if
	:: hello_sent[number] -> type = hello; author = PEER
	:: caller.author == PEER && caller.pattern == number -> type = confirm; author = PEER
	:: type = hello; choose(author, THIEF, RECORDING)
	:: type = confirm; choose(author, THIEF, RECORDING)
	fi
}

inline choose_for_dialer()
{
	choose(number, V1, SAVED);
	if
	:: half_open[number].author == PEER -> event(reply, PEER, number, highest_version_of(other))
	:: type = reply; choose(author, THIEF, RECORDING); choose(detail, 1, 2)
	:: number == V1 -> type = version_reply
	fi
}

inline choose_peers_packet()
{
	author = PEER;
	if
	:: other.queued > 0 ->
		type = segment; choose(number, 0, other.queued - 1); detail = other.outbox[number]
	:: type = ack; choose(number, 0, other.taken)
	:: other.has_sent_voice -> type = voice
	:: other.state == ENDED -> type = end
	fi
}

inline choose_intruders_packet()
{
	author = own.author;
	if
	:: type = segment; choose(detail, frame_key, challenge) /* mtypes count down */
	:: type = ack; choose(number, 0, own.queued)
	:: type = voice
	:: type = end
	fi
}

inline choose_event()
{
	/* Once an intruder holds one end's connection, the other end has no bearing on it. */
	if
	:: !is_intruder(listener.author) -> side = CALLER
	:: !is_intruder(caller.author) -> side = LISTENER
	fi;
	if
	:: own.state == DIALLING && side == LISTENER -> choose_for_acceptor()
	:: own.state == DIALLING && side == CALLER -> choose_for_dialer()
	:: is_live(own) && own.author == PEER && other.author == PEER -> choose_peers_packet()
	:: is_live(own) && is_intruder(own.author) -> choose_intruders_packet()
	:: side == LISTENER && own.state == DIALLING && !own.is_old -> type = user_pins
	:: side == LISTENER && may_answer -> type = user_rings
	:: side == LISTENER && may_answer -> type = user_answers
	:: is_live(own) -> type = user_hangs_up
	:: awaits_frame_key -> type = frame_key_made
	:: type = tick
	fi
}

/* States that differ only in what is never read again are made one. */
inline forget()
{
	if
	:: listener.state != DIALLING ->
		half_open[INTRUDERS].author = NOBODY;
		half_open[INTRUDERS].pattern = V1;
		half_open[INTRUDERS].has_skem = false
	:: else
	fi;
	if
	:: (caller.state != DIALLING && listener.state != DIALLING) || is_intruder(own.author) ->
		for (number : V1 .. INTRUDERS) {
			half_open[number].author = NOBODY;
			half_open[number].pattern = V1;
			half_open[number].has_skem = false
		};
		hello_sent[V1] = false; hello_sent[FIRST_CONTACT] = false; hello_sent[SAVED] = false
	:: else
	fi;
	side = CALLER; drawn = 0; event(0, NOBODY, 0, 0)
}

/* Deadlock. Timeouts would hide one, so they may not help. In any state, let all that is in flight
 * be lost, and each end's timers fire once on a perfect network. Unless the call is settled,
 * `progress` must rise. It is bounded, so a network that recovers settles every call. */

#define progress_of(e) (e.state + e.queued + e.acknowledged + e.taken + e.has_asked_frame_key + \
	e.has_frame_key)
#define progress (progress_of(caller) + progress_of(listener) + wants_answer + !tries_v1 + \
	v2_pattern)

#define pin_meets_old ((caller.pins && listener.is_old) || (listener.pins && caller.is_old))
#define is_settled ((caller.state == ANSWERED && listener.state == ANSWERED) || \
	(!is_live(caller) && !is_live(listener) && (anyone_hung_up || pin_meets_old)))

/* An intruder whose REPLY was believed, or who holds the one connection, can stop the call. */
#define is_taken_over (was_misled || is_intruder(listener.author))

#define TIMERS 6

/* The listener's user counts as a timer, who answers. */
inline fire(timer)
{
	event(0, PEER, 0, 0);
	if
	:: timer == 0 && side == LISTENER && may_answer -> type = user_answers
	:: timer == 1 && awaits_frame_key -> type = frame_key_made
	:: timer == 2 -> type = tick
	:: timer == 3 && side == CALLER && own.state == DIALLING ->
		type = hello; number = (tries_v1 -> V1 : v2_pattern)
	:: timer == 3 && side == CALLER && is_live(own) && repeats_confirm ->
		type = confirm; number = own.pattern
	:: timer == 4 && is_live(own) && own.acknowledged < own.queued ->
		event(segment, PEER, own.acknowledged, own.outbox[own.acknowledged])
	:: timer == 5 && own.state == ANSWERED -> type = voice
	:: timer == 5 && is_live(own) && own.state != ANSWERED -> type = ack; number = own.taken
	:: else
	fi;
	side = (timer >= 3 -> 1 - side : side)
}

hidden byte fired, progress_before;

inline check_progress()
{
	progress_before = progress;
	fired = 0;
	do
	:: if
	   :: drawn ->
		event(drawn, PEER, (drawn == ack -> own.taken : number), highest_version_of(own));
		side = 1 - side
	   :: !drawn && fired < 2 * TIMERS -> side = fired / TIMERS; fire(fired % TIMERS); fired++
	   :: else -> break
	   fi;
	   handle()
	od;
	require(no_deadlock, progress > progress_before)
}

active proctype call()
{
	atomic { c_code { now.fault = atoi(getenv("FAULT")); }; choose_scenario() };
	do
	:: atomic { choose_event(); d_step { handle(); forget() } }
	:: d_step { !is_settled && !is_taken_over -> check_progress() }; break
	od
}
