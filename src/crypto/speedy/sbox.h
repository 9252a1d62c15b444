/* SPEEDY's S-box and its inverse as Boolean circuits, which treat all 32 rows at once. Part of
 * sliced.h. The circuits come from simulated annealing on gate count, and their order keeps few
 * values alive at a time, for cores with 14 to 16 registers. */
#pragma once

/* 40 gates. */
SLICED_INLINE struct state sub_box(struct state in)
{
	word x0 = in.w[0], x1 = in.w[1], x2 = in.w[2], x3 = in.w[3], x4 = in.w[4], x5 = in.w[5];
	word t0 = ~x5;
	word t1 = x4 & x2;
	word t2 = (t0 | x2) ^ t1;
	word t3 = (t1 | t0) & x3;
	word t4 = x5 & x2;
	word t5 = x4 | x2;
	word t6 = x2 ^ x1;
	word t7 = t6 | x0;
	word t8 = (t7 & x3) ^ x1;
	word t9 = t8 & ~x0;
	word t10 = t8 & x3;
	word t11 = (t9 ^ x3) | t3;
	word t12 = ((t5 & ~t6) | t10) & ~t9;
	word y5 = t4 | t12;
	word y1 = (t11 ^ (x4 & t3)) | (t4 & x0);
	word t13 = x0 & ~t11;
	word t14 = t13 | (x5 & x4);
	word y0 = t3 | (t14 & x1);
	word y4 = ((t14 & ~x0) ^ t13) | (t7 & ~t5);
	word y2 = (t2 | x0) & ~(t10 | (t14 & ~t5));
	word y3 = (t2 & x0) ^ (t9 ^ t7);

	return (struct state){ { y0, y1, y2, y3, y4, y5 } };
}

/* 50 gates. */
SLICED_INLINE struct state inverse_sub_box(struct state in)
{
	word x0 = in.w[0], x1 = in.w[1], x2 = in.w[2], x3 = in.w[3], x4 = in.w[4], x5 = in.w[5];
	word t0 = ~x2;
	word t1 = t0 ^ x3;
	word t2 = t0 & ~x5;
	word t3 = t2 | (x4 ^ x3);
	word t4 = x0 & ~x4;
	word t5 = ((t3 ^ x5) & t4) ^ x1;
	word t6 = (t5 & ~t3) ^ x0;
	word t7 = t6 ^ x5;
	word t8 = (t7 & ~(t0 ^ x5)) ^ x4;
	word t9 = t6 & ~t8;
	word t10 = (t5 | t0) & t8;
	word t11 = t10 ^ t5;
	word t12 = t10 & ~x5;
	word t13 = t12 ^ t11;
	word y0 = (t8 & ~t13) | (t9 & ~t2);
	word t14 = y0 ^ t10;
	word t15 = (t1 & ~y0) ^ t0;
	word t16 = t15 ^ t1;
	word t17 = t14 | t9;
	word t18 = (t15 ^ y0) | t12;
	word y1 = t18 & (t13 | x0);
	word t19 = t17 | t18;
	word t20 = t19 ^ t17;
	word t21 = t20 | t11;
	word y3 = ((t15 | t4) | t21) ^ t20;
	word t22 = t21 & t19;
	word t23 = ((t14 & t7) | t12) ^ t19;
	word t24 = t22 & x5;
	word y2 = t23 | t24;
	word t25 = t16 & ~t23;
	word y4 = (t25 ^ t16) ^ (t7 & ~t22);
	word y5 = t24 | t25;

	return (struct state){ { y0, y1, y2, y3, y4, y5 } };
}
