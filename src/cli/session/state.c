#include "cli/session/state.h"

#include <math.h>
#include <stdio.h>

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
	return call->stream.delay ? sv_milliseconds(call->stream.delay) : NAN;
}

double sv_call_loss_percent(const struct sv_call_state *call)
{
	return 100 * call->stream.total_loss;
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
