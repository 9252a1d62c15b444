#include "audio/envelope.h"

#define FREAKS 3

/* The greatest value that is left when the freaks are set aside. */
static sv_time usual_peak(const struct sv_envelope *envelope)
{
	sv_time top[FREAKS + 1] = { 0 };

	for (size_t i = 0; i < SV_ENVELOPE_VALUES; i++) {
		sv_time value = envelope->values[i];

		for (size_t rank = 0; rank <= FREAKS && value > top[FREAKS]; rank++) {
			sv_time lesser = SV_MIN(value, top[rank]);

			top[rank] = SV_MAX(value, top[rank]);
			value = lesser;
		}
	}
	return top[FREAKS];
}

void sv_envelope_add(struct sv_envelope *envelope, sv_time value)
{
	envelope->values[envelope->next] = value;
	envelope->next = (envelope->next + 1) % SV_ENVELOPE_VALUES;
	if (value <= envelope->bound && envelope->next != 0)
		return;

	sv_time peak = usual_peak(envelope);

	if (peak > envelope->bound || peak < envelope->bound * 3 / 4)
		envelope->bound = peak + peak / 16;
}
