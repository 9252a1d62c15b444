/* Mixes channels to mono without losing a voice. A plain average halves a voice that is on one of
 * two channels and cancels one in opposite phase; this turns such channels round, and keeps the
 * mix as loud as the loudest channel. It adds no delay and never allocates. */
#pragma once

#include "base/base.h"

#define SV_DOWNMIX_CHANNELS_MAX 64

struct sv_downmix {
	unsigned channels;
	unsigned rate;
	bool started;
	bool inverted[SV_DOWNMIX_CHANNELS_MAX];
	float weight[SV_DOWNMIX_CHANNELS_MAX];
	float covariance[SV_DOWNMIX_CHANNELS_MAX][SV_DOWNMIX_CHANNELS_MAX]; /* of the last second */
};

/* `channels` is 1 to SV_DOWNMIX_CHANNELS_MAX; `rate` is in hertz. */
void sv_downmix_init(struct sv_downmix *mix, unsigned channels, unsigned rate);

/* Mixes `frames` frames of finite samples, best a millisecond or more at a time. `mono` may be
 * `interleaved` itself. */
void sv_downmix(struct sv_downmix *mix, float *mono, const float *interleaved, size_t frames);
