/* A model of the path from speaker to microphone: a long filter, cut into partitions of a frame,
 * and learnt by a Kalman filter for each frequency.
 *
 * Each step is weighed against all else that the microphone hears at that frequency, so learning
 * goes on, in the gaps between harmonics and syllables, while both people talk. */
#pragma once

#include "dsp/echo/block.h"

#define SV_PARTITIONS 20 /* 450 ms */

/* Neighbouring bins are taken to have paths of like strength. */
#define SV_GROUP_BINS 32
#define SV_GROUPS (SV_BLOCK_BINS / SV_GROUP_BINS)

/* The recent blocks of what was played. Starts zeroed. */
struct sv_excitation {
	size_t newest;
	struct sv_excitation_block {
		struct sv_spectrum spectrum;
		float power[SV_BLOCK_BINS]; /* of the part that reaches the window */
	} blocks[SV_PARTITIONS];
	struct sv_spectrum steps[SV_PARTITIONS]; /* work space for learning */
};

struct sv_filter {
	struct sv_spectrum weights[SV_PARTITIONS];
	float doubt[SV_PARTITIONS][SV_BLOCK_BINS]; /* the variance of each weight */
	float strength[SV_PARTITIONS][SV_GROUPS];  /* the mean power of the weights around */
};

/* How an echo differed, as a whole, from its estimate. */
struct sv_mismatch {
	double early, certainty; /* in samples, and 1 / the variance of that */
	float louder;            /* as a share of the estimate's amplitude */
};

/* The error of one prediction, and what it is worth. */
struct sv_innovation {
	struct sv_spectrum error;
	float noise[SV_BLOCK_BINS];  /* the power that no filter could remove */
	float weight[SV_BLOCK_BINS]; /* 1 / the power that the error is expected to have */
	struct sv_spectrum pull;     /* the weighted error, passed back through the window */
	struct sv_mismatch mismatch;
};

void sv_excitation_add(struct sv_excitation *excitation, const struct sv_block_tools *tools,
                       const float played[static SV_BLOCK]);

/* Forgets everything, and expects a path of about this gain in amplitude. */
void sv_filter_reset(struct sv_filter *filter, float gain);

/* The first frame of `echo` is not valid. */
void sv_filter_predict(const struct sv_filter *filter, const struct sv_excitation *excitation,
                       const struct sv_block_tools *tools, float echo[static SV_BLOCK]);

/* Learns from what was heard and what had been predicted. */
void sv_filter_learn(struct sv_filter *filter, struct sv_excitation *excitation,
                     const struct sv_block_tools *tools, const float heard[static SV_BLOCK],
                     const float echo[static SV_BLOCK], struct sv_innovation *innovation);

void sv_filter_scale(struct sv_filter *filter, float gain);

/* Allows for the path having changed by this share of its power since the last frame. */
void sv_filter_loosen(struct sv_filter *filter, float share);
