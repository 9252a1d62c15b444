#include "file/header.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "base/io.h"
#include "crypto/sha256/hkdf.h"

enum {
	MAGIC = 8,
	VERSION_AT = 8,
	SUITE_AT = 9,
	CODEC_AT = 10,
	FRAME_BYTES_AT = 11,
	LEAD_IN_AT = 13,
	COUNT_AT = 15,
	ENTRIES_LEN_AT = 17,
	ENTRIES_AT = 21,

	ENTRY_HEAD = 3,
	MAC = SV_SHA256_LEN,
	CHECKSUM = 8,
	NO_CODEC = 0,
};

/* The magic and the version. As in PNG, a transfer that takes the file for text spoils it. */
static const uint8_t opening[SUITE_AT] = { 0x89,           'S', 'V', 'X', '\r', '\n', 0x1a, '\n',
	                                   SV_FILE_VERSION };

static const char get_another[] = "get another copy of it";
static const char upgrade[] = "upgrade svoice";

/* A header's secrets while it is made or unlocked, in guarded memory. */
struct derivation {
	uint8_t file_key[SV_FILE_KEY];
	uint8_t mac_key[SV_SHA256_LEN];
	uint8_t chunk_material[SV_SUITE_KEY_MATERIAL];
};

bool sv_file_has_magic(const uint8_t *bytes, size_t len)
{
	return len >= MAGIC && memcmp(bytes, opening, MAGIC) == 0;
}

/* The salt ties the keys to the suite and the codec, even where salvage goes on without the MAC. */
static void derive(const struct sv_file_header *header, const uint8_t *file_key, const char *label,
                   uint8_t *key, size_t len)
{
	sv_hkdf(key, len, header->bytes, COUNT_AT, file_key, SV_FILE_KEY, label, strlen(label));
}

static size_t mac_offset(const struct sv_file_header *header)
{
	return header->len - CHECKSUM - MAC;
}

static void compute_mac(const struct sv_file_header *header, struct derivation *keys,
                        uint8_t mac[static MAC])
{
	derive(header, keys->file_key, "svoice file 1 header", keys->mac_key, sizeof keys->mac_key);
	sv_hmac(mac, keys->mac_key, sizeof keys->mac_key, header->bytes, mac_offset(header));
}

static void compute_checksum(const struct sv_file_header *header, uint8_t checksum[static CHECKSUM])
{
	uint8_t digest[SV_SHA256_LEN];

	sv_sha256(digest, header->bytes, header->len - CHECKSUM);
	memcpy(checksum, digest, CHECKSUM);
}

static bool derive_chunk_key(struct sv_file_header *header, struct derivation *keys,
                             struct sv_error *err)
{
	header->chunk_key = sodium_malloc(sizeof *header->chunk_key);
	if (!header->chunk_key)
		return sv_fail_memory(err);
	derive(header, keys->file_key, "svoice file 1 chunks", keys->chunk_material,
	       sizeof keys->chunk_material);
	sv_suite_key_init(header->chunk_key, header->kind.suite, keys->chunk_material);
	return true;
}

static void store_preamble(uint8_t *bytes, const struct sv_file_kind *kind, size_t count,
                           size_t entries_len)
{
	memcpy(bytes, opening, sizeof opening);
	bytes[SUITE_AT] = (uint8_t)kind->suite->id;
	if (kind->is_voice) {
		bytes[CODEC_AT] = (uint8_t)kind->voice.codec;
		sv_store_be16(bytes + FRAME_BYTES_AT, (uint16_t)kind->voice.frame_bytes);
		sv_store_be16(bytes + LEAD_IN_AT, (uint16_t)kind->lead_in);
	}
	sv_store_be16(bytes + COUNT_AT, (uint16_t)count);
	sv_store_be32(bytes + ENTRIES_LEN_AT, (uint32_t)entries_len);
}

static bool build(struct sv_file_header *header, struct derivation *keys,
                  const struct sv_recipient *recipients, size_t count, struct sv_error *err)
{
	size_t end = ENTRIES_AT, len;

	randombytes_buf(keys->file_key, sizeof keys->file_key);
	for (size_t i = 0; i < count; i++) {
		uint8_t *entry = header->bytes + end;

		if (!sv_recipient_wrap(&recipients[i], keys->file_key, entry + ENTRY_HEAD, &len,
		                       err))
			return false;
		entry[0] = (uint8_t)recipients[i].type;
		sv_store_be16(entry + 1, (uint16_t)len);
		end += ENTRY_HEAD + len;
	}
	store_preamble(header->bytes, &header->kind, count, end - ENTRIES_AT);
	header->len = end + MAC + CHECKSUM;
	compute_mac(header, keys, header->bytes + end);
	compute_checksum(header, header->bytes + end + MAC);
	return derive_chunk_key(header, keys, err);
}

