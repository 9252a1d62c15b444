#include "net/invitation.h"

#include <stdio.h>

#include "base/bytes.h"
#include "crypto/sha256/sha256.h"

#define INVITE_WORD "svoiceinvite"
#define REPLY_WORD "svoicereply"
#define ASK_AGAIN "copy all of it again, or ask for it to be sent again"

static const char base32[] = "abcdefghijklmnopqrstuvwxyz234567";

enum {
	VERSION = 1,
	LENGTH_BYTES = 2,
	CHECKSUM_BYTES = 4,
	ENVELOPE_BYTES = LENGTH_BYTES + 1 + CHECKSUM_BYTES,
	CODE_BYTES_MAX = 1024, /* later versions may be longer than ours */
	LETTERS_MAX = 4096,
	IPV6_FLAG = 0x80,
	DNS_LABEL_MAX = 63,
};

struct cursor {
	uint8_t *at;
	const uint8_t *end;
};

static void put(struct cursor *to, const void *bytes, size_t len)
{
	memcpy(to->at, bytes, len);
	to->at += len;
}

static bool take(struct cursor *from, void *bytes, size_t len)
{
	if ((size_t)(from->end - from->at) < len)
		return false;
	memcpy(bytes, from->at, len);
	from->at += len;
	return true;
}

static void checksum(uint8_t sum[static CHECKSUM_BYTES], const uint8_t *bytes, size_t len)
{
	uint8_t digest[SV_SHA256_LEN];

	sv_sha256(digest, bytes, len);
	memcpy(sum, digest, CHECKSUM_BYTES);
}

static void put_candidate(struct cursor *to, const struct sv_candidate *candidate)
{
	size_t skipped = sv_address_is_ipv4(&candidate->address) ? SV_IPV4_OFFSET : 0;

	*to->at++ = (uint8_t)(candidate->type | (skipped ? 0 : IPV6_FLAG));
	put(to, candidate->address.ip + skipped, sizeof candidate->address.ip - skipped);
	sv_store_be16(to->at, (uint16_t)candidate->address.port);
	to->at += 2;
}

static size_t encode(uint8_t bytes[static CODE_BYTES_MAX], const struct sv_code *code)
{
	struct cursor to = { bytes + LENGTH_BYTES, bytes + CODE_BYTES_MAX };

	*to.at++ = VERSION;
	*to.at++ = code->is_reply;
	if (code->is_reply)
		put(&to, code->invitation_id, sizeof code->invitation_id);
	put(&to, code->fingerprint, sizeof code->fingerprint);
	put(&to, code->offer.id, sizeof code->offer.id);
	put(&to, code->offer.password, sizeof code->offer.password);
	for (size_t i = 0; i < code->offer.candidate_count; i++)
		put_candidate(&to, &code->offer.candidates[i]);

	size_t len = (size_t)(to.at - bytes);
	sv_store_be16(bytes, (uint16_t)(len + CHECKSUM_BYTES));
	checksum(to.at, bytes, len);
	return len + CHECKSUM_BYTES;
}

void sv_code_write(char text[static SV_CODE_TEXT_SIZE], const struct sv_code *code)
{
	uint8_t bytes[CODE_BYTES_MAX] = { 0 };
	size_t len = encode(bytes, code);

	text += snprintf(text, SV_CODE_TEXT_SIZE, "svoice-%s-",
	                 code->is_reply ? "reply" : "invite");
	for (size_t bit = 0; bit < 8 * len; bit += 5)
		*text++ = base32[sv_load_be16(bytes + bit / 8) >> (11 - bit % 8) & 31];
	*text = '\0';
}

/* Keeps the ASCII letters and digits, in lower case. */
static size_t keep_letters(char letters[static LETTERS_MAX], const char *text)
{
	size_t len = 0;

	for (; *text && len < LETTERS_MAX - 1; text++) {
		if (*text >= 'A' && *text <= 'Z')
			letters[len++] = (char)(*text - 'A' + 'a');
		else if ((*text >= 'a' && *text <= 'z') || (*text >= '0' && *text <= '9'))
			letters[len++] = *text;
	}
	letters[len] = '\0';
	return len;
}

static const char *after_prefix(const char *letters)
{
	const char *invite = strstr(letters, INVITE_WORD), *reply = strstr(letters, REPLY_WORD);

	/* An answer in a chat may quote the invitation beside the reply. */
	if (reply)
		return reply + strlen(REPLY_WORD);
	return invite ? invite + strlen(INVITE_WORD) : NULL;
}

bool sv_code_is_meant(const char *text)
{
	char letters[LETTERS_MAX];
	bool is_long = keep_letters(letters, text) > DNS_LABEL_MAX;
	bool could_be_address = strpbrk(text, ".:") != NULL;

	return after_prefix(letters) ? is_long || !could_be_address : is_long && !could_be_address;
}

