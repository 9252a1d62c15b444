/* The rounds, for permute.c, on the type LANE. NAMED() names the functions, TARGET marks them. */

/* Builds the output a plane at a time, and gathers the next round's column parities as it goes. */
TARGET SV_FLAT void NAMED(round)(LANE *out, const LANE *in, LANE parity[5], uint64_t constant)
{
	LANE theta[5], plane[5];

	EACH_OF_FIVE(x)
	{
		theta[x] = parity[(x + 4) % 5] ^ ROTATE(parity[(x + 1) % 5], 1);
	}
	EACH_OF_FIVE(y)
	{
		EACH_OF_FIVE(x)
		{
			size_t column = (x + 3 * y) % 5;

			plane[x] = ROTATE(in[5 * x + column] ^ theta[column], rotations[x][column]);
		}
		EACH_OF_FIVE(x)
		{
			LANE lane = plane[x] ^ (~plane[(x + 1) % 5] & plane[(x + 2) % 5]);

			lane ^= x + y == 0 ? constant : 0;
			out[5 * y + x] = lane;
			if (y == 0)
				parity[x] = lane;
			else
				parity[x] ^= lane;
		}
	}
}

TARGET SV_FLAT void NAMED(permute)(LANE *state)
{
	LANE other[SV_KECCAK_LANES], parity[5];

	EACH_OF_FIVE(x)
	{
		parity[x] = state[x] ^ state[x + 5] ^ state[x + 10] ^ state[x + 15] ^ state[x + 20];
	}
	for (size_t i = 0; i < ROUNDS; i += 2) {
		NAMED(round)(other, state, parity, round_constants[i]);
		/* Left to itself, the compiler juggles all 50 lanes through too few registers. */
		__asm__("" : : "r"(other) : "memory");
		NAMED(round)(state, other, parity, round_constants[i + 1]);
		__asm__("" : : "r"(other) : "memory");
	}
}

#undef LANE
#undef NAMED
#undef TARGET
