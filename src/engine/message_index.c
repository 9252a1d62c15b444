#include "engine/message_index.h"

#include <sodium.h>

#include "base/buffer.h"
#include "crypto/sha256/sha256.h"

enum {
	INDEX_VERSION = 1,
	BOX_AT = crypto_secretbox_NONCEBYTES,
	PLAIN_BYTES = SV_MESSAGE_INDEX_BYTES - BOX_AT - crypto_secretbox_MACBYTES,
};

struct sv_message_id sv_message_id_of(const uint8_t *bytes, size_t len)
{
	uint8_t digest[SV_SHA256_LEN];
	struct sv_message_id id;

	sv_sha256(digest, bytes, len);
	memcpy(id.bytes, digest, sizeof id.bytes);
	return id;
}

struct sv_message_id_text sv_message_id_text(const struct sv_message_id *id)
{
	struct sv_message_id_text text;

	sodium_bin2hex(text.text, sizeof text.text, id->bytes, sizeof id->bytes);
	return text;
}

const struct sv_message_entry *sv_message_index_find(const struct sv_message_index *index,
                                                     const struct sv_message_id *id)
{
	for (size_t i = 0; i < index->count; i++)
		if (memcmp(&index->entries[i].id, id, sizeof *id) == 0)
			return &index->entries[i];
	return NULL;
}

void sv_message_index_add(struct sv_message_index *index, const struct sv_message_entry *entry)
{
	if (index->count < SV_MESSAGE_INDEX_MAX && !sv_message_index_find(index, &entry->id))
		index->entries[index->count++] = *entry;
}

bool sv_message_index_equal(const struct sv_message_index *a, const struct sv_message_index *b)
{
	for (size_t i = 0; i < a->count; i++) {
		const struct sv_message_entry *other = sv_message_index_find(b, &a->entries[i].id);

		if (!other || other->uploaded != a->entries[i].uploaded)
			return false;
	}
	return a->count == b->count;
}

void sv_message_index_seal(uint8_t sealed[static SV_MESSAGE_INDEX_BYTES],
                           const struct sv_message_index *index,
                           const uint8_t key[static SV_MESSAGE_INDEX_KEY])
{
	uint8_t plain[PLAIN_BYTES] = { 0 };
	struct sv_writer out = sv_writer_of(plain, sizeof plain);

	sv_write_uint(&out, INDEX_VERSION, 1);
	sv_write_uint(&out, index->count, 1);
	for (size_t i = 0; i < index->count; i++) {
		sv_write_bytes(&out, index->entries[i].id.bytes, SV_MESSAGE_ID_BYTES);
		sv_write_uint(&out, index->entries[i].len, 4);
		sv_write_uint(&out, (uint64_t)index->entries[i].uploaded, 8);
	}
	randombytes_buf(sealed, BOX_AT);
	crypto_secretbox_easy(sealed + BOX_AT, plain, sizeof plain, sealed, key);
}

struct sv_message_index sv_message_index_open(const uint8_t *sealed, size_t len,
                                              const uint8_t key[static SV_MESSAGE_INDEX_KEY])
{
	uint8_t plain[PLAIN_BYTES];
	struct sv_reader in = sv_reader_of(plain, sizeof plain);
	struct sv_message_index index = { .count = 0 };

	if (len != SV_MESSAGE_INDEX_BYTES ||
	    crypto_secretbox_open_easy(plain, sealed + BOX_AT, len - BOX_AT, sealed, key) != 0 ||
	    sv_read_uint(&in, 1) != INDEX_VERSION)
		return index;
	for (uint64_t left = sv_read_uint(&in, 1); left > 0; left--) {
		struct sv_message_entry entry;

		sv_read_bytes(&in, entry.id.bytes, SV_MESSAGE_ID_BYTES);
		entry.len = (size_t)sv_read_uint(&in, 4);
		entry.uploaded = (int64_t)sv_read_uint(&in, 8);
		if (in.failed || entry.len == 0 || entry.len > SV_MESSAGE_BYTES_MAX)
			return (struct sv_message_index){ .count = 0 };
		sv_message_index_add(&index, &entry);
	}
	return index;
}
