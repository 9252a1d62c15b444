/* The plaintext of a voice message: constant-size frames, then the number of samples at the end of
 * the last one that are only padding. */
#pragma once

#include "file/format.h"
#include "file/job.h"
#include "frame/codec.h"

#define SV_VOICE_TRAILER 2

struct sv_file_kind sv_voice_kind(const struct sv_suite *suite,
                                  const struct sv_voice_format *format);

struct sv_file_kind sv_call_recording_kind(void);

/* Where the sound after `samples` lies in the WAV file that it decrypts to. */
uint64_t sv_voice_wav_offset(const struct sv_file_kind *kind, uint64_t samples);

/* Fills in the plain size, the duration and the format. */
void sv_voice_summarise(const struct sv_file_kind *kind, uint64_t samples,
                        struct sv_file_summary *summary);
