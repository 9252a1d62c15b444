#include "file/voice.h"

#include <stdio.h>

#include "audio/file/wav_writer.h"

struct sv_file_kind sv_voice_kind(const struct sv_suite *suite,
                                  const struct sv_voice_format *format)
{
	return (struct sv_file_kind){ .suite = suite,
		                      .is_voice = true,
		                      .voice = *format,
		                      .lead_in = (unsigned)sv_codec_delay(format) };
}

void sv_voice_summarise(const struct sv_file_kind *kind, uint64_t samples,
                        struct sv_file_summary *summary)
{
	summary->plain_bytes = sv_wav_writer_offset(samples);
	summary->seconds = (double)samples / SV_SAMPLE_RATE;
	snprintf(summary->format, sizeof summary->format, "lossy voice message (%s, %.3g kbit/s)",
	         sv_codec_name(kind->voice.codec), sv_voice_kbit_per_s(&kind->voice));
}
