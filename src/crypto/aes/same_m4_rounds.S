/* Sliced AES multi-block encryption (SAME) of four blocks, for same_m4.c. Word i, a slice, holds
 * byte i of each block. UADD8 and SEL then double four bytes at once, and ShiftRows only chooses
 * which slices to read. SubBytes remains a look-up for each byte, so this is not constant-time. */
#if defined(__ARM_ARCH_7EM__)

	.syntax unified
	.thumb

x0	.req r0		/* a column's four slices */
x1	.req r1
x2	.req r2
x3	.req r3
t0	.req r4
t1	.req r5
t2	.req r6
t3	.req r7
t4	.req r8
from	.req r9		/* the state, which moves between two places on the stack */
to	.req r10
ones	.req r11	/* 0x01010101, which repeats a key byte for the four blocks */
keys	.req r12
sbox	.req lr

	.set STATE, 64
	.set BLOCKS, 2 * STATE
	.set LAST_KEY, BLOCKS + 4
	.set FRAME, LAST_KEY + 8

/* Loads come in runs, because only the first of a run takes two cycles. */
	.macro load_bytes base, offset, stride, registers:vararg
	.set .Lat, \offset
	.irp register, \registers
	ldrb	\register, [\base, #.Lat]
	.set .Lat, .Lat + \stride
	.endr
	.endm

	.macro merge byte0, byte1, byte2, byte3
	orr	\byte0, \byte0, \byte1, lsl #8
	orr	\byte0, \byte0, \byte2, lsl #16
	orr	\byte0, \byte0, \byte3, lsl #24
	.endm

/* Loads, through the S-box, the bytes of the slice that ShiftRows brings to `row` of `column`. */
	.macro substitute column, row, registers:vararg
	load_bytes from, (16 * ((\column + \row) % 4) + 4 * \row), 1, \registers
	.irp register, \registers
	ldrb	\register, [sbox, \register]
	.endr
	.endm

	.macro substitute_column column
	substitute \column, 0, x0, x2, x3, t3
	substitute \column, 1, x1, t0, t1, t2
	merge	x0, x2, x3, t3
	merge	x1, t0, t1, t2
	substitute \column, 2, x2, t0, t1, t2
	merge	x2, t0, t1, t2
	substitute \column, 3, x3, t0, t1, t2
	merge	x3, t0, t1, t2
	.endm

/* Multiplies each byte by x: UADD8 notes the carries, by which SEL reduces. Spoils t4. */
	.macro twice slice
	uadd8	\slice, \slice, \slice
	eor	t4, \slice, #0x1b1b1b1b
	sel	\slice, t4, \slice
	.endm

/* Row r becomes 2(x[r] + x[r + 1]) + x[r] + the column's sum. Mixing keeps that sum, which gives
 * row 3 from the others. */
	.macro mix_column
	eor	t0, x0, x1
	eor	t1, x1, x2
	eor	t2, x2, x3
	eor	t3, t0, t2
	twice	t0
	twice	t1
	twice	t2
	eors	x0, t0
	eors	x1, t1
	eors	x2, t2
	eor	x3, x0, x1
	eors	x3, x2
	eors	x0, t3
	eors	x1, t3
	eors	x2, t3
	.endm

	.macro add_key_and_store
	ldrb	t0, [keys], #4
	load_bytes keys, -3, 1, t1, t2, t3
	.irp row, 0, 1, 2, 3
	mul	t\row, t\row, ones
	eors	x\row, t\row
	str	x\row, [to], #4
	.endr
	.endm

/* r0: the blocks, r1: the round keys, r2: the number of rounds. */
	.section .text.sv_aes_same_m4_rounds, "ax", %progbits
	.balign 4
	.global sv_aes_same_m4_rounds
	.type sv_aes_same_m4_rounds, %function
sv_aes_same_m4_rounds:
	push	{r4-r11, lr}
	sub	sp, #FRAME
	add	r2, r1, r2, lsl #4
	str	r0, [sp, #BLOCKS]
	str	r2, [sp, #LAST_KEY]
	mov	keys, r1
	mov	from, r0
	mov	to, sp
	mov	ones, #0x01010101
	ldr	sbox, =sv_aes_sbox

	add	t4, from, #16
1:	.irp row, 0, 1, 2, 3
	load_bytes from, \row, 16, x\row, t0, t1, t2
	merge	x\row, t0, t1, t2
	.endr
	add_key_and_store
	add	from, #4
	cmp	from, t4
	bne	1b
	mov	from, sp

2:	.irp column, 0, 1, 2, 3
	substitute_column \column
	mix_column
	add_key_and_store
	.endr
	sub	t0, to, #STATE
	mov	to, from
	mov	from, t0
	ldr	t0, [sp, #LAST_KEY]
	cmp	keys, t0
	bne	2b

	/* The last round goes byte by byte, back into blocks. */
	ldr	to, [sp, #BLOCKS]
	.irp column, 0, 1, 2, 3
	.irp row, 0, 1, 2, 3
	ldrb	t0, [keys, #4 * \column + \row]
	substitute \column, \row, x0, x1, x2, x3
	.irp block, 0, 1, 2, 3
	eors	x\block, t0
	strb	x\block, [to, #16 * \block + 4 * \column + \row]
	.endr
	.endr
	.endr

	mov	to, sp
	.irp register, x0, x1, x2, x3, t0, t1, t2, t3
	movs	\register, #0
	.endr
	.rept 2 * STATE / 32
	stm	to!, {r0-r7}
	.endr
	add	sp, #FRAME
	pop	{r4-r11, pc}
	.ltorg
	.size sv_aes_same_m4_rounds, . - sv_aes_same_m4_rounds

#endif
