#include "frame/reception.h"

#include <string.h>

#define OVERDUE (500 * SV_MS) /* a silence so long is counted as loss */

static bool is_music(const struct sv_reception *reception)
{
	return reception->ladder.format.codec == SV_CODEC_MUSIC;
}

void sv_reception_init(struct sv_reception *reception, const struct sv_ladder *ladder, sv_time now)
{
	*reception = (struct sv_reception){
		.ladder = *ladder,
		.oldest = -1,
		.newest = -1,
		.layout = sv_rung_layout(ladder, 0, SV_SCHEME_PLAIN),
		.last_arrival = now,
	};
	for (size_t i = 0; i < SV_COUNT(reception->seen); i++)
		reception->seen[i] = -1;
	sv_fec_policy_init(&reception->policy, ladder);
	sv_music_policy_init(&reception->music);
	sv_rate_control_init(&reception->rate, ladder);
}

static bool is_fresh(struct sv_reception *reception, int64_t number)
{
	int64_t *seen = &reception->seen[(size_t)number % SV_COUNT(reception->seen)];

	if (*seen >= number)
		return false;
	*seen = number;
	return true;
}

static void count(struct sv_reception *reception, int64_t number, unsigned frames)
{
	if (!reception->received++) {
		reception->oldest = number;
		reception->expected = 1;
	} else if (number > reception->newest) {
		int64_t skipped = number - reception->newest - reception->layout.frames;

		reception->expected += 1 + (uint64_t)SV_MAX(skipped, 0) / frames;
	} else if (number < reception->oldest) {
		reception->expected += (uint64_t)(reception->oldest - number) / frames;
		reception->oldest = number;
	}
}

static void follow_newest(struct sv_reception *reception, const struct sv_received_packet *packet)
{
	const struct sv_layout *layout = &packet->layout;
	sv_time sent =
		(packet->number + layout->frames) * sv_voice_frame_time(&reception->ladder.format);

	reception->newest = packet->number;
	reception->layout = *layout;
	sv_rate_control_note(&reception->rate, layout,
	                     (struct sv_passage){ sent, packet->arrival });
}

static void plan_speech(struct sv_reception *reception, struct sv_received_packet *packet)
{
	const struct sv_layout *layout = &packet->layout;
	struct sv_fec_policy *policy = &reception->policy;

	if (packet->is_newest && layout->version != SV_PAYLOAD_1)
		policy->rung = reception->rate.rung;
	if (packet->is_newest && layout->frames != policy->histogram.frames)
		sv_delay_histogram_rebundle(&policy->histogram, layout->frames);
	if (packet->is_newest && reception->rate.is_draining)
		sv_delay_histogram_excuse(&policy->histogram);
	if (layout->frames == policy->histogram.frames)
		sv_fec_policy_note(policy, (uint32_t)(packet->number / layout->frames),
		                   packet->arrival);
	packet->lag = sv_fec_policy_lag(policy);
	packet->wait = packet->lag - sv_delay_histogram_quickest(&policy->histogram);
}

static void plan_music(struct sv_reception *reception, struct sv_received_packet *packet)
{
	if (reception->rate.is_draining)
		sv_music_policy_excuse(&reception->music);
	sv_music_policy_note(&reception->music, packet->number, &packet->layout, packet->arrival);
	packet->lag = reception->music.lag;
	packet->wait = reception->music.wait;
}

bool sv_reception_take(struct sv_reception *reception, uint32_t counter, const uint8_t *payload,
                       size_t len, sv_time arrival, struct sv_received_packet *packet)
{
	const struct sv_ladder *ladder = &reception->ladder;
	struct sv_layout *layout = &packet->layout;

	if (!sv_layout_read(layout, &ladder->format, ladder->version, payload, len))
		return false;
	packet->number = (int64_t)counter * (ladder->version == SV_PAYLOAD_1 ? layout->frames : 1);
	if (packet->number % layout->frames || !is_fresh(reception, packet->number))
		return false;
	packet->arrival = reception->last_arrival = arrival;
	packet->is_newest = packet->number > reception->newest;
	memcpy(packet->payload, payload, len);
	count(reception, packet->number, layout->frames);
	if (packet->is_newest)
		follow_newest(reception, packet);
	(is_music(reception) ? plan_music : plan_speech)(reception, packet);
	return true;
}

static struct sv_report report_of(const struct sv_reception *reception)
{
	const struct sv_fec_policy *speech = &reception->policy;
	const struct sv_music_policy *music = &reception->music;
	unsigned rung = reception->rate.rung;

	if (is_music(reception))
		return (struct sv_report){ music->scheme, music->loss, rung };
	return (struct sv_report){ speech->plan.scheme, speech->histogram.loss, rung };
}

uint16_t sv_reception_report(const struct sv_reception *reception)
{
	return sv_report_pack(report_of(reception), reception->ladder.version);
}

void sv_reception_add_stats(const struct sv_reception *reception, struct sv_playout_stats *stats,
                            sv_time now)
{
	const struct sv_delay_histogram *histogram = &reception->policy.histogram;
	const struct sv_layout *layout = &reception->layout;
	sv_time silence = now - reception->last_arrival;

	stats->jitter =
		is_music(reception) ? reception->music.jitter : (sv_time)histogram->jitter_ns;
	stats->loss = report_of(reception).loss;
	stats->queue = reception->received ? sv_congestion_queue(&reception->rate.congestion) : 0;
	stats->format =
		(struct sv_voice_format){ layout->codec, layout->slot_bytes, layout->frames };
	if (is_music(reception))
		stats->format.frame_bytes = sv_layout_piece_bytes(layout);
	stats->rung = reception->rate.rung;
	stats->received = reception->received;
	stats->lost = reception->expected - SV_MIN(reception->received, reception->expected);
	if (silence > OVERDUE) {
		stats->loss = 1;
		stats->lost += (uint64_t)(silence / sv_voice_tick(&stats->format));
	}
}
