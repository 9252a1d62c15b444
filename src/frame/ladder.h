/* The rates at which a stream can be sent. Rung 0 is the agreed format; each later one takes no
 * more of the network than the one before, and may equal it. Both ends derive the same rungs. */
#pragma once

#include "frame/payload.h"

struct sv_ladder {
	struct sv_voice_format format;
	enum sv_payload_version version; /* 1 uses only rung 0 */
	bool keeps_codec;                /* MELP never stands in for Opus */
};

struct sv_voice_format sv_rung_format(const struct sv_ladder *ladder, unsigned rung);

/* The rung's payloads under a scheme. If that would starve the codec, the layout's scheme is
 * SV_SCHEME_PLAIN. Their size is the rung's, except that protection adds to a MELP call's rung 0.
 */
struct sv_layout sv_rung_layout(const struct sv_ladder *ladder, unsigned rung,
                                enum sv_scheme_id scheme);
