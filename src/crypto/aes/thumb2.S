/* AES-128-CTR for the Cortex-M3 and M4; embedded/svoice_crypto.h has the contracts.
 *
 * A word is a column, row 0 in its low byte. One table serves all four rows, since the barrel
 * shifter rotates for free. Loads come in runs, because only the first of a run takes two cycles.
 * The 32-bit instructions of a block are all aligned, so that fetching keeps up. */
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

	.set FIRST, 0		/* column 0 after round 1, less the last byte's share; rotated */
	.set SECOND, 4		/* the state after round 2, less that column's share */
	.set KEY_BYTE, 20	/* what the counter's last byte is added to */
	.set COUNTER, 24
	.set BYTE_LESS_IN, 40	/* a block's counter byte, less a sixteenth of its address */
	.set LAST, 44		/* 16 bytes before the end of the run's input */
	.set KEY, 48		/* these four are pushed from r0 to r3 */
	.set OUT, 52
	.set IN, 56
	.set VERY_LAST, 60	/* 16 bytes before the end of all input */
	.set FRAME, 64
	.set FIFTH_ARGUMENT, FRAME + 9 * 4

/* A round on x0 to x3, with the round key `index` places on from `keys`: 55 cycles. The third of
 * three moves `keys` there. With `ldrb` for `load` it is the last round, which leaves out
 * MixColumns, compares LAST with IN, and leaves IN in `keys`. */
	.macro round index, load=ldr
	split	x0, t0, t1, t2, t3
	each_word ldr.w, keys, (16 * \index + 4), y1, y2, y3
	.if \index == 3
	ldr.w	y0, [keys, #48]!
	.else
	ldr.w	y0, [keys, #16 * \index]
	.endif
	look_up	\load, t0, t1, t2, t3
	spread	\load, y0, y3, y2, y1, t0, t1, t2, t3

	split	x1, t0, t1, t2, t3
	look_up	\load, t0, t1, t2, t3
	.ifc \load, ldrb
	ldr.w	keys, [sp, #IN]
	ldr	x0, [sp, #LAST]
	cmp	x0, keys
	.endif
	spread	\load, y1, y0, y3, y2, t0, t1, t2, t3

	uxtb.w	t1, x2, ror #8
	uxtb.w	t2, x2, ror #16
	lsr.w	t3, x2, #24
	uxtb.w	t0, x3, ror #8
	lsr.w	x0, x3, #24		/* these four bytes go where their columns will end up */
	uxtb.w	x1, x3, ror #16
	uxtb.n	x2, x2
	uxtb.n	x3, x3
	look_up	\load, t0, t1, t2, t3, x0, x1, x2, x3
	add_row	\load, 1, y2, y2, t0
	add_row	\load, 1, y1, y1, t1
	add_row	\load, 2, y0, y0, t2
	add_row	\load, 3, y3, y3, t3
	add_row	\load, 3, x0, y0, x0
	add_row	\load, 2, x1, y1, x1
	add_row	\load, 0, x2, y2, x2
	add_row	\load, 0, x3, y3, x3
	.endm

/* ---- Key expansion ---- */

/* r0: the key, r1: the secret. A round takes 21 cycles, and any loop would add a tenth. */
function svoice_aes128_table_init
	push	{r4-r7, lr}
	load	r1, 0, y0, y1, y2, y3
	ldr	table, =sv_aes128_thumb2_table
	store	r0, 0, y0, y1, y2, y3
	.set .Lat, 0
	.irp constant, 0x01, 0x02, 0x04, 0x08, 0x10, 0x20, 0x40, 0x80, 0x1b, 0x36
	lsrs	r2, y3, #24
	uxtb	r1, y3, ror #8
	uxtb	r12, y3, ror #16
	uxtb	r3, y3
	look_up	ldrb, r1, r12, r2, r3
	eor	y0, #\constant
	eor	y0, y0, r12, lsl #8
	eor	y0, y0, r2, lsl #16
	eor	y0, y0, r3, lsl #24
	eors	y0, r1
	eors	y1, y0
	eors	y2, y1
	eors	y3, y2
	.set .Lat, (.Lat + 16) % 128	/* as far as a narrow store reaches */
	.if .Lat
	store	r0, .Lat, y0, y1, y2, y3
	.else
	str	y0, [r0, #128]!
	store	r0, 4, y1, y2, y3
	.endif
	.endr
	pop	{r4-r7, pc}
	.ltorg
	.size svoice_aes128_table_init, . - svoice_aes128_table_init

/* ---- Counter mode ---- */

/* Within a run of up to 256 blocks only the counter's last byte changes. It reaches one column in
 * round 1, and through that one byte of each column in round 2. A run's first block goes through
 * all rounds, and leaves its state after the second. If more blocks follow, that byte's share is
 * taken out of it, and each of them starts by putting its own in: 5 look-ups in place of 32.
 *
 * No register is free to count rounds, so the flags do. Z has the state saved after round 2. Twice
 * a block, N becomes the opposite of C and C is cleared, and N then ends the loop. */

/* r0: the key, r1: out, r2: in, r3: the length, on the stack: the counter. */
function svoice_aes128_table_ctr
	adds	r3, r2
	subs	r3, #16
	push	{r0-r11, lr}
	sub	sp, #KEY
	ldr	table, =sv_aes128_thumb2_table
	ldr	y0, [sp, #FIFTH_ARGUMENT]

.Lrun:				/* r2: IN, r3: VERY_LAST, y0: the counter's address */
	subs	r3, r2
	ands	r3, r3, r3, asr #31
	adds	r3, r2
	str	r3, [sp, #LAST]	/* so that it stops after one block */
	ldr	keys, [sp, #KEY]
	load	y0, 0, x0, x1, x2, x3
	store	sp, COUNTER, x0, x1, x2, x3
	ldm	keys, {y0, y1, y2, y3}
	eors	x0, y0
	eors	x1, y1
	eors	x2, y2
	eors	x3, y3
	cmp	x0, x0

	.balign 4
1:	round	1		/* rounds 1, 4 and 7 */
	round	2
	beq.w	.Lsave_state
	mvns	t0, table, rrx
.Lthird_round:
	round	3
	bpl.w	1b
	round	1, ldrb

	bmi	.Lpart_of_a_block
	ldr	y1, [sp, #OUT]
	ldr	y2, [sp, #BYTE_LESS_IN]
	ldr	y3, [sp, #KEY_BYTE]
	load	keys, 4, t1, t2, t3
	ldr	t0, [keys], #16
	str	keys, [sp, #IN]
	eor	x0, t0		/* nothing from here to the third round may touch the flags */
	eor	x1, t1
	eor	x2, t2
	eor	x3, t3
	store	y1, 4, x1, x2
	str	x0, [y1], #16
	str	x3, [y1, #-4]
	str	y1, [sp, #OUT]
	beq	.Lstop

	add	y2, y2, keys, lsr #4
.Ltoggle_share:			/* of the byte in y2. XOR being its own inverse, in or out. */
	eor	y1, y2, y3
	ldr	keys, [sp, #KEY]
	look_up	ldr, y1
	ldr.w	y0, [sp, #FIRST]
	eor	y0, y1, y0, ror #8
	split	y0, t0, t1, t2, t3
	look_up	ldr, t0, t1, t2, t3
	load	sp, SECOND, x0, x1, x2, x3
	spread	ldr, x0, x3, x2, x1, t0, t1, t2, t3
	bne	.Lthird_round
	store	sp, SECOND, x0, x1, x2, x3
	adds	y2, #1
	cmp	y2, #0
	b	.Ltoggle_share

.Lsave_state:
	store	sp, SECOND, x0, x1, x2, x3
	movs	y0, #1
	b	.Lthird_round

.Lpart_of_a_block:
	stm	sp, {x0, x1, x2, x3}
	ldr	r0, [sp, #OUT]
	ldr	r1, [sp, #LAST]
	mov	y0, sp
	mov	y1, keys
	subs	r1, y1
	adds	r1, #16
1:	cbz	r1, .Ldone
	subs	r1, #1
	ldrb	r2, [y1, r1]
	ldrb	r3, [y0, r1]
	eors	r2, r3
	strb	r2, [r0, r1]
	b	1b

.Lstop:
	ldr	r3, [sp, #VERY_LAST]
	ldr	r2, [sp, #IN]
	subs	r1, r3, r2
	adds	r1, #16
	bne	.Lmore
.Ldone:				/* r1: zero */
	store	sp, FIRST, r1, r1, r1, r1, r1, r1
	add	sp, #FRAME
	pop	{r4-r11, pc}

.Lmore:				/* r1: the length left */
	add	y0, sp, #COUNTER
	ldrb	y2, [y0, #15]
	movs	r0, #255
	strb	r0, [y0, #15]	/* as it will be when the run is over */
	subs	r0, y2
	bne	.Lrest_of_run
	movs	r1, #15
1:	ldrb	r0, [y0, r1]
	adds	r0, #1
	strb	r0, [y0, r1]
	lsrs	r0, #8
	beq	2f
	subs	r1, #1
	bpl	1b
2:	b	.Lrun

.Lrest_of_run:			/* r0: the blocks left in it */
	lsls	r0, #4
	cmp	r0, r1
	it	hi
	movhi	r0, r1
	subs	r2, #16
	adds	r0, r2
	str	r0, [sp, #LAST]
	lsrs	r2, #4
	subs	r2, y2, r2
	str	r2, [sp, #BYTE_LESS_IN]
	ldr	r3, [sp, #KEY]
	ldr	y1, [r3, #16]
	movs	r2, #0
1:	ldrb	r0, [y0, r2]	/* the three other bytes that make column 0 */
	ldrb	r1, [r3, r2]
	eors	r0, r1
	look_up	ldr, r0
	eor	y1, r0, y1, ror #8
	adds	r2, #5
	cmp	r2, #15
	bne	1b
	str	y1, [sp, #FIRST]
	ldrb	y3, [r3, #15]
	str	y3, [sp, #KEY_BYTE]
	b	.Ltoggle_share
	.ltorg
	.size svoice_aes128_table_ctr, . - svoice_aes128_table_ctr
