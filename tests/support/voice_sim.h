/* One direction of a call, from packer to playout, on a simulated clock and a seeded network. */
#pragma once

#include "frame/playout.h"

/* In seconds from the start of the call. */
struct sim_span {
	double from, to;
};

struct sim_network {
	double delay_ms;
	double jitter_ms; /* the mean of an exponential extra delay */
	double loss;      /* a share */
	double burst;     /* the mean run of losses; up to 1, losses are independent */
	double duplicate; /* a share */

	/* A bottleneck before all that, unless its rate is 0. It drops what would wait longer. */
	double kbit_per_s, queue_ms;
	bool is_one_way;   /* otherwise reports wait as long in a queue of their own */
	double rival_kbit; /* a bulk flow shares it, and starts with this window */
};

struct sim_scene {
	struct sv_voice_format format;
	bool is_version_1, keeps_codec;
	bool is_canned; /* for speed, the first frames are sent again and again */
	uint32_t first_counter;
	double seconds;
	uint64_t seed;
	double sender_ppm; /* how much faster its clock runs */

	struct sim_network network;
	struct sim_span spell; /* in which `spell_network` holds instead */
	struct sim_network spell_network;

	struct sim_span stall;            /* packets are held, and released together */
	struct sim_span sender_stopped;   /* its counter skips the ticks that it missed */
	struct sim_span sender_frozen;    /* its counter goes on from where it was */
	struct sim_span receiver_stopped; /* its packets queue up, and its speaker runs dry */

	const float *trace_ms; /* NULL, or a further delay for each 2.5 ms, in a loop */
	size_t trace_len;
	double backlog_ms; /* in the bottleneck at the start */

	const float *speech; /* spoken in a loop; interleaved in music, as is what is heard */
	size_t speech_samples;
	float *heard; /* NULL, or room for `seconds` of what the speaker plays */

	/* NULL, or called with each piece that it plays. */
	void (*hear)(void *context, const float *sound, size_t count);
	void *context;
};

#define SIM_SECONDS_MAX 3600

struct sim_outcome {
	struct sv_playout_stats stats;
	double reported_loss; /* as the sender last heard it */

	/* By the second: the mean time from a packet's sending to its first frame's playing, which
	 * is NaN if none played, and the count of frames concealed. */
	double delay_ms[SIM_SECONDS_MAX];
	unsigned concealed[SIM_SECONDS_MAX];

	/* By the second, too: the longest wait in the bottleneck, and the lowest rung in use. */
	double queue_ms[SIM_SECONDS_MAX];
	unsigned rung[SIM_SECONDS_MAX];

	uint64_t sizes_digest; /* of the payloads' sizes and counters, in order */
};

/* The result is valid until the next run. */
const struct sim_outcome *sim_run(const struct sim_scene *scene);

/* Something like speech: gliding vowels and a hiss, in phrases with pauses between them. */
void sim_make_speech(float *speech, size_t count);
