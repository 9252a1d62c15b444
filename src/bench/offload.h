/* What OpenSSL's configuration hands a cipher to. It is the way to a hardware engine. */
#pragma once

#include "base/base.h"

struct sv_offload {
	char name[64];    /* "afalg engine", "default provider"; empty for a cipher that it lacks */
	bool is_external; /* an engine, or a provider that is not OpenSSL's own software */
};

/* `cipher` is the name of a suite or an operation. Only those of AES's modes are known. */
struct sv_offload sv_offload_of(const char *cipher);
