/* Cycles on a Cortex-M3 or M4 with no wait states. docs/embedded.md states the model's limits. */
#pragma once

#include "base/base.h"

enum thumb_rules {
	THUMB_M4,
	THUMB_M3,
	THUMB_BASIC, /* no stalls, and every refill takes 2: what others' code was counted by */
};

/* Starts zeroed, but for the rules. Sets of registers are bits. */
struct thumb_model {
	enum thumb_rules rules;
	const uint8_t *next;  /* where execution goes on unless it branches */
	unsigned conditional; /* instructions left in an IT block */
	/* Of the last instruction: */
	unsigned just_loaded;   /* the register that it loaded alone */
	unsigned just_computed; /* those that it worked out */
	unsigned refill;        /* if it turns out to have branched */
	bool needs_alignment;   /* it faults at an address that is not a word's */
};

/* Takes each executed instruction in turn and gives its cycles in `own`. Returns those that have
 * passed since the one before it: for a taken branch, and for instructions whose condition failed,
 * which the emulator does not report. Code lies in memory with its own alignment. */
unsigned thumb_model_step(struct thumb_model *model, const uint8_t *instruction, unsigned *own);

/* The further cycles that a load of `size` bytes takes at this address. */
unsigned thumb_model_load_penalty(const struct thumb_model *model, uint64_t address, unsigned size);
