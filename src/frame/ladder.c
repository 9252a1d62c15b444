#include "frame/ladder.h"

enum {
	ROUGH_COPY_BYTES_MIN = 62, /* below this Opus leaves it out */
	PIECE_BYTES_MIN_1 = 22,
	PIECE_BYTES_MIN_2 = 15, /* 6 kbit/s on Opus's clock, the least that it codes well */

	/* A larger frame gives a byte to version 2's header, unheard. */
	WHOLE_FRAME_BYTES_MAX = 45,

	MUSIC_RUNGS_WITH_REPEATS = 5,
};

/* Headers cost 19 kbit/s at one frame a packet, so bundling comes before coarser coding. */
static const struct sv_voice_format limits[SV_RUNGS] = {
	{ SV_CODEC_OPUS, SV_OPUS_BYTES_MAX, 1 },
	{ SV_CODEC_OPUS, 90, 1 },                  /* 51.2 kbit/s on IPv4 */
	{ SV_CODEC_OPUS, 90, 2 },                  /* 41.4 */
	{ SV_CODEC_OPUS, 45, 2 },                  /* 25.8 */
	{ SV_CODEC_OPUS, 30, 4 },                  /* 15.6 */
	{ SV_CODEC_OPUS, 17, 4 },                  /* 10.9 */
	{ SV_CODEC_MELP, SV_MELP_FRAME_BYTES, 4 }, /* 7.3 */
	{ SV_CODEC_MELP, SV_MELP_FRAME_BYTES, 8 }, /* 4.8 */
};

/* A longer block is also coded better. The rates count a repeat where there is one. */
static const struct sv_voice_format music_limits[SV_RUNGS] = {
	{ SV_CODEC_MUSIC, SV_MUSIC_BYTES_MAX, 1 },
	{ SV_CODEC_MUSIC, 80, 2 }, /* 600 kbit/s on IPv4 */
	{ SV_CODEC_MUSIC, 48, 2 }, /* 395 */
	{ SV_CODEC_MUSIC, 32, 4 }, /* 249 */
	{ SV_CODEC_MUSIC, 18, 4 }, /* 159 */
	{ SV_CODEC_MUSIC, 24, 8 }, /* 99 */
	{ SV_CODEC_MUSIC, 12, 8 }, /* 60 */
	{ SV_CODEC_MUSIC, 6, 8 },  /* 41 */
};

struct sv_voice_format sv_rung_format(const struct sv_ladder *ladder, unsigned rung)
{
	struct sv_voice_format limit =
		(ladder->format.codec == SV_CODEC_MUSIC ? music_limits : limits)[rung];

	if (rung == 0)
		return ladder->format;
	if (ladder->keeps_codec && limit.codec == SV_CODEC_MELP) {
		limit.codec = SV_CODEC_OPUS;
		limit.frame_bytes = SV_OPUS_BYTES_MIN;
	}
	return sv_voice_format_agree(&ladder->format, &limit);
}

static bool suits_opus(const struct sv_layout *layout)
{
	unsigned least = layout->version == SV_PAYLOAD_1 ? PIECE_BYTES_MIN_1 : PIECE_BYTES_MIN_2;

	if (layout->scheme == SV_SCHEME_ROUGH_COPY)
		least = ROUGH_COPY_BYTES_MIN;
	return layout->codec == SV_CODEC_OPUS && sv_layout_piece_bytes(layout) >= least;
}

/* Music always has room for one repeat. A second takes a third of each block's bytes. */
static struct sv_layout music_layout(const struct sv_ladder *ladder, unsigned rung,
                                     enum sv_scheme_id scheme)
{
	struct sv_voice_format format = sv_rung_format(ladder, rung);
	struct sv_layout layout = { SV_PAYLOAD_2, SV_CODEC_MUSIC, format.frames_per_packet,
		                    format.frame_bytes, SV_SCHEME_PLAIN };

	if (rung < MUSIC_RUNGS_WITH_REPEATS) {
		layout.slot_bytes *= 2;
		layout.scheme = scheme == SV_SCHEME_TWO_COPIES ? scheme : SV_SCHEME_COPY_1;
	}
	return layout;
}

static struct sv_layout speech_layout(const struct sv_ladder *ladder, unsigned rung,
                                      enum sv_scheme_id scheme)
{
	struct sv_voice_format format = sv_rung_format(ladder, rung);
	bool is_2 = ladder->version == SV_PAYLOAD_2;
	struct sv_layout plain = {
		.version = ladder->version,
		.codec = format.codec,
		.frames = format.frames_per_packet,
		.slot_bytes =
			format.frame_bytes - (is_2 && format.frame_bytes > WHOLE_FRAME_BYTES_MAX),
	};
	struct sv_layout layout = plain;
	unsigned melp_bytes = (1 + sv_schemes[scheme].parity_count) * SV_MELP_FRAME_BYTES;

	layout.scheme = scheme;
	if (suits_opus(&layout))
		return layout;
	if (!is_2 || !sv_schemes[scheme].parity_count ||
	    (ladder->keeps_codec && format.codec != SV_CODEC_MELP))
		return plain;

	/* MELP leaves room for parity where Opus does not. */
	layout.codec = SV_CODEC_MELP;
	if (rung == 0 && format.codec == SV_CODEC_MELP)
		layout.slot_bytes = melp_bytes;
	return layout.slot_bytes >= melp_bytes ? layout : plain;
}

struct sv_layout sv_rung_layout(const struct sv_ladder *ladder, unsigned rung,
                                enum sv_scheme_id scheme)
{
	bool is_music = ladder->format.codec == SV_CODEC_MUSIC;

	return (is_music ? music_layout : speech_layout)(ladder, rung, scheme);
}
