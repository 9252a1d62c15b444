/* A test of the runner's Cortex-M model: one of each case, beside the cycles that it should take.
 * `known_cycles_total` is their sum. */
	.syntax unified
	.thumb
	.text

	.set .Ltotal, 0
	.macro takes cycles, instruction:vararg
	\instruction
	.set .Ltotal, .Ltotal + \cycles
	.endm

	.global known_cycles
	.type known_cycles, %function
known_cycles:
	takes 4, push {r4, r5, lr}
	takes 3, push {r8, r9}
	takes 1, sub sp, #16
	takes 1, mov r0, sp
	takes 1, str r0, [sp]
	takes 1, str.w r0, [sp, #4]
	takes 1, movs r3, #0
	takes 3, strd r3, r3, [sp, #8]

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
	takes 3, beq 1f
	udf	#0
1:	takes 3, cbz r3, 2f
	udf	#0
2:	takes 1, add sp, #16
	takes 3, pop {r8, r9}
	takes 6, pop {r4, r5, pc}
	.balign 4
3:	.word 0
	.size known_cycles, . - known_cycles

	.global known_cycles_total
	.set known_cycles_total, .Ltotal
