#include "file/header.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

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
	CALL_CODEC = 0x80 | SV_CODEC_OPUS,
};

/* As in PNG, a transfer that takes the file for text spoils it. */
static const uint8_t magic[MAGIC] = { 0x89, 'S', 'V', 'X', '\r', '\n', 0x1a, '\n' };

static const char get_another[] = "get another copy of it";
static const char upgrade[] = "upgrade svoice";

bool sv_file_has_magic(const uint8_t *bytes, size_t len)
{
	return len >= MAGIC && memcmp(bytes, magic, MAGIC) == 0;
}

/* The salt ties the keys to the version, the suite and the codec, even where salvage goes on
 * without the MAC. */
static void derive(const struct sv_file_header *header, const char *label, uint8_t *key, size_t len)
{
	sv_hkdf(key, len, header->bytes, COUNT_AT, header->keys->roots.file_key, SV_FILE_KEY, label,
	        strlen(label));
}

static void derive_keys(struct sv_file_header *header)
{
	struct sv_file_keys *keys = header->keys;

	derive(header, "svoice file 1 header", keys->roots.mac_key, sizeof keys->roots.mac_key);
	derive(header, "svoice file 1 chunks", keys->roots.chunk_material, SV_SUITE_KEY_MATERIAL);
	derive(header, "svoice file 2 details", keys->details, sizeof keys->details);
	sv_suite_key_init(&keys->chunks, header->kind.suite, keys->roots.chunk_material);
}

static size_t mac_offset(const struct sv_file_header *header)
{
	return header->len - CHECKSUM - MAC;
}

static uint8_t *sealed_details(const struct sv_file_header *header)
{
	return header->bytes + mac_offset(header) - header->details_len;
}

static void compute_mac(const struct sv_file_header *header, uint8_t mac[static MAC])
{
	sv_hmac(mac, header->keys->roots.mac_key, SV_SHA256_LEN, header->bytes, mac_offset(header));
}

static void compute_checksum(const struct sv_file_header *header, uint8_t checksum[static CHECKSUM])
{
	uint8_t digest[SV_SHA256_LEN];

	sv_sha256(digest, header->bytes, header->len - CHECKSUM);
	memcpy(checksum, digest, CHECKSUM);
}

static void store_preamble(struct sv_file_header *header)
{
	const struct sv_file_kind *kind = &header->kind;
	uint8_t *bytes = header->bytes;

	memcpy(bytes, magic, sizeof magic);
	bytes[VERSION_AT] = (uint8_t)header->version;
	bytes[SUITE_AT] = (uint8_t)kind->suite->id;
	if (kind->is_voice) {
		bytes[CODEC_AT] = kind->is_call ? CALL_CODEC : (uint8_t)kind->voice.codec;
		sv_store_be16(bytes + FRAME_BYTES_AT, (uint16_t)kind->voice.frame_bytes);
		sv_store_be16(bytes + LEAD_IN_AT, (uint16_t)kind->lead_in);
	}
	sv_store_be16(bytes + COUNT_AT, (uint16_t)header->entry_count);
	sv_store_be32(bytes + ENTRIES_LEN_AT, (uint32_t)(mac_offset(header) - ENTRIES_AT));
}

static unsigned version_needed(const struct sv_file_header *header)
{
	bool needs_2 = header->author || header->details.purpose || header->kind.is_call;

	for (size_t i = 0; i < header->entry_count; i++)
		needs_2 |= header->entries[i].type == SV_ENTRY_XWING;
	return needs_2 ? 2 : 1;
}

static bool add_entry(struct sv_file_header *header, const struct sv_recipient *recipient,
                      struct sv_error *err)
{
	uint8_t *head = header->bytes + header->len;
	struct sv_entry *entry = &header->entries[header->entry_count++];

	*entry = (struct sv_entry){ sv_recipient_entry_type(recipient), head + ENTRY_HEAD, 0 };
	if (!sv_recipient_wrap(recipient, header->keys->roots.file_key, head + ENTRY_HEAD,
	                       &entry->len, err))
		return false;
	head[0] = (uint8_t)entry->type;
	sv_store_be16(head + 1, (uint16_t)entry->len);
	header->len += ENTRY_HEAD + entry->len;
	return true;
}

