#include "file/voice.h"

#include <stdio.h>

#include "audio/file/wav_writer.h"

/* 64 kbit/s for each end: twice a call's, so that coding it again costs little. */
#define CALL_FRAME_BYTES 180

struct sv_file_kind sv_voice_kind(const struct sv_suite *suite,
                                  const struct sv_voice_format *format)
{
	return (struct sv_file_kind){ .suite = suite,
		                      .is_voice = true,
		                      .voice = *format,
		                      .lead_in = (unsigned)sv_codec_delay(format) };
}

struct sv_file_kind sv_call_recording_kind(void)
{
	struct sv_file_kind kind = sv_voice_kind(
		SV_SUITE_DEFAULT, &(struct sv_voice_format){ SV_CODEC_OPUS, CALL_FRAME_BYTES, 1 });

	kind.is_call = true;
	return kind;
}

uint64_t sv_voice_wav_offset(const struct sv_file_kind *kind, uint64_t samples)
{
	return sv_wav_writer_offset(samples * sv_file_channels(kind));
}

void sv_voice_summarise(const struct sv_file_kind *kind, uint64_t samples,
                        struct sv_file_summary *summary)
{
	summary->plain_bytes = sv_voice_wav_offset(kind, samples);
	summary->seconds = (double)samples / SV_SAMPLE_RATE;
	snprintf(summary->format, sizeof summary->format, "%s (%s, %.3g kbit/s)",
	         kind->is_call ? "call recording" : "lossy voice message",
	         sv_codec_name(kind->voice.codec),
	         sv_file_channels(kind) * sv_voice_kbit_per_s(&kind->voice));
}
