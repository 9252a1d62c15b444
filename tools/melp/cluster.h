/* Lloyd's algorithm for both codebooks, under the errors that the encoder itself minimises. Each
 * reports its progress on standard error. */
#pragma once

#include "corpus.h"
#include "frame/melp/codebooks.h"

SV_MUST_USE bool cluster_lsf(struct sv_melp_codebooks *books, struct corpus *corpus,
                             struct sv_error *err);

/* Learns what the finished LSF codebook leaves wrong. */
SV_MUST_USE bool cluster_magnitudes(struct sv_melp_codebooks *books, struct corpus *corpus,
                                    struct sv_error *err);
