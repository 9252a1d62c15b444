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

static void checksum(uint8_t sum[static CHECKSUM_BYTES], const uint8_t *bytes, size_t len)
{
	uint8_t digest[SV_SHA256_LEN];

	sv_sha256(digest, bytes, len);
	memcpy(sum, digest, CHECKSUM_BYTES);
}

void sv_candidates_write(struct sv_writer *out, const struct sv_offer *offer)
{
	for (size_t i = 0; i < offer->candidate_count; i++) {
		const struct sv_address *address = &offer->candidates[i].address;
		size_t skipped = sv_address_is_ipv4(address) ? SV_IPV4_OFFSET : 0;

		sv_write_uint(out, offer->candidates[i].type | (skipped ? 0 : IPV6_FLAG), 1);
		sv_write_bytes(out, address->ip + skipped, sizeof address->ip - skipped);
		sv_write_uint(out, address->port, 2);
	}
}

bool sv_candidates_read(struct sv_reader *in, struct sv_offer *offer)
{
	offer->candidate_count = 0;
	while (in->len && !in->failed) {
		struct sv_address address = { .ip = { [10] = 0xff, 0xff } };
		unsigned kind = (unsigned)sv_read_uint(in, 1), type = kind & ~(unsigned)IPV6_FLAG;
		size_t skipped = kind & IPV6_FLAG ? 0 : SV_IPV4_OFFSET;

		sv_read_bytes(in, address.ip + skipped, sizeof address.ip - skipped);
		address.port = (uint32_t)sv_read_uint(in, 2);
		if (offer->candidate_count == SV_ICE_CANDIDATES_MAX)
			return false;
		if (type >= SV_CANDIDATE_HOST && type <= SV_CANDIDATE_RELAYED && address.port)
			offer->candidates[offer->candidate_count++] =
				(struct sv_candidate){ (enum sv_candidate_type)type, address };
	}
	return !in->failed;
}

static size_t encode(uint8_t bytes[static CODE_BYTES_MAX], const struct sv_code *code)
{
	struct sv_writer out = sv_writer_of(bytes, CODE_BYTES_MAX - CHECKSUM_BYTES);

	sv_write_bytes(&out, NULL, LENGTH_BYTES);
	sv_write_uint(&out, VERSION, 1);
	sv_write_uint(&out, code->is_reply, 1);
	if (code->is_reply)
		sv_write_bytes(&out, code->invitation_id, sizeof code->invitation_id);
	sv_write_bytes(&out, code->fingerprint, sizeof code->fingerprint);
	sv_write_bytes(&out, code->offer.id, sizeof code->offer.id);
	sv_write_bytes(&out, code->offer.password, sizeof code->offer.password);
	sv_candidates_write(&out, &code->offer);
	sv_store_be16(bytes, (uint16_t)(out.len + CHECKSUM_BYTES));
	checksum(bytes + out.len, bytes, out.len);
	return out.len + CHECKSUM_BYTES;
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

bool sv_code_is_meant(const char *text)
{
	char letters[LETTERS_MAX];
	bool is_long = keep_letters(letters, text) > DNS_LABEL_MAX;
	bool could_be_address = strpbrk(text, ".:") != NULL;
	bool has_prefix = strstr(letters, INVITE_WORD) || strstr(letters, REPLY_WORD);

	return has_prefix ? is_long || !could_be_address : is_long && !could_be_address;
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

static bool take_body(struct sv_reader *in, struct sv_code *code)
{
	uint64_t kind = sv_read_uint(in, 1);

	*code = (struct sv_code){ .is_reply = kind };
	if (code->is_reply)
		sv_read_bytes(in, code->invitation_id, sizeof code->invitation_id);
	sv_read_bytes(in, code->fingerprint, sizeof code->fingerprint);
	sv_read_bytes(in, code->offer.id, sizeof code->offer.id);
	sv_read_bytes(in, code->offer.password, sizeof code->offer.password);
	return kind <= 1 && sv_candidates_read(in, &code->offer) && code->offer.candidate_count > 0;
}

static enum sv_code_verdict refuse(enum sv_code_verdict verdict, const char *cause,
                                   struct sv_error *err)
{
	sv_error_set(err, SV_EXIT_USAGE, ASK_AGAIN, "the code is damaged: %s", cause);
	return verdict;
}

static enum sv_code_verdict read_body(struct sv_code *code, const char *body, struct sv_error *err)
{
	uint8_t bytes[CODE_BYTES_MAX], sum[CHECKSUM_BYTES];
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
	struct sv_reader in = sv_reader_of(bytes + LENGTH_BYTES + 1, len - LENGTH_BYTES - 1);
	return take_body(&in, code) ? SV_CODE_GOOD
	                            : refuse(SV_CODE_BAD, "its contents make no sense", err);
}

/* The words of the prefix may also stand in the text around a code, so the checksum decides.
 * Failing that, the last occurrence is the one to explain. */
static enum sv_code_verdict read_after(const char *word, const char *letters, struct sv_code *code,
                                       struct sv_error *err)
{
	enum sv_code_verdict verdict = SV_CODE_UNFINISHED;

	while (verdict != SV_CODE_GOOD && (letters = strstr(letters, word))) {
		letters += strlen(word);
		verdict = read_body(code, letters, err);
	}
	return verdict;
}

enum sv_code_verdict sv_code_read(struct sv_code *code, const char *text, struct sv_error *err)
{
	char letters[LETTERS_MAX];

	keep_letters(letters, text);
	refuse(SV_CODE_UNFINISHED, "it does not start with svoice-invite- or svoice-reply-", err);
	/* An answer in a chat may quote the invitation beside the reply. A body starts with the top
	 * bits of its length, which tells a reply, even a damaged one, from most talk of one. */
	bool has_reply = strstr(letters, REPLY_WORD "aa") || strstr(letters, REPLY_WORD "ab");

	return read_after(has_reply || !strstr(letters, INVITE_WORD) ? REPLY_WORD : INVITE_WORD,
	                  letters, code, err);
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
