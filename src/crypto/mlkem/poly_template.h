/* The optimised arithmetic, on registers of any width. The including file defines TARGET, the type
 * `lanes` of 2^LANE_BITS signed numbers of at least 16 bits, with C's operators, and:
 *
 *   load, store, spread(n)
 *   repeat(p, n)             p[0] to p[n - 1], over and over
 *   zip(&a, &b), unzip       a0 b0 a1 b1 ..., and back
 *   scale(a, b)              a b / 2^15, to the nearest
 *   less_q_times(a, b, t)    a b - t q, which is known to fit
 *   montgomery(a, b)         a b / 2^16 mod q, within q/2 + |a b| / 2^16
 *   pack(bytes, p, bits), unpack(p, bytes, bits)    16 numbers of 1, 4, 10 or 12 bits
 */
#define EACH(i, count) SV_UNROLLED for (size_t i = 0; (i) < (count); (i)++)

enum {
	LANES = 1 << LANE_BITS,
	LAYERS = 7,
	/* The layers whose butterflies join whole registers; the last joins two neighbours. */
	WIDE_LAYERS = LANES == 1 ? LAYERS : 8 - LANE_BITS,
	FIRST_PASS =
		3, /* of the layers; then an eighth of the coefficients is finished at a time */
	EIGHTH = MLKEM_N / 8,
	EIGHTH_REGISTERS = EIGHTH / LANES,
	TWO_TO_THE_16 = -1044, /* mod q */
	ONE_128TH = -26,
};

/* Barrett's multiplication by a constant: from anything to within q. */
TARGET SV_FLAT lanes times(lanes a, int16_t factor)
{
	return less_q_times(a, spread(factor), scale(a, spread((int16_t)MLKEM_OVER_Q(factor))));
}

/* The same by `count` roots from the `first` on, repeated across the lanes. */
TARGET SV_FLAT lanes times_roots(lanes a, const struct sv_mlkem_roots *roots, size_t first,
                                 size_t count)
{
	return less_q_times(a, repeat(roots->root + first, count),
	                    scale(a, repeat(roots->over_q + first, count)));
}

TARGET SV_FLAT void butterfly(lanes *a, lanes *b, size_t first, size_t count)
{
	lanes product = times_roots(*b, &sv_mlkem_forward, first, count);

	*b = *a - product;
	*a = *a + product;
}

/* Sums double with each layer, so every third reduces them. */
TARGET SV_FLAT void inverse_butterfly(lanes *a, lanes *b, size_t first, size_t count, size_t layer)
{
	lanes sum = *a + *b;

	*b = times_roots(*a - *b, &sv_mlkem_inverse, first, count);
	*a = layer % 3 == 1 ? times(sum, 1) : sum;
}

/* One layer on `count` registers. Roots form a binary tree: these registers are all under `node`,
 * and the layer's roots are `depth` levels below it. */
TARGET SV_FLAT void wide_layer(lanes *r, size_t count, size_t node, size_t depth, size_t layer,
                               bool inverse)
{
	size_t half = count >> (depth + 1);

	EACH(i, count / 2)
	{
		lanes *a = r + i + i / half * half;

		if (inverse)
			inverse_butterfly(a, a + half, (node << depth) + i / half, 1, layer);
		else
			butterfly(a, a + half, (node << depth) + i / half, 1);
	}
}

/* The layers within each pair of registers. A zip rotates the bits of a coefficient's position, so
 * it brings the next layer's partners face to face, with their roots in the table's order. */
TARGET SV_FLAT void narrow_layers(lanes *r, size_t node)
{
	EACH(i, LAYERS - WIDE_LAYERS + 2)
	{
		EACH(pair, EIGHTH_REGISTERS / 2)
		{
			size_t count = (size_t)2 << i;

			zip(r + 2 * pair, r + 2 * pair + 1);
			if (WIDE_LAYERS + i < LAYERS)
				butterfly(r + 2 * pair, r + 2 * pair + 1, (node + pair) * count,
				          count);
		}
	}
}

TARGET SV_FLAT void inverse_narrow_layers(lanes *r, size_t node)
{
	EACH(step, LAYERS - WIDE_LAYERS + 2)
	{
		EACH(pair, EIGHTH_REGISTERS / 2)
		{
			size_t i = LAYERS - WIDE_LAYERS + 1 - step, count = (size_t)2 << i;

			if (WIDE_LAYERS + i < LAYERS)
				inverse_butterfly(r + 2 * pair, r + 2 * pair + 1,
				                  (node + pair) * count, count, WIDE_LAYERS + i);
			unzip(r + 2 * pair, r + 2 * pair + 1);
		}
	}
}

TARGET SV_FLAT void first_pass(struct sv_mlkem_poly *a, bool inverse)
{
	for (int16_t *column = a->at; column < a->at + EIGHTH; column += LANES) {
		lanes r[8];

		EACH(i, 8)
		{
			r[i] = load(column + EIGHTH * i);
		}
		EACH(step, FIRST_PASS)
		{
			size_t layer = inverse ? FIRST_PASS - 1 - step : step;

			wide_layer(r, 8, 1, layer, layer, inverse);
		}
		EACH(i, 8)
		{
			store(column + EIGHTH * i, r[i]);
		}
	}
}

