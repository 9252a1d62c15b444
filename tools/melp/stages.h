/* Lloyd's algorithm for the four stages of the LSF codebook. */
#pragma once

#include "corpus.h"
#include "frame/melp/codebooks.h"

/* Builds the stages one after another, and reports the error on standard error. Leaves each
 * example with its path. */
void stages_train(struct sv_melp_codebooks *books, struct corpus *corpus);
