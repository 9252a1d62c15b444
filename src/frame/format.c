#include "frame/format.h"

#include <math.h>
#include <string.h>

enum {
	MELP_BITS = 54,
	MELP_BYTES = (MELP_BITS + 7) / 8,
};

static double kbit_per_s_of(unsigned frame_bits)
{
	return frame_bits / sv_milliseconds(SV_FRAME_NS);
}

static bool choose_opus(struct sv_voice_format *format, double kbit_per_s, struct sv_error *err)
{
	double bytes = kbit_per_s == 0 ? SV_OPUS_BYTES_DEFAULT : kbit_per_s / kbit_per_s_of(8);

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
	if (kbit_per_s != 0 && !(fabs(kbit_per_s - kbit_per_s_of(MELP_BITS)) < 0.001))
		return sv_fail(err, SV_EXIT_USAGE, "leave out --bitrate, or use --codec opus",
		               "MELP runs at 2.4 kbit/s, not %g", kbit_per_s);
	format->codec = SV_CODEC_MELP;
	format->frame_bytes = MELP_BYTES;
	return true;
}

static unsigned frames_that_fit(const struct sv_voice_format *format)
{
	return SV_MIN(SV_FRAMES_PER_PACKET_MAX, SV_PAYLOAD_MAX / format->frame_bytes);
}

bool sv_voice_format_choose(struct sv_voice_format *format, const char *codec_name,
                            double kbit_per_s, unsigned frames_per_packet, struct sv_error *err)
{
	bool opus = !codec_name || strcmp(codec_name, sv_codec_name(SV_CODEC_OPUS)) == 0;

	if (!opus && strcmp(codec_name, sv_codec_name(SV_CODEC_MELP)) != 0)
		return sv_fail(err, SV_EXIT_USAGE, "use --codec opus or --codec melp",
		               "there is no codec named '%s'", codec_name);
	if (!(opus ? choose_opus : choose_melp)(format, kbit_per_s, err))
		return false;
	format->frames_per_packet = frames_per_packet;
	if (sv_voice_format_valid(format))
		return true;
	sv_error_set(err, SV_EXIT_USAGE, "", "a packet cannot hold %u frames at %.3g kbit/s",
	             frames_per_packet, sv_voice_kbit_per_s(format));
	sv_error_advise(err, "give --frames-per-packet a number from 1 to %u",
	                frames_that_fit(format));
	return false;
}

bool sv_voice_format_valid(const struct sv_voice_format *format)
{
	unsigned bytes = format->frame_bytes;
	bool opus = format->codec == SV_CODEC_OPUS && bytes >= SV_OPUS_BYTES_MIN &&
	            bytes <= SV_OPUS_BYTES_MAX;
	bool melp = format->codec == SV_CODEC_MELP && bytes == MELP_BYTES;

	return (opus || melp) && format->frames_per_packet >= 1 &&
	       format->frames_per_packet <= frames_that_fit(format);
}

struct sv_voice_format sv_voice_format_agree(const struct sv_voice_format *a,
                                             const struct sv_voice_format *b)
{
	/* The smaller frame fits as many times as the larger did. */
	struct sv_voice_format agreed = a->frame_bytes < b->frame_bytes ? *a : *b;

	agreed.frames_per_packet = SV_MAX(a->frames_per_packet, b->frames_per_packet);
	return agreed;
}

unsigned sv_voice_frame_bits(const struct sv_voice_format *format)
{
	return format->codec == SV_CODEC_MELP ? MELP_BITS : 8 * format->frame_bytes;
}

size_t sv_voice_payload_bytes(const struct sv_voice_format *format)
{
	return (sv_voice_frame_bits(format) * format->frames_per_packet + 7) / 8;
}

sv_time sv_voice_tick(const struct sv_voice_format *format)
{
	return SV_FRAME_NS * format->frames_per_packet;
}

double sv_voice_kbit_per_s(const struct sv_voice_format *format)
{
	return kbit_per_s_of(sv_voice_frame_bits(format));
}

const char *sv_codec_name(enum sv_codec codec)
{
	return codec == SV_CODEC_MELP ? "melp" : "opus";
}
