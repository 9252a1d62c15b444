/* --codec and --bitrate, for every command that codes sound. */
#pragma once

#include "cli/args.h"
#include "frame/format.h"

extern const struct sv_option sv_codec_options[];

/* Frames one by one, and the same with several to a packet. */
SV_MUST_USE bool sv_args_voice_format(const struct sv_args *args, struct sv_voice_format *format,
                                      struct sv_error *err);
SV_MUST_USE bool sv_args_packed_format(const struct sv_args *args, unsigned frames_per_packet,
                                       struct sv_voice_format *format, struct sv_error *err);
