/* What the two ends of a connection agree on before any voice flows: the caller proposes, the
 * listener decides, and the caller checks the decision. */
#pragma once

#include "crypto/suite.h"
#include "frame/format.h"

/* Whether a call is in music mode, or why not. These numbers are sent: never change one. */
enum sv_music {
	SV_MUSIC_NOT_ASKED,
	SV_MUSIC_AGREED,
	SV_MUSIC_CALLER_ONLY,
	SV_MUSIC_LISTENER_ONLY,
	SV_MUSIC_SUITE,      /* a per-frame suite is too slow for it */
	SV_MUSIC_PROTOCOL_1, /* this end asked, and the peer is too old */
};

struct sv_terms {
	/* In preferences, for speech. As agreed, what is used: speech or music. Its codec gives the
	 * frame's length and the channels. */
	struct sv_voice_format format;
	struct sv_voice_format music_format; /* in preferences; all zero unless music is asked */
	enum sv_music music;                 /* as agreed */
	/* In a listener's preferences, NULL takes any suite that is not for study; else only this
	 * one. In a caller's, NULL is the default. */
	const struct sv_suite *suite;
	bool mirror; /* the listener sends the caller's voice back */
	/* A caller's invitation to a group, or its link to another member; or a listener's room. As
	 * agreed, whether the caller said so; in ANSWERED at a caller, whether either did. */
	bool is_group;
};

/* The size of a voice datagram under `terms`, which may be more than SV_DATAGRAM_MAX. */
size_t sv_terms_packet_bytes(const struct sv_terms *terms);

/* Fails with SV_EXIT_USAGE if the packets would not fit a datagram. */
SV_MUST_USE bool sv_terms_check(const struct sv_terms *terms, struct sv_error *err);

/* The rest is for the channel. Suites that are written are not NULL. */

struct sv_fields;
struct sv_writer;

void sv_terms_put_proposal(struct sv_writer *out, const struct sv_terms *preferences,
                           unsigned protocol);
void sv_terms_put_answer(struct sv_writer *out, const struct sv_terms *agreed, unsigned protocol);
void sv_suite_put(struct sv_writer *out, const struct sv_suite *suite);

/* NULL if the fields name none that we know. */
const struct sv_suite *sv_suite_take(const struct sv_fields *fields);

/* Whether a listener with these preferences takes `suite`, which may be NULL. */
bool sv_suite_acceptable(const struct sv_terms *preferences, const struct sv_suite *suite);

/* At the listener, for a proposal whose suite is acceptable. False if no terms suit both. */
SV_MUST_USE bool sv_terms_decide(struct sv_terms *agreed, const struct sv_terms *preferences,
                                 const struct sv_fields *proposal, unsigned protocol);

/* At the caller. False if the answer changes the suite or asks for more than was proposed. */
SV_MUST_USE bool sv_terms_accept(struct sv_terms *agreed, const struct sv_terms *proposed,
                                 const struct sv_fields *answer, unsigned protocol);

/* How many counters an epoch has: about 92 s of frames, or of version 1's packets. */
uint32_t sv_terms_epoch_length(const struct sv_terms *terms);
