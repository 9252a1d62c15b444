#include "channel/terms.h"

#include "channel/packet.h"

#define FORMAT_BYTES 6
#define EPOCH_FRAME (22500 * SV_US)

static const struct sv_suite *suite_of(const struct sv_terms *terms)
{
	return terms->suite ? terms->suite : SV_SUITE_DEFAULT;
}

size_t sv_terms_packet_bytes(const struct sv_terms *terms)
{
	return sv_packet_bytes(suite_of(terms), sv_voice_payload_bytes(&terms->format));
}

static bool asks_for_music(const struct sv_terms *preferences)
{
	return preferences->music_format.frame_bytes != 0;
}

bool sv_terms_check(const struct sv_terms *terms, struct sv_error *err)
{
	const struct sv_suite *suite = suite_of(terms);
	size_t bytes = sv_terms_packet_bytes(terms);

	if (asks_for_music(terms) && !suite->calls_only)
		bytes = SV_MAX(bytes, sv_packet_bytes(
					      suite, sv_voice_payload_bytes(&terms->music_format)));
	return bytes <= SV_DATAGRAM_MAX ||
	       sv_fail(err, SV_EXIT_USAGE, "lower --bitrate or --frames-per-packet",
	               "with %s a packet would take %zu bytes, and the most is %d", suite->name,
	               bytes, SV_DATAGRAM_MAX);
}

uint32_t sv_terms_epoch_length(const struct sv_terms *terms)
{
	return SV_EPOCH_LENGTH * (uint32_t)(EPOCH_FRAME / sv_voice_frame_time(&terms->format));
}

/* Fields */

void sv_suite_put(struct sv_writer *out, const struct sv_suite *suite)
{
	sv_write_field(out, SV_FIELD_SUITE, &(uint8_t){ (uint8_t)suite->id }, 1);
}

const struct sv_suite *sv_suite_take(const struct sv_fields *fields)
{
	uint8_t id;

	return sv_field_copy(&id, 1, &fields->at[SV_FIELD_SUITE]) ? sv_suite_with_id(id) : NULL;
}

static void put_format(struct sv_writer *out, enum sv_field_type type,
                       const struct sv_voice_format *format)
{
	uint8_t bytes[FORMAT_BYTES];
	struct sv_writer value = sv_writer_of(bytes, sizeof bytes);

	sv_write_uint(&value, format->codec, 1);
	sv_write_uint(&value, (uint64_t)(sv_voice_frame_time(format) / SV_US), 2);
	sv_write_uint(&value, format->frame_bytes, 2);
	sv_write_uint(&value, format->frames_per_packet, 1);
	sv_write_field(out, type, value.bytes, value.len);
}

static bool take_format(struct sv_voice_format *format, const struct sv_field *field, bool is_music)
{
	struct sv_reader value = sv_reader_of(field->value, field->len);

	format->codec = (enum sv_codec)sv_read_uint(&value, 1);
	sv_time frame_time = (sv_time)sv_read_uint(&value, 2) * SV_US;

	format->frame_bytes = (unsigned)sv_read_uint(&value, 2);
	format->frames_per_packet = (unsigned)sv_read_uint(&value, 1);
	return sv_read_all(&value) &&
	       (is_music ? sv_music_format_valid(format) : sv_voice_format_valid(format)) &&
	       frame_time == sv_voice_frame_time(format);
}

static void put_terms(struct sv_writer *out, const struct sv_terms *terms, unsigned protocol)
{
	put_format(out, SV_FIELD_FORMAT, &terms->format);
	sv_suite_put(out, terms->suite);
	if (terms->mirror)
		sv_write_field(out, SV_FIELD_MIRROR, NULL, 0);
	if (protocol > 1 && terms->is_group)
		sv_write_field(out, SV_FIELD_GROUP, NULL, 0);
}

void sv_terms_put_proposal(struct sv_writer *out, const struct sv_terms *preferences,
                           unsigned protocol)
{
	put_terms(out, preferences, protocol);
	if (protocol > 1 && asks_for_music(preferences))
		put_format(out, SV_FIELD_MUSIC_FORMAT, &preferences->music_format);
}

