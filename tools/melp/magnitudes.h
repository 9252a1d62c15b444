/* Lloyd's algorithm for the Fourier magnitudes, which learn what the LSF codebook leaves wrong. */
#pragma once

#include "corpus.h"
#include "frame/melp/codebooks.h"

/* Follows stages_train. Reports the error on standard error. */
void magnitudes_train(struct sv_melp_codebooks *books, struct corpus *corpus);
