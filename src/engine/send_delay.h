/* How long after its tick a packet leaves. Speech takes longer to encode than silence, so a packet
 * sent as soon as it is ready would tell an onlooker who is talking. The margin covers the work
 * of loud speech on this machine, and never shrinks. */
#pragma once

#include "frame/codec.h"

struct sv_send_delay {
	sv_time margin, most;
	unsigned strain; /* rises with each overrun, and fades */
};

/* Times a few made-up frames on an encoder that is used for nothing else. */
struct sv_send_delay sv_send_delay_calibrate(struct sv_encoder *scratch,
                                             const struct sv_voice_format *format);

/* Takes what a packet cost, and widens the margin if packets keep costing more. */
void sv_send_delay_observe(struct sv_send_delay *delay, sv_time work);
