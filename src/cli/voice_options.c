#include "cli/voice_options.h"

#include <ctype.h>

#include "base/text.h"

const struct sv_option sv_codec_options[] = {
	{ "codec", 0, "opus|melp", "Opus, or MELP at 2.4 kbit/s" },
	{ "bitrate", 0, "KBPS", "Opus's rate, 6 to 128 (default: 32); music's, 96 to 510 (384)" },
	{ 0 },
};

bool sv_args_packed_format(const struct sv_args *args, unsigned frames_per_packet,
                           struct sv_voice_format *format, struct sv_error *err)
{
	const char *bitrate = sv_args_value(args, "bitrate"), *codec = sv_args_value(args, "codec");
	char name[32] = "";
	double kbit_per_s = 0;

	for (size_t i = 0; codec && codec[i] && i < sizeof name - 1; i++)
		name[i] = (char)tolower((uint8_t)codec[i]);
	if (!sv_voice_format_choose(format, codec ? name : NULL, 0, 1, err))
		return sv_args_blame(args, codec, err);
	if (bitrate && !sv_parse_number(bitrate, 1e-9, 1e9, &kbit_per_s)) {
		sv_error_set(err, SV_EXIT_USAGE, "give a number of kbit/s from 6 to 128",
		             "--bitrate cannot be \"%s\"", bitrate);
		return sv_args_blame(args, bitrate, err);
	}
	return sv_voice_format_choose(format, codec ? name : NULL, kbit_per_s, frames_per_packet,
	                              err) ||
	       sv_args_blame(args, bitrate, err);
}

bool sv_args_voice_format(const struct sv_args *args, struct sv_voice_format *format,
                          struct sv_error *err)
{
	return sv_args_packed_format(args, 1, format, err);
}
