#include "frame/format.h"

#include <math.h>
#include <string.h>

enum {
	MUSIC_FRAMES_PER_PACKET_MAX = 2,
};

static const struct sv_codec_info codecs[] = {
	[SV_CODEC_OPUS] = { "opus", SV_FRAME_SAMPLES, 1, SV_OPUS_BYTES_MIN, SV_OPUS_BYTES_MAX },
	[SV_CODEC_MELP] = { "melp", SV_FRAME_SAMPLES, 1, SV_MELP_FRAME_BYTES, SV_MELP_FRAME_BYTES },
	[SV_CODEC_MUSIC] = { "opus", SV_MUSIC_FRAME_SAMPLES, 2, SV_MUSIC_BYTES_MIN,
	                     SV_MUSIC_BYTES_MAX },
};

const struct sv_codec_info *sv_codec_info(enum sv_codec codec)
{
	return &codecs[codec];
}

static double kbit_per_s_of(enum sv_codec codec, unsigned frame_bits)
{
	return frame_bits / sv_milliseconds(sv_samples_to_time(codecs[codec].frame_samples));
}

static bool choose_opus(struct sv_voice_format *format, double kbit_per_s, struct sv_error *err)
{
	double bytes = kbit_per_s == 0 ? SV_OPUS_BYTES_DEFAULT
	                               : kbit_per_s / kbit_per_s_of(SV_CODEC_OPUS, 8);

	if (kbit_per_s != 0 && !(kbit_per_s >= 6 && kbit_per_s <= 128))
		return sv_fail(err, SV_EXIT_USAGE,
		               "give a --bitrate from 6 to 128, or use --codec melp for 2.4",
		               "Opus cannot run at %g kbit/s", kbit_per_s);
	format->codec = SV_CODEC_OPUS;
	format->frame_bytes = (unsigned)lround(bytes);
	return true;
}

static bool choose_melp(struct sv_voice_format *format, double kbit_per_s, struct sv_error *err)
{
	if (kbit_per_s != 0 &&
	    !(fabs(kbit_per_s - kbit_per_s_of(SV_CODEC_MELP, SV_MELP_FRAME_BITS)) < 0.001))
		return sv_fail(err, SV_EXIT_USAGE, "leave out --bitrate, or use --codec opus",
		               "MELP runs at 2.4 kbit/s, not %g", kbit_per_s);
	format->codec = SV_CODEC_MELP;
	format->frame_bytes = SV_MELP_FRAME_BYTES;
	return true;
}

static unsigned frames_that_fit(const struct sv_voice_format *format)
{
	if (format->codec == SV_CODEC_MUSIC)
		return MUSIC_FRAMES_PER_PACKET_MAX;
	return SV_MIN(SV_FRAMES_PER_PACKET_MAX, SV_PAYLOAD_MAX / format->frame_bytes);
}

static bool fits_codec(const struct sv_voice_format *format)
{
	return format->frame_bytes >= codecs[format->codec].bytes_min &&
	       format->frame_bytes <= codecs[format->codec].bytes_max &&
	       format->frames_per_packet >= 1 &&
	       format->frames_per_packet <= frames_that_fit(format);
}

static bool choose_packet(struct sv_voice_format *format, unsigned frames_per_packet,
                          struct sv_error *err)
{
	format->frames_per_packet = frames_per_packet;
	if (fits_codec(format))
		return true;
	sv_error_set(err, SV_EXIT_USAGE, "", "a packet cannot hold %u frames at %.3g kbit/s",
	             frames_per_packet, sv_voice_kbit_per_s(format));
	sv_error_advise(err, "give --frames-per-packet a number from 1 to %u",
	                frames_that_fit(format));
	return false;
}

bool sv_voice_format_choose(struct sv_voice_format *format, const char *codec_name,
                            double kbit_per_s, unsigned frames_per_packet, struct sv_error *err)
{
	bool opus = !codec_name || strcmp(codec_name, sv_codec_name(SV_CODEC_OPUS)) == 0;

	if (!opus && strcmp(codec_name, sv_codec_name(SV_CODEC_MELP)) != 0)
		return sv_fail(err, SV_EXIT_USAGE, "use --codec opus or --codec melp",
		               "there is no codec named '%s'", codec_name);
	return (opus ? choose_opus : choose_melp)(format, kbit_per_s, err) &&
	       choose_packet(format, frames_per_packet, err);
}

bool sv_music_format_choose(struct sv_voice_format *format, double kbit_per_s,
                            unsigned frames_per_packet, struct sv_error *err)
{
	double bytes = kbit_per_s == 0 ? SV_MUSIC_BYTES_DEFAULT
	                               : kbit_per_s / kbit_per_s_of(SV_CODEC_MUSIC, 8);

	if (kbit_per_s != 0 && !(kbit_per_s >= 96 && kbit_per_s <= 510))
		return sv_fail(err, SV_EXIT_USAGE, "give a --bitrate from 96 to 510",
		               "music cannot run at %g kbit/s", kbit_per_s);
	format->codec = SV_CODEC_MUSIC;
	format->frame_bytes = (unsigned)lround(bytes);
	return choose_packet(format, frames_per_packet, err);
}

bool sv_voice_format_valid(const struct sv_voice_format *format)
{
	return (format->codec == SV_CODEC_OPUS || format->codec == SV_CODEC_MELP) &&
	       fits_codec(format);
}

bool sv_music_format_valid(const struct sv_voice_format *format)
{
	return format->codec == SV_CODEC_MUSIC && fits_codec(format);
}

struct sv_voice_format sv_voice_format_agree(const struct sv_voice_format *a,
                                             const struct sv_voice_format *b)
{
	/* The smaller frame fits as many times as the larger did. */
	struct sv_voice_format agreed = a->frame_bytes < b->frame_bytes ? *a : *b;

	agreed.frames_per_packet = SV_MAX(a->frames_per_packet, b->frames_per_packet);
	return agreed;
}

bool sv_voice_format_equal(const struct sv_voice_format *a, const struct sv_voice_format *b)
{
	return a->codec == b->codec && a->frame_bytes == b->frame_bytes &&
	       a->frames_per_packet == b->frames_per_packet;
}

unsigned sv_voice_frame_samples(const struct sv_voice_format *format)
{
	return codecs[format->codec].frame_samples;
}

sv_time sv_voice_frame_time(const struct sv_voice_format *format)
{
	return sv_samples_to_time(sv_voice_frame_samples(format));
}

unsigned sv_voice_channels(const struct sv_voice_format *format)
{
	return codecs[format->codec].channels;
}

unsigned sv_voice_frame_bits(const struct sv_voice_format *format)
{
	return format->codec == SV_CODEC_MELP ? SV_MELP_FRAME_BITS : 8 * format->frame_bytes;
}

size_t sv_voice_payload_bytes(const struct sv_voice_format *format)
{
	size_t bytes = (sv_voice_frame_bits(format) * format->frames_per_packet + 7) / 8;

	return format->codec == SV_CODEC_MUSIC ? 1 + 2 * bytes : bytes; /* a header, and a repeat */
}

sv_time sv_voice_tick(const struct sv_voice_format *format)
{
	return sv_voice_frame_time(format) * format->frames_per_packet;
}

double sv_voice_kbit_per_s(const struct sv_voice_format *format)
{
	return kbit_per_s_of(format->codec, sv_voice_frame_bits(format));
}

const char *sv_codec_name(enum sv_codec codec)
{
	return codecs[codec].name;
}
