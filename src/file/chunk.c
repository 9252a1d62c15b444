#include "file/chunk.h"

#include <inttypes.h>
#include <string.h>

#include "base/bytes.h"

#define LENGTH_BITS 24

static const char try_salvage[] =
	"get another copy, or recover the rest with svoice decrypt --salvage";

static uint64_t counter_of(const struct sv_chunk_head *head)
{
	return 2 * head->index + head->is_last;
}

static void store_head(uint8_t bytes[static SV_CHUNK_HEAD], const struct sv_chunk_head *head)
{
	sv_store_be64(bytes, counter_of(head) << LENGTH_BITS | head->sealed_len);
}

struct sv_chunk_head sv_chunk_head_load(const uint8_t chunk[static SV_CHUNK_HEAD])
{
	uint64_t bits = sv_load_be64(chunk), counter = bits >> LENGTH_BITS;

	return (struct sv_chunk_head){ counter / 2, counter % 2, bits % (1 << LENGTH_BITS) };
}

struct sv_chunk_head sv_chunk_head_for(const struct sv_file_kind *kind, uint64_t index,
                                       size_t stored_len)
{
	return (struct sv_chunk_head){ index, stored_len < sv_file_stride(kind),
		                       stored_len - SV_CHUNK_HEAD };
}

bool sv_chunk_head_is_possible(const struct sv_file_kind *kind, const struct sv_chunk_head *head)
{
	size_t full = sv_file_stride(kind) - SV_CHUNK_HEAD;

	return head->is_last ? head->sealed_len >= SV_SUITE_TAG && head->sealed_len < full
	                     : head->sealed_len == full;
}

size_t sv_chunk_seal(const struct sv_file_header *header, uint64_t index, uint8_t *chunk,
                     size_t plain_len)
{
	size_t stored_len = SV_CHUNK_HEAD + sv_suite_sealed_size(header->kind.suite, plain_len);
	struct sv_chunk_head head = sv_chunk_head_for(&header->kind, index, stored_len);

	store_head(chunk, &head);
	sv_suite_seal(&header->keys->chunks, counter_of(&head), chunk, SV_CHUNK_HEAD,
	              chunk + SV_CHUNK_HEAD, plain_len);
	return stored_len;
}

static bool is_as_verified(const struct sv_chunk_digests *verified,
                           const struct sv_chunk_head *head, const uint8_t *chunk)
{
	uint8_t digest[SV_FILE_DIGEST];

	sv_sha256(digest, chunk, SV_CHUNK_HEAD + head->sealed_len);
	return head->index < verified->count &&
	       memcmp(digest, verified->digests[head->index], sizeof digest) == 0;
}

bool sv_chunk_open(const struct sv_file_header *header, const struct sv_chunk_head *head,
                   uint8_t *chunk, size_t *plain_len)
{
	uint8_t head_bytes[SV_CHUNK_HEAD];

	if (header->verified.count && !is_as_verified(&header->verified, head, chunk))
		return false;
	store_head(head_bytes, head);
	/* CBC's padding could make a full chunk short, which no honest writer does. */
	return sv_suite_open(&header->keys->chunks, counter_of(head), head_bytes, sizeof head_bytes,
	                     chunk + SV_CHUNK_HEAD, head->sealed_len, plain_len) &&
	       (head->is_last || *plain_len == sv_file_chunk_bytes(&header->kind));
}

static bool fail_truncated(const char *name, uint64_t end, struct sv_error *err)
{
	return sv_fail(err, SV_EXIT_AUTH,
	               "copy or download it again, or recover what there is with svoice decrypt "
	               "--salvage",
	               "%s is truncated: it ends at byte %" PRIu64 ", and the rest is missing",
	               name, end);
}

static bool fail_damaged(const char *name, uint64_t start, size_t len, struct sv_error *err)
{
	return sv_fail(err, SV_EXIT_AUTH, try_salvage,
	               "%s is damaged at byte %" PRIu64 " or in the %zu bytes after it", name,
	               start, len - 1);
}

bool sv_chunk_open_in_order(const struct sv_file_header *header, uint64_t index, uint8_t *chunk,
                            size_t stored_len, size_t *plain_len, const char *name,
                            struct sv_error *err)
{
	uint64_t start = header->len + index * sv_file_stride(&header->kind);
	uint64_t end = start + stored_len + header->signature_len;

	if (stored_len < SV_CHUNK_HEAD)
		return fail_truncated(name, end, err);

	struct sv_chunk_head head = sv_chunk_head_load(chunk);
	size_t claimed_len = SV_CHUNK_HEAD + head.sealed_len;
	if (!sv_chunk_head_is_possible(&header->kind, &head))
		return fail_damaged(name, start, stored_len, err);
	if (claimed_len > stored_len) {
		/* Either the rest is missing, or the length in the head is what is wrong. */
		struct sv_chunk_head fitting = sv_chunk_head_for(&header->kind, index, stored_len);

		if (head.index != index || sv_chunk_open(header, &fitting, chunk, plain_len))
			return fail_damaged(name, start, stored_len, err);
		return fail_truncated(name, end, err);
	}
	if (!sv_chunk_open(header, &head, chunk, plain_len))
		return fail_damaged(name, start, stored_len, err);
	if (head.index != index)
		return sv_fail(err, SV_EXIT_AUTH, try_salvage,
		               "%s is damaged at byte %" PRIu64
		               ": chunks are missing or out of order",
		               name, start);
	if (claimed_len < stored_len)
		return sv_fail(err, SV_EXIT_AUTH,
		               "svoice decrypt --salvage recovers all that comes before them",
		               "%s has extra bytes after its end, from byte %" PRIu64 " on", name,
		               start + claimed_len + header->signature_len);
	return true;
}