static bool build(struct sv_file_header *header, const struct sv_recipient *recipients,
                  size_t count, struct sv_error *err)
{
	randombytes_buf(header->keys->roots.file_key, SV_FILE_KEY);
	header->len = ENTRIES_AT;
	for (size_t i = 0; i < count; i++)
		if (!add_entry(header, &recipients[i], err))
			return false;
	header->version = version_needed(header);
	if (header->version == 2) {
		header->details.date = time(NULL);
		header->details_len = sv_details_size(header->author != NULL, count);
	}
	header->signature_len = header->author ? SV_FILE_SIGNATURE : 0;
	header->len += header->details_len + MAC + CHECKSUM;
	store_preamble(header);
	derive_keys(header);
	if (header->version == 2 &&
	    !sv_details_seal(sealed_details(header), header->keys->details, &header->details,
	                     header->author, header->entries, recipients, count))
		return sv_recipient_fail_unusable(err);
	compute_mac(header, header->bytes + mac_offset(header));
	compute_checksum(header, header->bytes + header->len - CHECKSUM);
	sv_wipe(&header->keys->roots, sizeof header->keys->roots);
	return true;
}

/* Of the entries and the details. */
static size_t most_bytes(size_t entry_count)
{
	return entry_count * (ENTRY_HEAD + SV_FILE_ENTRY_MAX) + SV_FILE_DETAILS_MAX;
}

