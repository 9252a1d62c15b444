/* The codes that two people exchange by chat to connect through NAT: an invitation, then a reply.
 * docs/protocol.md gives the format. No I/O. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "net/path.h"

#define SV_ICE_CANDIDATES_MAX 16
#define SV_CODE_TEXT_SIZE 640

/* These numbers are in the code: never change one. */
enum sv_candidate_type {
	SV_CANDIDATE_HOST = 1,      /* an address of the sender's machine */
	SV_CANDIDATE_REFLEXIVE = 2, /* the same as seen from outside its NAT */
	SV_CANDIDATE_RELAYED = 3,   /* on a TURN server */
};

struct sv_candidate {
	enum sv_candidate_type type;
	struct sv_address address;
};

/* What ICE needs to know of one end. */
struct sv_offer {
	uint8_t id[4];        /* random; in hexadecimal, ICE's user fragment */
	uint8_t password[16]; /* guards only ICE's checks, not the call */
	struct sv_candidate candidates[SV_ICE_CANDIDATES_MAX];
	size_t candidate_count;
};

struct sv_code {
	bool is_reply;
	uint8_t invitation_id[4]; /* of the offer that a reply answers */
	uint8_t fingerprint[16];  /* of the sender's identity */
	struct sv_offer offer;
};

/* One word of letters, digits and dashes. */
void sv_code_write(char text[static SV_CODE_TEXT_SIZE], const struct sv_code *code);

/* Whether `text` was meant as a code, even a damaged one, rather than as a host. */
bool sv_code_is_meant(const char *text);

enum sv_code_verdict {
	SV_CODE_GOOD,
	SV_CODE_UNFINISHED, /* more text may complete it */
	SV_CODE_BAD,
};

/* Finds the code in `text`, whatever a chat program did to its case, spacing and quoting.
 * Fills in `err` unless it is good. */
SV_MUST_USE enum sv_code_verdict sv_code_read(struct sv_code *code, const char *text,
                                              struct sv_error *err);

/* An offer's candidates alone. They run to the end of `in`; those of unknown types are skipped. */
void sv_candidates_write(struct sv_writer *out, const struct sv_offer *offer);
SV_MUST_USE bool sv_candidates_read(struct sv_reader *in, struct sv_offer *offer);

/* Whether the offer has a candidate of that type. */
bool sv_offer_has(const struct sv_offer *offer, enum sv_candidate_type type);

/* Whether the sender's NAT gave it another port outside, as those do that defeat hole punching. */
bool sv_offer_changes_ports(const struct sv_offer *offer);
