#include "crypto/secret.h"

SV_OWN_FRAME void sv_wipe_stack(size_t len)
{
	sv_wipe(__builtin_alloca(len), len);
}
