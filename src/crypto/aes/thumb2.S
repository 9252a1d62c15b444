/* AES-128-CTR for the Cortex-M3 and M4; thumb2.h has the contracts.
 *
 * A word is a column, row 0 in its low byte. One table serves all four rows, since the barrel
 * shifter rotates for free. Loads come in runs, because only the first of a run takes two cycles.
 * Instructions in the rounds are all 32 bits wide and aligned, so that fetching keeps up. */
	.syntax unified
	.thumb

x0	.req r0		/* the state */
x1	.req r1
x2	.req r2
x3	.req r3
y0	.req r4		/* the next state's columns, as they are summed */
y1	.req r5
y2	.req r6
y3	.req r7
t0	.req r8
t1	.req r9
t2	.req r10
t3	.req r11
keys	.req r12
table	.req lr

	.macro function name
	.section .text.\name, "ax", %progbits
	.balign 4
	.global \name
	.type \name, %function
\name:
	.endm

/* Moves registers from or to consecutive words. This is a cycle quicker than STM, and unlike LDM
 * and STM it takes any alignment. */
	.macro each_word operation, base, offset, registers:vararg
	.set .Loffset, \offset
	.irp register, \registers
	\operation \register, [\base, #.Loffset]
	.set .Loffset, .Loffset + 4
	.endr
	.endm

	.macro load base, offset, registers:vararg
	each_word ldr, \base, \offset, \registers
	.endm

	.macro store base, offset, registers:vararg
	each_word str, \base, \offset, \registers
	.endm

/* ---- The table ---- */

/* Entry x is S(x) times (1, 1, 3, 2), low byte first: what row 3 adds to its column. Its low byte
 * doubles as the S-box. The assembler works it out, as FIPS 197 defines it. */

	.macro double result, x
	.set \result, (\x << 1) ^ (\x >> 7) * 0x11b
	.endm

	.altmacro
	.macro remember name, index, value
	.set .L\name\()_\index, \value
	.endm
	.macro recall result, name, index
	.set \result, .L\name\()_\index
	.endm

	.set .Lpower, 1		/* the powers and logarithms of 3, which generates the field */
	.set .Li, 0
	.rept 255
	remember exp, %.Li, .Lpower
	remember log, %.Lpower, .Li
	double .Ltwice, .Lpower
	.set .Lpower, .Lpower ^ .Ltwice
	.set .Li, .Li + 1
	.endr

	.section .rodata.sv_aes128_thumb2_table, "a"
	.balign 4
	.type sv_aes128_thumb2_table, %object
sv_aes128_thumb2_table:
	.set .Li, 0
	.rept 256
	.set .Linverse, 0
	.if .Li
	recall .Llog, log, %.Li
	recall .Linverse, exp, %(255 - .Llog) % 255
	.endif
	.set .Ls, .Linverse ^ (.Linverse * 2) ^ (.Linverse * 4) ^ (.Linverse * 8) ^ (.Linverse * 16)
	.set .Ls, (.Ls ^ (.Ls / 256) ^ 0x63) & 0xff
	double .Ltwice, .Ls
	.byte .Ls, .Ls, .Ls ^ .Ltwice, .Ltwice
	.set .Li, .Li + 1
	.endr
	.size sv_aes128_thumb2_table, . - sv_aes128_thumb2_table
	.noaltmacro

/* ---- Parts of a round ---- */

	.macro split word, row0, row1, row2, row3	/* `row3` may be `word` */
	uxtb.w	\row0, \word
	uxtb.w	\row1, \word, ror #8
	uxtb.w	\row2, \word, ror #16
	lsr.w	\row3, \word, #24
	.endm

	.macro look_up load, registers:vararg
	.irp register, \registers
	\load	\register, [table, \register, lsl #2]
	.endr
	.endm

/* Adds a looked-up byte to its column: a table entry after `ldr`, an S-box value after `ldrb`. */
	.macro add_row load, row, result, column, entry
	.ifc \load, ldr
	eor.w	\result, \column, \entry, ror #(24 - 8 * \row)
	.else
	eor.w	\result, \column, \entry, lsl #(8 * \row)
	.endif
	.endm

/* Adds the rows of one old column to the new columns that ShiftRows sends them to. */
	.macro spread load, to0, to1, to2, to3, row0, row1, row2, row3
	add_row	\load, 0, \to0, \to0, \row0
	add_row	\load, 1, \to1, \to1, \row1
	add_row	\load, 2, \to2, \to2, \row2
	add_row	\load, 3, \to3, \to3, \row3
	.endm

/* A round on x0 to x3, with the round key `index` places on from `keys`: 55 cycles. With `ldrb`
 * for `load`, it leaves out MixColumns. */
	.macro round index, load=ldr
	split	x0, t0, t1, t2, t3
	each_word ldr.w, keys, (16 * \index), y0, y1, y2, y3
	look_up	\load, t0, t1, t2, t3
	spread	\load, y0, y3, y2, y1, t0, t1, t2, t3

	split	x1, t0, t1, t2, t3
	look_up	\load, t0, t1, t2, t3
	spread	\load, y1, y0, y3, y2, t0, t1, t2, t3

	split	x2, t0, t1, t2, t3
	uxtb.w	x0, x3, ror #24		/* each byte goes where its column will end up */
	uxtb.w	x1, x3, ror #16
	uxtb.w	x2, x3, ror #8
	uxtb.w	x3, x3
	look_up	\load, t0, t1, t2, t3, x0, x1, x2, x3
	spread	\load, y2, y1, y0, y3, t0, t1, t2, t3
	add_row	\load, 3, x0, y0, x0
	add_row	\load, 2, x1, y1, x1
	add_row	\load, 1, x2, y2, x2
	add_row	\load, 0, x3, y3, x3
	.endm

/* ---- Key expansion ---- */

/* Turns the round key in y0 to y3 into the next, and stores that `index` places on from r0, which
 * moves after each pair. The pair's second round constant is twice its first, which `keys` points
 * to and t1 keeps. */
	.macro next_round_key index
	uxtb	r1, y3, ror #8
	uxtb	r2, y3, ror #16
	lsrs	r3, y3, #24
	uxtb	t0, y3
	look_up	ldrb, r1, r2, r3, t0
	.if \index == 1
	ldrb	t1, [keys], #1
	.endif
	eor	y0, y0, t1, lsl #\index - 1
	spread	ldrb, y0, y0, y0, y0, r1, r2, r3, t0
	eors	y1, y0
	eors	y2, y1
	eors	y3, y2
	.if \index == 1
	store	r0, 16, y0, y1, y2, y3
	.else
	str	y0, [r0, #32]!
	store	r0, 4, y1, y2, y3
	.endif
	.endm

/* r0: the key, r1: the secret. */
function sv_aes128_thumb2_init
	push	{r4-r9, lr}
	ldr	table, =sv_aes128_thumb2_table
	load	r1, 0, y0, y1, y2, y3
	store	r0, 0, y0, y1, y2, y3
	adr	keys, .Lround_constants
1:	next_round_key 1
	next_round_key 2
	cmp	t1, #0x1b
	bne	1b
	pop	{r4-r9, pc}
	.ltorg
.Lround_constants:
	.byte	0x01, 0x04, 0x10, 0x40, 0x1b
	.size sv_aes128_thumb2_init, . - sv_aes128_thumb2_init

/* ---- Counter mode ---- */

/* Within a run of up to 256 blocks only the counter's last byte changes. It reaches one column in
 * round 1, and through that one byte of each column in round 2. The rest of both rounds is worked
 * out once a run, which leaves 5 of their 32 look-ups for each block. */

	.set FIRST, 0		/* column 0 after round 1, less the last byte's share */
	.set SECOND, 4		/* the state after round 2, less that column's share */
	.set COUNTER, 20
	.set LAST, 36		/* 16 bytes before the end of the run's input */
	.set KEY, 44		/* these four are pushed from r0 to r3 */
	.set OUT_LESS_IN, 48
	.set IN, 52
	.set END, 56
	.set FRAME, 60
	.set FIFTH_ARGUMENT, FRAME + 9 * 4

/* XOR being its own inverse, each of these either takes a share out or puts it in.
 * `keys` points to round key 2. The first leaves the counter's last byte in y1. */
	.macro toggle_last_byte
	ldrb	y1, [sp, #COUNTER + 15]
	ldrb	y2, [keys, #15 - 32]
	ldr	y0, [sp, #FIRST]
	eors	y2, y1
	look_up	ldr, y2
	eors	y0, y2
	.endm

	.macro toggle_first_column load_state
	split	y0, t0, t1, t2, t3
	look_up	ldr, t0, t1, t2, t3
	.if \load_state
	load	sp, SECOND, x0, x1, x2, x3
	.endif
	spread	ldr, x0, x3, x2, x1, t0, t1, t2, t3
	.endm

/* r0: the key, r1: out, r2: in, r3: the length, on the stack: the counter. */
function sv_aes128_thumb2_ctr
	subs	r1, r2
	adds	r3, r2
	push	{r0-r11, lr}
	sub	sp, #KEY
	ldr	r0, [sp, #FIFTH_ARGUMENT]
	ldr	table, =sv_aes128_thumb2_table
	load	r0, 0, y0, y1, y2, y3
	store	sp, COUNTER, y0, y1, y2, y3

.Lrun:
	ldr	y0, [sp, #KEY]
	load	sp, COUNTER, x0, x1, x2, x3
	mov	keys, y0
	ldm	y0, {y0, y1, y2, y3}
	eors	x0, y0
	eors	x1, y1
	eors	x2, y2
	eors	x3, y3
	.balign 4
1:	str.w	x0, [sp, #FIRST]
	round	1
	ldr	y0, [sp, #KEY]
	cmp	y0, keys
	add	keys, #16
	beq	1b

	ldr	y0, [sp, #FIRST]
	toggle_first_column 0
	store	sp, SECOND, x0, x1, x2, x3
	toggle_last_byte
	str	y0, [sp, #FIRST]

	load	sp, IN, r0, r1
	rsb	y1, y1, #256
	subs	r1, r0
	cmp	r1, y1, lsl #4
	it	hi
	lslhi	r1, y1, #4
	subs	r0, #16
	adds	r0, r1
	str	r0, [sp, #LAST]

	.balign 4
.Lblock:
	toggle_last_byte
	adds	y1, #1		/* also clears Z, which the rounds leave alone */
	strb	y1, [sp, #COUNTER + 15]
	toggle_first_column 1

	.balign 4
1:	round	1		/* rounds 3 and 7 */
	round	2
	round	3
	beq.w	2f
	round	4		/* round 6 */
	add	keys, #64
	cmp	keys, keys
	b	1b
2:	round	4, ldrb		/* round 10 */

	load	sp, OUT_LESS_IN, y2, y3
	ldr.w	y1, [sp, #LAST]	/* wide, to align what follows */
	subs	y1, y3
	bmi	.Lpart_of_a_block
	load	y3, 0, t0, t1, t2, t3
	eor	x0, t0		/* none of this may touch the flags */
	eor	x1, t1
	eor	x2, t2
	eor	x3, t3
	add	y2, y3
	store	y2, 0, x0, x1, x2, x3
	add.w	y3, #16
	str	y3, [sp, #IN]
	sub	keys, #64
	bne	.Lblock

	ldr	r0, [sp, #END]
	cmp	r0, y3
	beq	.Ldone
	add	r0, sp, #COUNTER
	movs	r1, #14		/* the last byte has wrapped: carry */
1:	ldrb	r2, [r0, r1]
	adds	r2, #1
	strb	r2, [r0, r1]
	cmp	r2, #256
	bne	.Lrun
	subs	r1, #1
	bpl	1b
	b	.Lrun

.Lpart_of_a_block:		/* y1 is its length less 16 */
	mov	y0, sp
	stm	sp, {x0, x1, x2, x3}
	add	y2, y3
	adds	y1, #16
	b	2f
1:	ldrb	r1, [y3, y1]
	ldrb	r2, [y0, y1]
	eors	r1, r2
	strb	r1, [y2, y1]
2:	subs	y1, #1
	bpl	1b

.Ldone:
	movs	r0, #0
	store	sp, FIRST, r0, r0, r0, r0, r0
	add	sp, #FRAME
	pop	{r4-r11, pc}
	.ltorg
	.size sv_aes128_thumb2_ctr, . - sv_aes128_thumb2_ctr