bool sv_file_header_make(struct sv_file_header *header, const struct sv_file_kind *kind,
                         const struct sv_recipient *recipients, size_t count, struct sv_error *err)
{
	header->kind = *kind;
	header->keys = sodium_malloc(sizeof *header->keys);
	header->bytes = calloc(ENTRIES_AT + most_bytes(count) + MAC + CHECKSUM, 1);
	return header->keys && header->bytes ? build(header, recipients, count, err)
	                                     : sv_fail_memory(err);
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

/* The checksum is taken with the right magic and each version that we know, so it tells one of our
 * files that is damaged there from a foreign or a newer one. */
static bool checksum_fits(struct sv_file_header *header, unsigned version)
{
	uint8_t checksum[CHECKSUM];

	header->version = version;
	header->bytes[VERSION_AT] = (uint8_t)version;
	compute_checksum(header, checksum);
	return memcmp(checksum, header->bytes + header->len - CHECKSUM, CHECKSUM) == 0;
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
	if (count == 0 || entries_len > most_bytes(count))
		return fail_damaged(in->name, err);
	header->len = ENTRIES_AT + entries_len + MAC + CHECKSUM;
	header->bytes = malloc(header->len);
	if (!header->bytes)
		return sv_fail_memory(err);
	memcpy(header->bytes, preamble, ENTRIES_AT);
	memcpy(header->bytes, magic, sizeof magic);
	if (!sv_read_full(in->fd, in->name, header->bytes + ENTRIES_AT, header->len - ENTRIES_AT,
	                  &got, err))
		return false;
	if (ENTRIES_AT + got < header->len)
		return fail_truncated(in->name, ENTRIES_AT + got, err);

	unsigned stated = preamble[VERSION_AT] == 1 ? 1 : 2, other = stated == 1 ? 2 : 1;
	header->is_damaged = !checksum_fits(header, other) && !checksum_fits(header, stated);
	return true;
}

/* For a file that does not open as ours do. */
static bool fail_foreign(const uint8_t *start, size_t len, const char *name, struct sv_error *err)
{
	if (len == 0)
		return sv_fail(err, SV_EXIT_AUTH, "copy or download it again",
		               "%s is empty: truncated to nothing, or never written", name);
	if (sv_file_has_magic(start, len) && start[VERSION_AT] > SV_FILE_VERSION)
		return sv_fail(err, SV_EXIT_FAILURE, upgrade,
		               "%s is in a newer format (%u) than this svoice reads (%d)", name,
		               start[VERSION_AT], SV_FILE_VERSION);
	if (len >= MAGIC && memcmp(start + 1, magic + 1, 3) == 0)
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
	bool is_call = header->version == 2 && bytes[CODEC_AT] == CALL_CODEC;

	*kind = (struct sv_file_kind){
		.suite = sv_suite_with_id(bytes[SUITE_AT]),
		.is_voice = bytes[CODEC_AT] != NO_CODEC,
		.is_call = is_call,
		.voice = { is_call ? SV_CODEC_OPUS : (enum sv_codec)bytes[CODEC_AT],
		           sv_load_be16(bytes + FRAME_BYTES_AT), 1 },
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

/* Whether the entries and any details fill their space. Entries before a fault are kept, for
 * salvage. */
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
	if (header->version == 2) {
		header->details_len = end - at;
		header->signature_len =
			end - at > sv_details_size(false, 0) ? SV_FILE_SIGNATURE : 0;
	}
	return header->entry_count == count && at + header->details_len == end;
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
	bool opens_right =
		got > 0 && memcmp(preamble, magic, SV_MIN(got, MAGIC)) == 0 &&
		(got <= VERSION_AT || preamble[VERSION_AT] == 1 || preamble[VERSION_AT] == 2);
	bool is_whole = got == sizeof preamble ? read_rest(header, preamble, in, err)
	                                       : fail_truncated(in->name, got, err);

	if (!opens_right && (!is_whole || header->is_damaged))
		return fail_foreign(preamble, got, in->name, err);
	if (!is_whole)
		return false;
	header->is_damaged |=
		!split_entries(header) || !opens_right || header->version != preamble[VERSION_AT];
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
		count += sv_entry_is_for(&header->entries[i], type);
	return count;
}

static bool verify(struct sv_file_header *header, const struct sv_unwrapping *reader,
                   const char *name, struct sv_error *err)
{
	uint8_t mac[MAC];

	compute_mac(header, mac);
	if (sodium_memcmp(mac, header->bytes + mac_offset(header), MAC) != 0)
		return sv_fail(err, SV_EXIT_AUTH, get_another,
		               "%s has been tampered with: its header does not verify", name);
	return header->version == 1 ||
	       sv_details_open(&header->details, sealed_details(header), header->details_len,
	                       header->keys->details, reader, name, err);
}

/* Salvage needs only the key to the chunks. */
static bool accept_key(struct sv_file_header *header, const struct sv_unwrapping *reader,
                       const char *name, struct sv_error *err)
{
	derive_keys(header);

	bool is_authentic = verify(header, reader, name, err);
	sv_wipe(&header->keys->roots, sizeof header->keys->roots);
	if (!is_authentic) {
		header->is_damaged = true;
		header->details = (struct sv_file_details){ 0 };
	}
	return is_authentic || header->salvaging;
}

enum sv_unlock sv_file_header_unlock(struct sv_file_header *header,
                                     const struct sv_recipient_secret *secret, const char *name,
                                     struct sv_error *err)
{
	if (!header->keys)
		header->keys = sodium_malloc(sizeof *header->keys);
	if (!header->keys) {
		(void)sv_fail_memory(err);
		return SV_UNLOCK_FAILED;
	}
	for (size_t i = 0; i < header->entry_count; i++) {
		struct sv_unwrapping reader = { &header->entries[i], i, header->entry_count,
			                        secret };
		enum sv_unlock result =
			sv_entry_unwrap(reader.entry, secret, header->keys->roots.file_key, err);

		if (result == SV_UNLOCKED && !accept_key(header, &reader, name, err))
			return SV_UNLOCK_FAILED;
		if (result != SV_UNLOCK_NO_MATCH)
			return result;
	}
	return SV_UNLOCK_NO_MATCH;
}

void sv_file_header_free(struct sv_file_header *header)
{
	sodium_free(header->keys);
	free(header->bytes);
	free(header->verified.digests);
	header->keys = NULL;
	header->bytes = NULL;
	header->verified = (struct sv_chunk_digests){ 0 };
}
