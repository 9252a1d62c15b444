#include "cli/voice_options.h"

#include "base/text.h"

const struct sv_option sv_codec_options[] = {
	{ "codec", 0, "opus|melp", "Opus, or MELP at 2.4 kbit/s" },
	{ "bitrate", 0, "KBPS", "Opus's rate, from 6 to 128 (default: 32)" },
	{ 0 },
};

bool sv_args_packed_format(const struct sv_args *args, unsigned frames_per_packet,
                           struct sv_voice_format *format, struct sv_error *err)
{
	const char *bitrate = sv_args_value(args, "bitrate");
	double kbit_per_s = 0;

	if (bitrate && !sv_parse_number(bitrate, 1e-9, 1e9, &kbit_per_s))
		return sv_fail(err, SV_EXIT_USAGE, "give a number of kbit/s from 6 to 128",
		               "--bitrate cannot be \"%s\"", bitrate);
	return sv_voice_format_choose(format, sv_args_value(args, "codec"), kbit_per_s,
	                              frames_per_packet, err);
}

bool sv_args_voice_format(const struct sv_args *args, struct sv_voice_format *format,
                          struct sv_error *err)
{
	return sv_args_packed_format(args, 1, format, err);
}
