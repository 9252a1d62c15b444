#include "channel/agreement.h"

#define FORMAT_BYTES 6
#define FRAME_MICROSECONDS (SV_FRAME_NS / SV_US)

uint8_t *sv_suite_put(uint8_t *out, const struct sv_suite *suite)
{
	uint8_t id = (uint8_t)suite->id;

	return sv_field_put(out, SV_FIELD_SUITE, &id, 1);
}

uint8_t *sv_terms_put(uint8_t *out, const struct sv_terms *terms)
{
	uint8_t format[FORMAT_BYTES];

	format[0] = (uint8_t)terms->format.codec;
	sv_store_be16(format + 1, FRAME_MICROSECONDS);
	sv_store_be16(format + 3, (uint16_t)terms->format.frame_bytes);
	format[5] = (uint8_t)terms->format.frames_per_packet;
	out = sv_field_put(out, SV_FIELD_FORMAT, format, sizeof format);
	out = sv_suite_put(out, terms->suite);
	return terms->mirror ? sv_field_put(out, SV_FIELD_MIRROR, NULL, 0) : out;
}

const struct sv_suite *sv_suite_take(const struct sv_payload *payload)
{
	uint8_t id;

	if (!sv_field_copy(&id, 1, &payload->fields[SV_FIELD_SUITE]))
		return NULL;
	return sv_suite_with_id(id);
}

static bool take_terms(struct sv_terms *terms, const struct sv_payload *payload)
{
	uint8_t format[FORMAT_BYTES];

	if (!sv_field_copy(format, sizeof format, &payload->fields[SV_FIELD_FORMAT]))
		return false;
	*terms = (struct sv_terms){
		.format = { format[0], sv_load_be16(format + 3), format[5] },
		.suite = sv_suite_take(payload),
		.mirror = payload->fields[SV_FIELD_MIRROR].value != NULL,
	};
	return terms->suite && sv_load_be16(format + 1) == FRAME_MICROSECONDS &&
	       sv_voice_format_valid(&terms->format);
}

bool sv_suite_acceptable(const struct sv_terms *preferences, const struct sv_suite *suite)
{
	return suite && (preferences->suite ? suite == preferences->suite : !suite->study);
}

bool sv_terms_decide(struct sv_terms *agreed, const struct sv_terms *preferences,
                     const struct sv_payload *proposal)
{
	if (!take_terms(agreed, proposal))
		return false;
	agreed->format = sv_voice_format_agree(&agreed->format, &preferences->format);
	agreed->mirror = preferences->mirror;
	return sv_terms_packet_bytes(agreed) <= SV_DATAGRAM_MAX;
}

bool sv_terms_accept(struct sv_terms *agreed, const struct sv_terms *proposed,
                     const struct sv_payload *answer)
{
	return take_terms(agreed, answer) && agreed->suite == proposed->suite &&
	       agreed->format.frame_bytes <= proposed->format.frame_bytes &&
	       agreed->format.frames_per_packet >= proposed->format.frames_per_packet &&
	       sv_terms_packet_bytes(agreed) <= SV_DATAGRAM_MAX;
}
