/* How the speech moves from one frame's reference point to the next. */
#pragma once

#include "frame/melp/synthesis.h"

/* The speech at `time`, from 0 at the point of `from` to 1 at that of `to`. */
void sv_melp_contour_at(struct sv_melp_grain *grain, const struct sv_melp_model *from,
                        const struct sv_melp_model *to, float time);