/* Decodes as far as the letters are base32, and returns the number of whole bytes. */
static size_t decode_base32(uint8_t bytes[static CODE_BYTES_MAX], const char *letters)
{
	size_t len = 0, count = strspn(letters, base32);
	unsigned held = 0, held_bits = 0;

	for (size_t i = 0; i < count && len < CODE_BYTES_MAX; i++) {
		held = (held & 0xff) << 5 | (unsigned)(strchr(base32, letters[i]) - base32);
		held_bits += 5;
		if (held_bits >= 8)
			bytes[len++] = (uint8_t)(held >> (held_bits -= 8));
	}
	return len;
}

static bool take_candidate(struct cursor *from, struct sv_offer *offer)
{
	struct sv_address address = { .ip = { [10] = 0xff, 0xff } };
	uint8_t kind, port[2];

	if (!take(from, &kind, 1))
		return false;
	size_t skipped = kind & IPV6_FLAG ? 0 : SV_IPV4_OFFSET;
	unsigned type = kind & ~(unsigned)IPV6_FLAG;

	if (!take(from, address.ip + skipped, sizeof address.ip - skipped) ||
	    !take(from, port, 2) || offer->candidate_count == SV_ICE_CANDIDATES_MAX)
		return false;
	address.port = sv_load_be16(port);
	if (type >= SV_CANDIDATE_HOST && type <= SV_CANDIDATE_RELAYED && address.port)
		offer->candidates[offer->candidate_count++] =
			(struct sv_candidate){ (enum sv_candidate_type)type, address };
	return true;
}

static bool take_body(struct cursor *from, struct sv_code *code)
{
	uint8_t kind;

	if (!take(from, &kind, 1) || kind > 1)
		return false;
	*code = (struct sv_code){ .is_reply = kind };
	if ((code->is_reply && !take(from, code->invitation_id, sizeof code->invitation_id)) ||
	    !take(from, code->fingerprint, sizeof code->fingerprint) ||
	    !take(from, code->offer.id, sizeof code->offer.id) ||
	    !take(from, code->offer.password, sizeof code->offer.password))
		return false;
	while (from->at < from->end)
		if (!take_candidate(from, &code->offer))
			return false;
	return code->offer.candidate_count > 0;
}

static enum sv_code_verdict refuse(enum sv_code_verdict verdict, const char *cause,
                                   struct sv_error *err)
{
	sv_error_set(err, SV_EXIT_USAGE, ASK_AGAIN, "the code is damaged: %s", cause);
	return verdict;
}

enum sv_code_verdict sv_code_read(struct sv_code *code, const char *text, struct sv_error *err)
{
	char letters[LETTERS_MAX];
	uint8_t bytes[CODE_BYTES_MAX], sum[CHECKSUM_BYTES];

	keep_letters(letters, text);
	const char *body = after_prefix(letters);
	if (!body)
		return refuse(SV_CODE_UNFINISHED,
		              "it does not start with svoice-invite- or svoice-reply-", err);
	size_t present = decode_base32(bytes, body);
	size_t len = present < LENGTH_BYTES ? ENVELOPE_BYTES : sv_load_be16(bytes);

	if (len < ENVELOPE_BYTES || len > CODE_BYTES_MAX ||
	    (present < len && body[strspn(body, base32)]))
		return refuse(SV_CODE_BAD, "some of its letters have changed", err);
	if (present < len)
		return refuse(SV_CODE_UNFINISHED, "a part of it is missing", err);
	len -= CHECKSUM_BYTES;
	checksum(sum, bytes, len);
	if (memcmp(sum, bytes + len, CHECKSUM_BYTES) != 0)
		return refuse(SV_CODE_BAD, "its checksum does not match", err);
	if (bytes[LENGTH_BYTES] != VERSION) {
		sv_error_set(err, SV_EXIT_FAILURE, "install a newer svoice",
		             "the code is of version %u, and this svoice reads only version %u",
		             bytes[LENGTH_BYTES], VERSION);
		return SV_CODE_BAD;
	}
	struct cursor from = { bytes + LENGTH_BYTES + 1, bytes + len };
	return take_body(&from, code) ? SV_CODE_GOOD
	                              : refuse(SV_CODE_BAD, "its contents make no sense", err);
}

bool sv_offer_has(const struct sv_offer *offer, enum sv_candidate_type type)
{
	for (size_t i = 0; i < offer->candidate_count; i++)
		if (offer->candidates[i].type == type)
			return true;
	return false;
}

bool sv_offer_changes_ports(const struct sv_offer *offer)
{
	const struct sv_candidate *all = offer->candidates;

	for (size_t outer = 0; outer < offer->candidate_count; outer++)
		for (size_t inner = 0; inner < offer->candidate_count; inner++)
			if (all[outer].type == SV_CANDIDATE_REFLEXIVE &&
			    all[inner].type == SV_CANDIDATE_HOST &&
			    all[outer].address.port == all[inner].address.port)
				return false;
	return sv_offer_has(offer, SV_CANDIDATE_REFLEXIVE);
}