bool sv_file_header_make(struct sv_file_header *header, const struct sv_file_kind *kind,
                         const struct sv_recipient *recipients, size_t count, struct sv_error *err)
{
	struct derivation *keys = sodium_malloc(sizeof *keys);

	header->kind = *kind;
	header->bytes =
		calloc(ENTRIES_AT + count * (ENTRY_HEAD + SV_FILE_ENTRY_MAX) + MAC + CHECKSUM, 1);
	bool ok = keys && header->bytes ? build(header, keys, recipients, count, err)
	                                : sv_fail_memory(err);
	sodium_free(keys);
	return ok;
}

static bool fail_damaged(const char *name, struct sv_error *err)
{
	return sv_fail(err, SV_EXIT_AUTH,
	               "get another copy; decrypt --salvage can help only if your own key's entry "
	               "is whole",
	               "%s is damaged in its header, which starts at byte 0", name);
}

static bool fail_truncated(const char *name, size_t len, struct sv_error *err)
{
	return sv_fail(err, SV_EXIT_AUTH, "copy or download it again",
	               "%s is truncated: it ends at byte %zu, inside its header", name, len);
}

static bool read_rest(struct sv_file_header *header, const uint8_t preamble[static ENTRIES_AT],
                      const struct sv_file_end *in, struct sv_error *err)
{
	size_t count = sv_load_be16(preamble + COUNT_AT), got;
	size_t entries_len = sv_load_be32(preamble + ENTRIES_LEN_AT);

	if (count > SV_FILE_RECIPIENTS_MAX)
		return sv_fail(err, SV_EXIT_AUTH, "it is damaged or forged: get another copy",
		               "%s claims %zu recipients; the limit is %d", in->name, count,
		               SV_FILE_RECIPIENTS_MAX);
	if (count == 0 || entries_len > count * (ENTRY_HEAD + SV_FILE_ENTRY_MAX))
		return fail_damaged(in->name, err);
	header->len = ENTRIES_AT + entries_len + MAC + CHECKSUM;
	header->bytes = malloc(header->len);
	if (!header->bytes)
		return sv_fail_memory(err);
	memcpy(header->bytes, preamble, ENTRIES_AT);
	memcpy(header->bytes, opening, sizeof opening);
	if (!sv_read_full(in->fd, in->name, header->bytes + ENTRIES_AT, header->len - ENTRIES_AT,
	                  &got, err))
		return false;
	if (ENTRIES_AT + got < header->len)
		return fail_truncated(in->name, ENTRIES_AT + got, err);

	uint8_t checksum[CHECKSUM];
	compute_checksum(header, checksum);
	header->is_damaged =
		memcmp(checksum, header->bytes + header->len - CHECKSUM, CHECKSUM) != 0;
	return true;
}

/* For a file that does not open as format 1 does. */
static bool fail_foreign(const uint8_t *start, size_t len, const char *name, struct sv_error *err)
{
	if (len == 0)
		return sv_fail(err, SV_EXIT_AUTH, "copy or download it again",
		               "%s is empty: truncated to nothing, or never written", name);
	if (sv_file_has_magic(start, len) && start[VERSION_AT] > SV_FILE_VERSION)
		return sv_fail(err, SV_EXIT_FAILURE, upgrade,
		               "%s is in a newer format (%u) than this svoice reads (%d)", name,
		               start[VERSION_AT], SV_FILE_VERSION);
	if (len >= MAGIC && memcmp(start + 1, opening + 1, 3) == 0)
		return sv_fail(err, SV_EXIT_AUTH, "copy it again, in binary mode",
		               "%s is damaged from its first bytes on, as by a transfer as text",
		               name);
	return sv_fail(err, SV_EXIT_FAILURE,
	               "decrypt takes what svoice encrypt wrote, usually named FILE.svx",
	               "%s is not a file that svoice encrypted", name);
}

static bool parse_kind(struct sv_file_header *header, const char *name, struct sv_error *err)
{
	const uint8_t *bytes = header->bytes;
	struct sv_file_kind *kind = &header->kind;

	*kind = (struct sv_file_kind){
		.suite = sv_suite_with_id(bytes[SUITE_AT]),
		.is_voice = bytes[CODEC_AT] != NO_CODEC,
		.voice = { (enum sv_codec)bytes[CODEC_AT], sv_load_be16(bytes + FRAME_BYTES_AT),
		           1 },
		.lead_in = sv_load_be16(bytes + LEAD_IN_AT),
	};
	if (!kind->suite || kind->suite->calls_only)
		return sv_fail(err, SV_EXIT_FAILURE, upgrade,
		               "%s uses a cipher (number %u) that is newer than this svoice", name,
		               bytes[SUITE_AT]);
	if (kind->is_voice ? !sv_voice_format_valid(&kind->voice)
	                   : kind->voice.frame_bytes || kind->lead_in)
		return sv_fail(err, SV_EXIT_FAILURE, upgrade,
		               "%s uses a codec (number %u, %u bytes a frame) that is newer than "
		               "this svoice",
		               name, bytes[CODEC_AT], kind->voice.frame_bytes);
	return true;
}

