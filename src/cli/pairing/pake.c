#include "cli/pairing/pake.h"

#include <sodium.h>
#include <stdio.h>

#include "base/buffer.h"
#include "crypto/sha256/hkdf.h"

#define LABEL "svoice pairing 1"

enum {
	FIRST_BYTE = 0xff, /* which starts no datagram of a call */
	VERSION = 1,
	TAG_BYTES = 16,
};

enum type {
	JOIN = 1,
	ANSWER,
	WRONG_WORDS,
};

/* All are of one size, so the maker amplifies nothing. A NULL `tag` is zeroes. */
static void compose(struct sv_pake *pake, enum type type, const uint8_t *tag)
{
	struct sv_writer out = sv_writer_of(pake->outgoing, sizeof pake->outgoing);

	sv_write_uint(&out, FIRST_BYTE, 1);
	sv_write_uint(&out, VERSION, 1);
	sv_write_uint(&out, type, 1);
	sv_write_uint(&out, pake->nameplate, 2);
	sv_write_bytes(&out, pake->session, sizeof pake->session);
	sv_write_bytes(&out, (pake->is_maker ? &pake->maker : &pake->joiner)->share,
	               SV_CPACE_SHARE_BYTES);
	sv_write_bytes(&out, tag, TAG_BYTES);
}

static void make_share(struct sv_pake *pake)
{
	char context[sizeof LABEL + 16];

	snprintf(context, sizeof context, LABEL " %04u", pake->nameplate);
	do
		crypto_core_ristretto255_scalar_random(pake->scalar);
	while (!sv_cpace_share((pake->is_maker ? &pake->maker : &pake->joiner)->share, pake->scalar,
	                       (struct sv_cpace_string){ pake->words, sizeof pake->words },
	                       (struct sv_cpace_string){ context, strlen(context) },
	                       (struct sv_cpace_string){ pake->session, sizeof pake->session }));
}

void sv_pake_init(struct sv_pake *pake, const struct sv_pairing_code *code, bool is_maker)
{
	*pake = (struct sv_pake){ .is_maker = is_maker, .nameplate = code->nameplate };
	memcpy(pake->words, code->words, sizeof pake->words);
	if (is_maker)
		return;
	randombytes_buf(pake->session, sizeof pake->session);
	make_share(pake);
	compose(pake, JOIN, NULL);
}

static bool derive(struct sv_pake *pake, uint8_t tag[static TAG_BYTES])
{
	uint8_t shared[SV_CPACE_KEY_BYTES], derived[SV_PAKE_KEY_BYTES + TAG_BYTES];

	if (!sv_cpace_key(shared, pake->scalar, !pake->is_maker, &pake->joiner, &pake->maker,
	                  (struct sv_cpace_string){ pake->session, sizeof pake->session }))
		return false;
	sv_hkdf(derived, sizeof derived, NULL, 0, shared, sizeof shared, LABEL, strlen(LABEL));
	memcpy(pake->key, derived, sizeof pake->key);
	memcpy(tag, derived + sizeof pake->key, TAG_BYTES);
	sv_wipe(shared, sizeof shared);
	sv_wipe(derived, sizeof derived);
	return true;
}

static void answer_joiner(struct sv_pake *pake, const uint8_t *session, const uint8_t *share)
{
	uint8_t tag[TAG_BYTES] = { 0 };

	memcpy(pake->session, session, sizeof pake->session);
	memcpy(pake->joiner.share, share, sizeof pake->joiner.share);
	make_share(pake);
	pake->state = derive(pake, tag) ? SV_PAKE_KEYED : SV_PAKE_WRONG;
	compose(pake, ANSWER, tag);
}

static void check_maker(struct sv_pake *pake, const uint8_t *share, const uint8_t *tag)
{
	uint8_t expected[TAG_BYTES];

	memcpy(pake->maker.share, share, sizeof pake->maker.share);
	bool agrees = derive(pake, expected) && sodium_memcmp(expected, tag, TAG_BYTES) == 0;

	pake->state = agrees ? SV_PAKE_KEYED : SV_PAKE_WRONG;
	if (!agrees)
		compose(pake, WRONG_WORDS, NULL);
}

bool sv_pake_take(struct sv_pake *pake, const uint8_t *bytes, size_t len)
{
	struct sv_reader in = sv_reader_of(bytes, len);
	uint64_t first = sv_read_uint(&in, 1), version = sv_read_uint(&in, 1);
	uint64_t type = sv_read_uint(&in, 1), nameplate = sv_read_uint(&in, 2);
	const uint8_t *session = sv_read_span(&in, sizeof pake->session);
	const uint8_t *share = sv_read_span(&in, SV_CPACE_SHARE_BYTES);
	const uint8_t *tag = sv_read_span(&in, TAG_BYTES);

	if (!sv_read_all(&in) || first != FIRST_BYTE || version != VERSION ||
	    nameplate != pake->nameplate)
		return false;
	if (pake->is_maker && pake->state == SV_PAKE_WAITING && type == JOIN)
		answer_joiner(pake, session, share);
	if (memcmp(session, pake->session, sizeof pake->session) != 0)
		return false;
	if (!pake->is_maker && pake->state == SV_PAKE_WAITING && type == ANSWER) {
		check_maker(pake, share, tag);
		return pake->state == SV_PAKE_WRONG;
	}
	if (pake->is_maker && pake->state == SV_PAKE_KEYED && type == WRONG_WORDS)
		pake->state = SV_PAKE_WRONG;
	return pake->is_maker && pake->state == SV_PAKE_KEYED && type == JOIN;
}
