#include "cli/session/state.h"

#include <stdio.h>

#include "frame/codec.h"

enum {
	UDP_IPV4_HEADERS = 28,
	UDP_IPV6_HEADERS = 48
};

double sv_call_wire_kbit_per_s(const struct sv_call_state *call)
{
	size_t headers =
		sv_address_is_ipv4(&call->party.address) ? UDP_IPV4_HEADERS : UDP_IPV6_HEADERS;

	return 8.0 * (double)(sv_terms_packet_bytes(&call->terms) + headers) /
	       sv_milliseconds(sv_voice_tick(&call->terms.format));
}

double sv_call_delay_ms(const struct sv_call_state *call)
{
	const struct sv_voice_format *format = &call->terms.format;
	const struct sv_voice_status *voice = &call->voice;

	if (!voice->down.playout.decoded)
		return NAN;
	/* The peer's microphone and margin are taken to be like ours. */
	return sv_milliseconds(voice->microphone.latency + sv_voice_tick(format) +
	                       sv_samples_to_time((int64_t)sv_codec_delay(format)) +
	                       voice->up.margin + call->network.round_trip / 2 +
	                       voice->down.playout.buffered + voice->speaker.latency);
}

double sv_call_loss_percent(const struct sv_call_state *call)
{
	const struct sv_playout_stats *playout = &call->voice.down.playout;

	return 100.0 * (double)playout->lost / (double)SV_MAX(playout->lost + playout->received, 1);
}

const char *sv_stopwatch_text(char text[static 32], sv_time duration)
{
	long seconds = (long)(duration / SV_SECOND);

	if (seconds < 3600)
		snprintf(text, 32, "%ld:%02ld", seconds / 60, seconds % 60);
	else
		snprintf(text, 32, "%ld:%02ld:%02ld", seconds / 3600, seconds / 60 % 60,
		         seconds % 60);
	return text;
}
