#include "channel/terms.h"

#include "channel/packet.h"

static const struct sv_suite *suite_of(const struct sv_terms *terms)
{
	return terms->suite ? terms->suite : SV_SUITE_DEFAULT;
}

size_t sv_terms_packet_bytes(const struct sv_terms *terms)
{
	return sv_packet_bytes(suite_of(terms), sv_voice_payload_bytes(&terms->format));
}

bool sv_terms_check(const struct sv_terms *terms, struct sv_error *err)
{
	size_t bytes = sv_terms_packet_bytes(terms);

	return bytes <= SV_DATAGRAM_MAX ||
	       sv_fail(err, SV_EXIT_USAGE, "lower --bitrate or --frames-per-packet",
	               "with %s a packet would take %zu bytes, and the most is %d",
	               suite_of(terms)->name, bytes, SV_DATAGRAM_MAX);
}
