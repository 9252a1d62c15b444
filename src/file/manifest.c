#include "file/manifest.h"

#include <stdlib.h>

#include "base/io.h"

#define MANIFEST_VERSION 1
#define NANOSECONDS 1000000000

void sv_member_write(struct sv_writer *out, const struct sv_member *member)
{
	sv_write_uint(out, member->type, 1);
	sv_write_uint(out, strlen(member->path), 2);
	sv_write_bytes(out, member->path, strlen(member->path));
	if (member->type == SV_MEMBER_FOLDER)
		return;
	sv_write_uint(out, (uint64_t)member->modified.tv_sec, 8);
	sv_write_uint(out, (uint64_t)member->modified.tv_nsec, 4);
	sv_write_uint(out, member->size, 8);
	sv_write_bytes(out, member->digest, sizeof member->digest);
}

static bool stays_inside(const char *path, size_t len)
{
	for (size_t start = 0, end; start <= len; start = end + 1) {
		const char *slash = memchr(path + start, '/', len - start);

		end = slash ? (size_t)(slash - path) : len;
		if (end - start <= 2 && memcmp(path + start, "..", end - start) == 0)
			return false;
	}
	return len <= SV_MEMBER_PATH_MAX && !memchr(path, '\0', len);
}

bool sv_member_read(struct sv_member *member, struct sv_reader *in)
{
	uint64_t type = sv_read_uint(in, 1), nanoseconds = 0;
	size_t len = (size_t)sv_read_uint(in, 2);
	const char *path = (const char *)sv_read_span(in, len);

	*member = (struct sv_member){ .type = (enum sv_member_type)type };
	if (type != SV_MEMBER_FOLDER) {
		member->modified.tv_sec = (time_t)sv_read_uint(in, 8);
		nanoseconds = sv_read_uint(in, 4);
		member->size = sv_read_uint(in, 8);
		sv_read_bytes(in, member->digest, sizeof member->digest);
	}
	if (!path || in->failed || type < SV_MEMBER_FOLDER || type > SV_MEMBER_PROGRAM ||
	    nanoseconds >= NANOSECONDS || !stays_inside(path, len))
		return false;
	member->modified.tv_nsec = (long)nanoseconds;
	member->path = strndup(path, len);
	return member->path != NULL;
}

bool sv_manifest_add(struct sv_manifest *manifest, const struct sv_member *member,
                     struct sv_error *err)
{
	struct sv_member copy = *member;

	if (manifest->count == manifest->capacity) {
		size_t capacity = 2 * manifest->capacity + 64;
		struct sv_member *members = reallocarray(manifest->members, capacity, sizeof copy);

		if (!members)
			return sv_fail_memory(err);
		manifest->members = members;
		manifest->capacity = capacity;
	}
	copy.path = strdup(member->path);
	if (!copy.path)
		return sv_fail_memory(err);
	manifest->members[manifest->count++] = copy;
	return true;
}

static int compare_members(const void *a, const void *b)
{
	return strcmp(((const struct sv_member *)a)->path, ((const struct sv_member *)b)->path);
}

void sv_manifest_sort(struct sv_manifest *manifest)
{
	if (manifest->count > 1)
		qsort(manifest->members, manifest->count, sizeof *manifest->members,
		      compare_members);
}

const struct sv_member *sv_manifest_find(const struct sv_manifest *manifest, const char *path,
                                         size_t len)
{
	char whole[SV_MEMBER_PATH_MAX + 1];

	if (manifest->count == 0 || len > SV_MEMBER_PATH_MAX)
		return NULL;
	memcpy(whole, path, len);
	whole[len] = '\0';
	return bsearch(&(struct sv_member){ .path = whole }, manifest->members, manifest->count,
	               sizeof *manifest->members, compare_members);
}

static bool comes_next(const struct sv_manifest *manifest, const struct sv_member *member)
{
	return manifest->count == 0 ||
	       compare_members(&manifest->members[manifest->count - 1], member) < 0;
}

bool sv_manifest_parse(struct sv_manifest *manifest, const uint8_t *bytes, size_t len,
                       const char *name, struct sv_error *err)
{
	struct sv_reader in = sv_reader_of(bytes, len);
	uint64_t version = sv_read_uint(&in, 1);
	bool is_sound = version == MANIFEST_VERSION;

	if (version > MANIFEST_VERSION)
		return sv_fail(err, SV_EXIT_FAILURE, "upgrade svoice",
		               "%s is in a newer format than this svoice reads", name);
	while (is_sound && in.len > 0) {
		struct sv_member member;

		is_sound = sv_member_read(&member, &in) && comes_next(manifest, &member);

		bool is_added = !is_sound || sv_manifest_add(manifest, &member, err);
		free(member.path);
		if (!is_added)
			return false;
	}
	return is_sound ||
	       sv_fail(err, SV_EXIT_AUTH, "svoice makes no such list: do not trust the folder",
	               "%s is malformed, or names a place outside its folder", name);
}

bool sv_manifest_write(const struct sv_manifest *manifest, int fd, const char *name,
                       struct sv_error *err)
{
	uint8_t bytes[4 * SV_MEMBER_BYTES_MAX];
	struct sv_writer out = sv_writer_of(bytes, sizeof bytes);
	size_t total = 0;

	sv_write_uint(&out, MANIFEST_VERSION, 1);
	for (size_t i = 0; i < manifest->count; i++) {
		sv_member_write(&out, &manifest->members[i]);
		if (out.capacity - out.len >= SV_MEMBER_BYTES_MAX)
			continue;
		if (!sv_write_full(fd, name, bytes, out.len, err))
			return false;
		total += out.len;
		out.len = 0;
	}
	if (total + out.len > SV_MANIFEST_BYTES_MAX)
		return sv_fail(err, SV_EXIT_FAILURE, "encrypt its subfolders one by one",
		               "the folder has too many files: %s would pass 1 GiB", name);
	return sv_write_full(fd, name, bytes, out.len, err);
}

void sv_manifest_free(struct sv_manifest *manifest)
{
	for (size_t i = 0; i < manifest->count; i++)
		free(manifest->members[i].path);
	free(manifest->members);
	*manifest = (struct sv_manifest){ 0 };
}
