/* How a stream of voice is coded. Both ends of a call, or a file and its reader, share one. */
#pragma once

#include "base/error.h"
#include "base/sound.h"

/* These numbers are sent and stored: never change one. */
enum sv_codec {
	SV_CODEC_OPUS = 1,
	SV_CODEC_MELP = 2,
	SV_CODEC_MUSIC = 3, /* Opus's restricted low-delay mode; only in payload 2 */
};

/* The same number as the call protocol that carries it. */
enum sv_payload_version {
	SV_PAYLOAD_1 = 1, /* of one size; the counter counts packets */
	SV_PAYLOAD_2 = 2, /* of the size of its rung; the counter is its first frame's number */
};

struct sv_codec_info {
	const char *name; /* as --codec spells it */
	unsigned frame_samples, channels;
	unsigned bytes_min, bytes_max; /* of a frame */
};

const struct sv_codec_info *sv_codec_info(enum sv_codec codec);

#define SV_OPUS_BYTES_MIN 17     /* 6 kbit/s */
#define SV_OPUS_BYTES_DEFAULT 90 /* 32 kbit/s */
#define SV_OPUS_BYTES_MAX 360    /* 128 kbit/s */
#define SV_MELP_FRAME_BITS 54
#define SV_MELP_FRAME_BYTES 7
#define SV_MUSIC_BYTES_MIN 30      /* 96 kbit/s */
#define SV_MUSIC_BYTES_DEFAULT 120 /* 384 kbit/s */
#define SV_MUSIC_BYTES_MAX 159     /* 510 kbit/s, Opus's limit */
#define SV_MUSIC_FRAME_SAMPLES 120
#define SV_MUSIC_FRAME_NS (2500 * SV_US)
#define SV_FRAME_BYTES_MAX SV_OPUS_BYTES_MAX
#define SV_FRAMES_PER_PACKET_MAX 8

/* With the usual overhead of a packet, this fits a datagram. */
#define SV_PAYLOAD_MAX 1190

/* In payload 2 this is the ceiling: on a narrow link the sender uses a lower rung. */
struct sv_voice_format {
	enum sv_codec codec;
	unsigned frame_bytes; /* of one frame alone; 7 for MELP */
	unsigned frames_per_packet;
};

#define SV_VOICE_FORMAT_DEFAULT                                                                    \
	((struct sv_voice_format){ SV_CODEC_OPUS, SV_OPUS_BYTES_DEFAULT, 1 })

/* Makes a format from a user's options. A NULL `codec_name` or a zero `kbit_per_s` means the
 * default. Fails with SV_EXIT_USAGE. */
SV_MUST_USE bool sv_voice_format_choose(struct sv_voice_format *format, const char *codec_name,
                                        double kbit_per_s, unsigned frames_per_packet,
                                        struct sv_error *err);

/* The same for music. */
SV_MUST_USE bool sv_music_format_choose(struct sv_voice_format *format, double kbit_per_s,
                                        unsigned frames_per_packet, struct sv_error *err);

/* Check whatever a peer or a file supplies: all else in frame/ takes only valid formats. The first
 * takes only speech, and the second only music. */
SV_MUST_USE bool sv_voice_format_valid(const struct sv_voice_format *format);
SV_MUST_USE bool sv_music_format_valid(const struct sv_voice_format *format);

/* What two ends use, both ways: the lower rate and the longer packet. Both are speech, or both
 * music. The order of the arguments does not matter. */
struct sv_voice_format sv_voice_format_agree(const struct sv_voice_format *a,
                                             const struct sv_voice_format *b);

bool sv_voice_format_equal(const struct sv_voice_format *a, const struct sv_voice_format *b);

unsigned sv_voice_frame_samples(const struct sv_voice_format *format);
sv_time sv_voice_frame_time(const struct sv_voice_format *format);
unsigned sv_voice_channels(const struct sv_voice_format *format);

/* The bits of a payload that each frame takes. */
unsigned sv_voice_frame_bits(const struct sv_voice_format *format);

/* The size of every payload of version 1, and of music's on its first rung. */
size_t sv_voice_payload_bytes(const struct sv_voice_format *format);

/* The time from one packet to the next. */
sv_time sv_voice_tick(const struct sv_voice_format *format);

/* The codec's rate, without the packets' overhead. */
double sv_voice_kbit_per_s(const struct sv_voice_format *format);

/* As --codec spells it. */
const char *sv_codec_name(enum sv_codec codec);
