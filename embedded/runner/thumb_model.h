/* Cycles on a Cortex-M3 or M4 with no wait states. docs/embedded.md states the model's limits. */
#pragma once

#include "base/base.h"

/* Starts zeroed. */
struct thumb_model {
	const uint8_t *next;  /* where execution goes on unless it branches */
	unsigned conditional; /* instructions left in an IT block */
	unsigned just_loaded; /* as a bit, the register that the last instruction loaded alone */
	bool needs_alignment; /* the last instruction faults at an address that is not a word's */
};

/* Takes each executed instruction in turn and gives its cycles in `own`. Returns those that have
 * passed since the one before it: for a taken branch, and for instructions whose condition failed,
 * which the emulator does not report. */
unsigned thumb_model_step(struct thumb_model *model, const uint8_t *instruction, unsigned *own);
