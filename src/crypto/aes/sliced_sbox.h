/* The S-box as logic on eight planes of type `plane`, plane i holding bit i of many bytes. Both
 * directions leave out the constant 0x63, which the round keys carry instead. Part of sliced.h. */
#pragma once

/* The circuit of Boyar and Peralta ("A new combinational logic minimization technique with
 * applications to cryptology", 2010), with their names, in which x0 is the top bit. */
SLICED void substitute(plane *p)
{
	plane x0 = p[7], x1 = p[6], x2 = p[5], x3 = p[4], x4 = p[3], x5 = p[2], x6 = p[1],
	      x7 = p[0];

	/* Into the tower field, and down to one element of GF(16). */
	plane y14 = x3 ^ x5, y13 = x0 ^ x6, y9 = x0 ^ x3, y8 = x0 ^ x5, t0 = x1 ^ x2;
	plane y1 = t0 ^ x7, y4 = y1 ^ x3, y12 = y13 ^ y14, y2 = y1 ^ x0, y5 = y1 ^ x6;
	plane y3 = y5 ^ y8, t1 = x4 ^ y12, y15 = t1 ^ x5, y20 = t1 ^ x1, y6 = y15 ^ x7;
	plane y10 = y15 ^ t0, y11 = y20 ^ y9, y7 = x7 ^ y11, y17 = y10 ^ y11, y16 = t0 ^ y11;
	plane t12 = y9 & y11, t14 = (y14 & y17) ^ t12, t16 = (y8 & y10) ^ t12;
	plane t2 = y12 & y15, t21 = (y3 & y6) ^ t2 ^ t14 ^ y20;
	plane t22 = (y4 & x7) ^ t2 ^ t16 ^ y10 ^ y8;
	plane t7 = y13 & y16, t23 = (y5 & y1) ^ t7 ^ t14 ^ y13 ^ y16;
	plane t24 = (y2 & y7) ^ t7 ^ t16 ^ x0 ^ y16;

	/* Its inverse. */
	plane t25 = t21 ^ t22, t26 = t21 & t23, t27 = t24 ^ t26, t29 = (t25 & t27) ^ t22;
	plane t33 = ((t22 ^ t26) & (t23 ^ t24)) ^ t24, t36 = t24 & (t27 ^ t33);
	plane t37 = t36 ^ t23 ^ t33, t40 = t25 ^ (t29 & (t27 ^ t36));
	plane t41 = t40 ^ t37, t42 = t29 ^ t33, t43 = t29 ^ t40, t44 = t33 ^ t37, t45 = t42 ^ t41;

	/* Back up to GF(256), and out through the affine map. */
	plane z15 = t42 & y9, z16 = t45 & y14, t46 = z15 ^ z16, t55 = z16 ^ (t41 & y8);
	plane z7 = t45 & y17, t52 = z7 ^ (t41 & y10), t54 = (t42 & y11) ^ z7;
	plane z10 = t37 & y3, t47 = z10 ^ (t33 & y4), t49 = (t44 & y12) ^ z10;
	plane z5 = t29 & y7, t48 = z5 ^ (t40 & y5), z2 = t33 & x7, t51 = z2 ^ z5;
	plane z3 = t43 & y16, t53 = (t44 & y15) ^ z3, t59 = z3 ^ t54;
	plane z12 = t43 & y13, t56 = z12 ^ t48, t57 = z2 ^ z12 ^ t53;
	plane z4 = t40 & y1, t58 = z4 ^ t46, t61 = (t29 & y2) ^ t57, t62 = t52 ^ t58;
	plane t63 = t49 ^ t58, t64 = z4 ^ t59, t65 = t61 ^ t62, t66 = (t37 & y6) ^ t63;

	p[7] = t59 ^ t63;
	p[4] = t53 ^ t66;
	p[6] = t64 ^ p[4];
	p[5] = t55 ^ t64 ^ t65;
	p[3] = t51 ^ t66;
	p[2] = t47 ^ t65;
	p[1] = t56 ^ t62;
	p[0] = t48 ^ t46 ^ t57;
}

SLICED void undo_affine_map(plane *p)
{
	plane old[8] = { p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7] };

	SV_UNROLLED
	for (size_t i = 0; i < 8; i++)
		p[i] = old[(i + 2) % 8] ^ old[(i + 5) % 8] ^ old[(i + 7) % 8];
}

/* Inversion in the field is its own inverse, so the same circuit serves. */
SLICED void unsubstitute(plane *p)
{
	undo_affine_map(p);
	substitute(p);
	undo_affine_map(p);
}
