#include "crypto/speedy/kernels.h"

const uint64_t sv_speedy_round_constants[SV_SPEEDY_ROUNDS_MAX - 1][3] = {
	{ 0x243f6a8885a308d3, 0x13198a2e03707344, 0xa4093822299f31d0 },
	{ 0x082efa98ec4e6c89, 0x452821e638d01377, 0xbe5466cf34e90c6c },
	{ 0xc0ac29b7c97c50dd, 0x3f84d5b5b5470917, 0x9216d5d98979fb1b },
	{ 0xd1310ba698dfb5ac, 0x2ffd72dbd01adfb7, 0xb8e1afed6a267e96 },
	{ 0xba7c9045f12c7f99, 0x24a19947b3916cf7, 0x0801f2e2858efc16 },
	{ 0x636920d871574e69, 0xa458fea3f4933d7e, 0x0d95748f728eb658 },
};
