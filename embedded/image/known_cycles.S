/* A test of the runner's Cortex-M model: the sequences whose times Arm's manual states (Cortex-M4
 * Technical Reference Manual, 3.3.2), then one of each of the model's other cases.
 * `known_cycles_total` is their sum. */
	.syntax unified
	.thumb
	.text

	.set .Ltotal, 0
	.macro takes cycles, instruction:vararg
	\instruction
	.set .Ltotal, .Ltotal + \cycles
	.endm

/* Instructions that take so many cycles together, kept apart from what went before. */
	.macro together cycles, first, second, third
	takes 1, nop
	takes \cycles, \first
	\second
	\third
	.endm

	.balign 4
	.global known_cycles
	.type known_cycles, %function
known_cycles:
	takes 9, push {r4-r10, lr}	/* the manual's store of eight */
	takes 1, sub sp, #32
	takes 1, mov r0, sp
	takes 1, mov r1, sp
	takes 1, mov r2, sp
	takes 1, mov r3, sp
	takes 1, movs r5, #0
	takes 1, movs r6, #0
	takes 1, str r0, [sp]
	takes 1, str.w r0, [sp, #4]

	together 3, "ldr r0, [r1]", "ldr r1, [r2]"
	together 3, "ldr r0, [r1, r6]", "str r0, [r3, #20]"
	together 3, "ldr r0, [r1, r6]", "str r1, [r3, r6]"
	together 4, "ldr r0, [r1, r5]", "ldr r1, [r2]", "ldr r2, [r3, #4]"
	together 3, "strd r5, r6, [sp, #8]"
	together 2, "str r1, [r3, r6]"
	together 3, "ldrh r4, [r3, #1]"		/* unaligned */
	together 3, "ldr r4, [r3, #2]"
	together 4, "ldr r4, [r3, #1]"
	together 4, "adds r4, r3, #4", "ldr r4, [r4]"	/* the address stalls */
	together 3, "add.w r8, r3, #4", "str r3, [r8]"
	together 4, "uxtb r4, r5, ror #8", "ldrb r4, [r3, r4]"
	together 3, "cmp r3, #0", "ldr r4, [r3]"
	together 6, "tbb [pc, r5]"
	.byte	2, 0
	udf	#0
	takes 1, adr.w r4, 4f + 1
	takes 1, str r4, [sp, #16]
	together 5, "ldr pc, [sp, #16]"
	udf	#0
4:	takes 1, adr.w r4, 5f + 1
	together 3, "bx r4"
	.balign 4
	udf.w	#0
5:	takes 3, b.n 6f			/* to a wide instruction that straddles two words */
	udf.w	#0
6:	takes 1, mov.w r3, #0
	takes 12, udiv r4, r0, r1

	takes 2, ldr r1, [sp]
	takes 1, ldr r2, [r0, #4]
	takes 2, ldr r2, [r2]		/* each of these waits for its address */
	takes 2, ldr.w r8, [r2, #8]
	takes 2, ldrb r4, [r0, r8, lsl #2]
	takes 1, ldrh r4, [r0, #8]
	takes 2, ldrsb r5, [r0, r4]
	takes 1, ldr r5, 3f
	takes 1, ldrsh r5, [r0, #8]
	takes 3, ldrd r4, r5, [sp]
	takes 2, ldr r4, [sp]
	takes 3, ldm r1!, {r4, r5}
	takes 4, stm r0, {r4, r5, r8}

	takes 1, cmp r3, #0
	takes 1, itete ne
	takes 1, ldrne r4, [sp]		/* skipped, and counted all the same */
	takes 2, ldreq r4, [sp]
	takes 1, addne.w r4, r4, #1
	takes 1, addeq r4, r4, #1
	takes 1, it ne
	takes 1, movne r4, #1
	takes 1, bne 1f
	takes 1, it eq
	takes 2, beq 1f
	udf	#0
1:	takes 2, cbz r3, 2f
	udf	#0
2:	takes 1, add sp, #32
	takes 13, pop {r4-r10, pc}	/* a stall for the stack pointer, 9, and a refill of 3 */
	.balign 4
3:	.word 0
	.size known_cycles, . - known_cycles

	.global known_cycles_total
	.set known_cycles_total, .Ltotal
