/* svoice devices --test. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

/* Beeps and shows the microphone's level until `duration` has passed or a signal comes, and then
 * reports on both devices. Fails if either does not work. */
SV_MUST_USE bool sv_device_test(const char *capture, unsigned channel, const char *playback,
                                sv_time duration, bool is_json, struct sv_error *err);