void sv_terms_put_answer(struct sv_writer *out, const struct sv_terms *agreed, unsigned protocol)
{
	put_terms(out, agreed, protocol);
	if (protocol > 1)
		sv_write_field(out, SV_FIELD_MUSIC, &(uint8_t){ (uint8_t)agreed->music }, 1);
}

static bool take_terms(struct sv_terms *terms, const struct sv_fields *fields, enum sv_music music)
{
	*terms = (struct sv_terms){
		.music = music,
		.suite = sv_suite_take(fields),
		.mirror = fields->at[SV_FIELD_MIRROR].value != NULL,
		.is_group = fields->at[SV_FIELD_GROUP].value != NULL,
	};
	return terms->suite &&
	       take_format(&terms->format, &fields->at[SV_FIELD_FORMAT], music == SV_MUSIC_AGREED);
}

/* Agreeing */

bool sv_suite_acceptable(const struct sv_terms *preferences, const struct sv_suite *suite)
{
	return suite && (preferences->suite ? suite == preferences->suite : !suite->study);
}

static enum sv_music music_in_protocol_1(const struct sv_terms *preferences)
{
	return asks_for_music(preferences) ? SV_MUSIC_PROTOCOL_1 : SV_MUSIC_NOT_ASKED;
}

static enum sv_music decide_music(bool caller_asks, bool listener_asks,
                                  const struct sv_suite *suite)
{
	if (caller_asks && listener_asks)
		return suite->calls_only ? SV_MUSIC_SUITE : SV_MUSIC_AGREED;
	if (caller_asks)
		return SV_MUSIC_CALLER_ONLY;
	return listener_asks ? SV_MUSIC_LISTENER_ONLY : SV_MUSIC_NOT_ASKED;
}

bool sv_terms_decide(struct sv_terms *agreed, const struct sv_terms *preferences,
                     const struct sv_fields *proposal, unsigned protocol)
{
	struct sv_voice_format music;
	bool caller_asks = take_format(&music, &proposal->at[SV_FIELD_MUSIC_FORMAT], true);

	if (!take_terms(agreed, proposal, SV_MUSIC_NOT_ASKED))
		return false;
	agreed->music = protocol == 1 ? music_in_protocol_1(preferences)
	                              : decide_music(caller_asks, asks_for_music(preferences),
	                                             agreed->suite);
	agreed->format = agreed->music == SV_MUSIC_AGREED
	                         ? sv_voice_format_agree(&music, &preferences->music_format)
	                         : sv_voice_format_agree(&agreed->format, &preferences->format);
	agreed->mirror = preferences->mirror;
	return sv_terms_packet_bytes(agreed) <= SV_DATAGRAM_MAX;
}

static enum sv_music take_music(const struct sv_terms *proposed, const struct sv_fields *answer)
{
	uint8_t music;

	if (sv_field_copy(&music, 1, &answer->at[SV_FIELD_MUSIC]) && music < SV_MUSIC_PROTOCOL_1)
		return music;
	return asks_for_music(proposed) ? SV_MUSIC_CALLER_ONLY : SV_MUSIC_NOT_ASKED;
}

bool sv_terms_accept(struct sv_terms *agreed, const struct sv_terms *proposed,
                     const struct sv_fields *answer, unsigned protocol)
{
	enum sv_music music =
		protocol == 1 ? music_in_protocol_1(proposed) : take_music(proposed, answer);
	const struct sv_voice_format *most =
		music == SV_MUSIC_AGREED ? &proposed->music_format : &proposed->format;

	if (!take_terms(agreed, answer, music))
		return false;
	agreed->is_group |= proposed->is_group;
	return agreed->suite == proposed->suite &&
	       !(music == SV_MUSIC_AGREED && agreed->suite->calls_only) &&
	       agreed->format.frame_bytes <= most->frame_bytes &&
	       agreed->format.frames_per_packet >= most->frames_per_packet &&
	       sv_terms_packet_bytes(agreed) <= SV_DATAGRAM_MAX;
}
