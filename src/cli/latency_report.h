/* Prints what `svoice latency` found, on standard output. The probe must have come back. */
#pragma once

#include "bench/latency/measure.h"

void sv_latency_print_text(const struct sv_latency_result *result);
void sv_latency_print_json(const struct sv_latency_result *result);