/* Whether the entries fill their space exactly. Those before a fault are kept, for salvage. */
static bool split_entries(struct sv_file_header *header)
{
	size_t count = sv_load_be16(header->bytes + COUNT_AT), at = ENTRIES_AT;
	size_t end = mac_offset(header);

	while (header->entry_count < count && end - at >= ENTRY_HEAD) {
		const uint8_t *entry = header->bytes + at;
		size_t len = sv_load_be16(entry + 1);

		if (len > SV_FILE_ENTRY_MAX || len > end - at - ENTRY_HEAD)
			return false;
		header->entries[header->entry_count++] =
			(struct sv_entry){ entry[0], entry + ENTRY_HEAD, len };
		at += ENTRY_HEAD + len;
	}
	return header->entry_count == count && at == end;
}

static bool check_entries(const struct sv_file_header *header, const char *name,
                          struct sv_error *err)
{
	if (sv_file_header_count(header, SV_RECIPIENT_PASSPHRASE) && header->entry_count > 1)
		return sv_fail(err, SV_EXIT_AUTH, "it is forged: ask the sender for another copy",
		               "%s mixes a passphrase with other recipients", name);
	for (size_t i = 0; i < header->entry_count; i++)
		if (!sv_entry_check(&header->entries[i], name, err))
			return false;
	return true;
}

bool sv_file_header_read(struct sv_file_header *header, const struct sv_file_end *in,
                         bool salvaging, struct sv_error *err)
{
	uint8_t preamble[ENTRIES_AT];
	size_t got;

	header->salvaging = salvaging;
	if (!sv_read_full(in->fd, in->name, preamble, sizeof preamble, &got, err))
		return false;
	bool opens_right = got > 0 && memcmp(preamble, opening, SV_MIN(got, sizeof opening)) == 0;
	bool is_whole = got == sizeof preamble ? read_rest(header, preamble, in, err)
	                                       : fail_truncated(in->name, got, err);

	/* The checksum is taken with the right opening, so it tells one of our files that is
	 * damaged there from a foreign or a newer one. */
	if (!opens_right && (!is_whole || header->is_damaged))
		return fail_foreign(preamble, got, in->name, err);
	if (!is_whole)
		return false;
	header->is_damaged |= !split_entries(header) || !opens_right;
	if (header->is_damaged && !salvaging)
		return fail_damaged(in->name, err);
	if (parse_kind(header, in->name, err) && check_entries(header, in->name, err))
		return true;
	return header->is_damaged &&
	       sv_fail(err, SV_EXIT_AUTH, get_another,
	               "%s is damaged in its header, beyond salvage", in->name);
}

size_t sv_file_header_count(const struct sv_file_header *header, enum sv_recipient_type type)
{
	size_t count = 0;

	for (size_t i = 0; i < header->entry_count; i++)
		count += header->entries[i].type == type;
	return count;
}

static bool verify(struct sv_file_header *header, struct derivation *keys, const char *name,
                   struct sv_error *err)
{
	uint8_t mac[MAC];

	compute_mac(header, keys, mac);
	if (sodium_memcmp(mac, header->bytes + mac_offset(header), MAC) == 0)
		return true;
	header->is_damaged = true;
	return header->salvaging ||
	       sv_fail(err, SV_EXIT_AUTH, get_another,
	               "%s has been tampered with: its header does not verify", name);
}

enum sv_unlock sv_file_header_unlock(struct sv_file_header *header,
                                     const struct sv_recipient_secret *secret, const char *name,
                                     struct sv_error *err)
{
	struct derivation *keys = sodium_malloc(sizeof *keys);
	enum sv_unlock result = SV_UNLOCK_NO_MATCH;

	if (!keys) {
		(void)sv_fail_memory(err);
		return SV_UNLOCK_FAILED;
	}
	for (size_t i = 0; i < header->entry_count && result == SV_UNLOCK_NO_MATCH; i++)
		result = sv_entry_unwrap(&header->entries[i], secret, keys->file_key, err);
	if (result == SV_UNLOCKED &&
	    !(verify(header, keys, name, err) && derive_chunk_key(header, keys, err)))
		result = SV_UNLOCK_FAILED;
	sodium_free(keys);
	return result;
}

void sv_file_header_free(struct sv_file_header *header)
{
	sodium_free(header->chunk_key);
	free(header->bytes);
	header->chunk_key = NULL;
	header->bytes = NULL;
}
