/* The invitations that this user has lately called with. Their inviters have stopped waiting, and
 * without this a second use could only time out. It holds random numbers, not who was called. */
#pragma once

#include "base/base.h"

#define SV_CODE_ID_BYTES 4

bool sv_used_codes_has(const char *path, const uint8_t id[static SV_CODE_ID_BYTES]);

/* A failure costs only the quick message. */
bool sv_used_codes_add(const char *path, const uint8_t id[static SV_CODE_ID_BYTES]);