TARGET SV_FLAT void second_pass(struct sv_mlkem_poly *a, bool inverse)
{
	for (size_t eighth = 0; eighth < 8; eighth++) {
		int16_t *at = a->at + EIGHTH * eighth;
		size_t node = 8 + eighth;
		lanes r[EIGHTH_REGISTERS];

		__asm__ volatile(""); /* or gcc vectorises across the eighths, in 80 KB of code */
		EACH(i, EIGHTH_REGISTERS)
		{
			r[i] = load(at + LANES * i);
			r[i] = inverse ? times(r[i], ONE_128TH) : r[i];
		}
		if (LANES > 1 && inverse)
			inverse_narrow_layers(r, node * (EIGHTH_REGISTERS / 2));
		EACH(step, WIDE_LAYERS - FIRST_PASS)
		{
			size_t depth = inverse ? WIDE_LAYERS - FIRST_PASS - 1 - step : step;

			wide_layer(r, EIGHTH_REGISTERS, node, depth, FIRST_PASS + depth, inverse);
		}
		if (LANES > 1 && !inverse)
			narrow_layers(r, node * (EIGHTH_REGISTERS / 2));
		EACH(i, EIGHTH_REGISTERS)
		{
			store(at + LANES * i, r[i]);
		}
	}
}

TARGET static void ntt(struct sv_mlkem_poly *a)
{
	first_pass(a, false);
	second_pass(a, false);
}

TARGET static void inverse_ntt(struct sv_mlkem_poly *a)
{
	second_pass(a, true);
	first_pass(a, true);
}

TARGET static void dot(struct sv_mlkem_poly *restrict product, const struct sv_mlkem_poly *a,
                       const struct sv_mlkem_poly *b)
{
	for (size_t i = 0; i < MLKEM_N; i += 2 * (size_t)LANES) {
		lanes even = spread(0), odd = even, square = even;

		EACH(k, MLKEM_K)
		{
			lanes a0 = load(a[k].at + i), a1 = load(a[k].at + i + LANES);
			lanes b0 = load(b[k].at + i), b1 = load(b[k].at + i + LANES);

			unzip(&a0, &a1);
			unzip(&b0, &b1);
			even += montgomery(a0, b0);
			odd += montgomery(a0, b1) + montgomery(a1, b0);
			square += montgomery(a1, b1);
		}
		even += times_roots(square, &sv_mlkem_moduli, i / 2, LANES);
		even = times(even, TWO_TO_THE_16);
		odd = times(odd, TWO_TO_THE_16);
		zip(&even, &odd);
		store(product->at + i, even);
		store(product->at + i + LANES, odd);
	}
}

/* Barrett's quotient is off by one at most, and the remainder tells which way. */
TARGET SV_FLAT lanes compress(lanes a, unsigned bits)
{
	int16_t factor = (int16_t)(1 << bits);
	lanes quotient = scale(a, spread((int16_t)MLKEM_OVER_Q(factor)));
	lanes rest = less_q_times(a, spread(factor), quotient), half = spread(MLKEM_Q / 2);

	return (quotient + ((half + rest) >> 15) - ((half - rest) >> 15)) & spread(factor - 1);
}

TARGET SV_FLAT lanes least_residue(lanes a)
{
	a = times(a, 1);
	return a + (a >> 15 & spread(MLKEM_Q));
}

TARGET SV_FLAT void encode_as(uint8_t *bytes, const struct sv_mlkem_poly *a, unsigned bits)
{
	for (size_t i = 0; i < MLKEM_N; i += 16) {
		int16_t numbers[16];

		EACH(j, 16 / LANES)
		{
			lanes x = load(a->at + i + LANES * j);

			store(numbers + LANES * j,
			      bits == MLKEM_Q_BITS ? least_residue(x) : compress(x, bits));
		}
		pack(bytes + i / 8 * bits, numbers, bits);
	}
}

TARGET SV_FLAT void decode_as(struct sv_mlkem_poly *a, const uint8_t *bytes, unsigned bits)
{
	for (size_t i = 0; i < MLKEM_N; i += 16)
		unpack(a->at + i, bytes + i / 8 * bits, bits);
	for (size_t i = 0; i < MLKEM_N && bits < MLKEM_Q_BITS; i += LANES)
		store(a->at + i, scale(load(a->at + i) << (15 - bits), spread(MLKEM_Q)));
}

/* Calls `function` with `bits` as a constant. */
#define WITH_FIXED_BITS(function, to, from, bits)                                                  \
	((bits) == 1    ? function(to, from, 1)                                                    \
	 : (bits) == 4  ? function(to, from, 4)                                                    \
	 : (bits) == 10 ? function(to, from, 10)                                                   \
	                : function(to, from, MLKEM_Q_BITS))

TARGET static void encode(uint8_t *bytes, const struct sv_mlkem_poly *a, unsigned bits)
{
	WITH_FIXED_BITS(encode_as, bytes, a, bits);
}

TARGET static void decode(struct sv_mlkem_poly *a, const uint8_t *bytes, unsigned bits)
{
	WITH_FIXED_BITS(decode_as, a, bytes, bits);
}

TARGET static void sample_noise(struct sv_mlkem_poly *a, const uint8_t *bytes)
{
	for (size_t i = 0; i < MLKEM_N; i += 16)
		unpack(a->at + i, bytes + i / 2, 4);
	for (size_t i = 0; i < MLKEM_N; i += LANES) {
		lanes four_bits = load(a->at + i);
		lanes sums = four_bits - (four_bits >> 1 & spread(5));

		store(a->at + i, (sums & spread(3)) - (sums >> 2));
	}
}

#define OPTIMISED_METHODS                                                                          \
	.sample_uniform = sample_uniform, .sample_noise = sample_noise, .ntt = ntt,                \
	.inverse_ntt = inverse_ntt, .dot = dot, .encode = encode, .decode = decode
