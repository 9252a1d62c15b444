/* What the two ends of a call agree on before any voice flows. */
#pragma once

#include "crypto/suite.h"
#include "frame/format.h"

struct sv_terms {
	struct sv_voice_format format;
	/* In a listener's preferences, NULL takes any suite that is not for study; else only this
	 * one. In a caller's, NULL is the default. */
	const struct sv_suite *suite;
	bool mirror; /* the listener sends the caller's voice back */
};

/* The size of every voice datagram under `terms`, which may be more than SV_DATAGRAM_MAX. */
size_t sv_terms_packet_bytes(const struct sv_terms *terms);

/* Fails with SV_EXIT_USAGE if the packets would not fit a datagram. */
SV_MUST_USE bool sv_terms_check(const struct sv_terms *terms, struct sv_error *err);
