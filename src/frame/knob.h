#pragma once
#ifdef KNOBS
#include <stdlib.h>
#define K(name, value) ({ static double k_; static int s_; if (!s_) { s_ = 1; k_ = getenv(name) ? atof(getenv(name)) : (value); } k_; })
#else
#define K(name, value) (value)
#endif
