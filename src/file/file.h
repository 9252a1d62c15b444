/* Whole files into and out of encryption, from descriptor to descriptor, either of which may be a
 * pipe. Memory does not grow with the file. What becomes of the output after a failure is the
 * caller's business. */
#pragma once

#include "file/header.h"

/* Writes `header`, which has just been made and serves for this one file, then the input: as it
 * is, or as a voice message if the header says so. */
SV_MUST_USE bool sv_file_encrypt(struct sv_file_job *job, const struct sv_file_header *header,
                                 struct sv_error *err);

/* Goes on from `header`, which has been read from the input and unlocked. Only verified chunks are
 * written, but a later one, or the signature, may still fail. */
SV_MUST_USE bool sv_file_decrypt(struct sv_file_job *job, const struct sv_file_header *header,
                                 struct sv_error *err);

/* Verifies all of a file that can seek, writes nothing, and goes back to its first chunk. Whatever
 * is done to the file afterwards, `header` opens only the chunks that were verified; that takes 32
 * bytes of memory for each. */
SV_MUST_USE bool sv_file_verify(struct sv_file_job *job, struct sv_file_header *header,
                                struct sv_error *err);

/* Only finds the digest, for which `header` need not be unlocked. */
SV_MUST_USE bool sv_file_hash(struct sv_file_job *job, const struct sv_file_header *header,
                              struct sv_error *err);

/* A new descriptor for the rest of `in` that can seek: what comes from a pipe is copied to a
 * nameless temporary file, so this is for ciphertext. -1 on failure. */
SV_MUST_USE int sv_file_open_seekable(const struct sv_file_end *in, struct sv_error *err);

struct sv_salvage {
	uint64_t chunks_found, chunks_lost;
	bool end_is_lost; /* so there may have been more than `chunks_lost` */
	bool had_faults;  /* decryption would have refused it */
};

/* The same for a damaged file: finds every chunk that verifies, wherever it now lies, and puts
 * silence in the place of the others. Fails if there is none. A signature is not checked. */
SV_MUST_USE bool sv_file_salvage(struct sv_file_job *job, const struct sv_file_header *header,
                                 struct sv_salvage *salvage, struct sv_error *err);
