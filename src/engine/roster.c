#include "engine/roster.h"

/* A later version may add bytes at the end of a member and of the roster. */

static void write_member(struct sv_writer *out, const struct sv_member *member)
{
	uint8_t bytes[UINT8_MAX];
	struct sv_writer entry = sv_writer_of(bytes, sizeof bytes);

	sv_write_uint(&entry, member->number, 4);
	sv_write_uint(&entry, member->has_joined, 1);
	sv_write_bytes(&entry, member->call_key, sizeof member->call_key);
	sv_write_bytes(&entry, member->address.ip, sizeof member->address.ip);
	sv_write_uint(&entry, member->address.port, 2);
	sv_write_uint(&entry, strlen(member->name), 1);
	sv_write_bytes(&entry, member->name, strlen(member->name));
	out->failed |= entry.failed;
	sv_write_uint(out, entry.len, 1);
	sv_write_bytes(out, bytes, entry.len);
}

void sv_roster_write(struct sv_writer *out, const struct sv_roster *roster)
{
	sv_write_bytes(out, roster->token, sizeof roster->token);
	sv_write_uint(out, roster->count, 1);
	for (size_t i = 0; i < roster->count; i++)
		write_member(out, &roster->members[i]);
}

static bool read_member(struct sv_member *member, struct sv_reader *in)
{
	size_t len = (size_t)sv_read_uint(in, 1);
	const uint8_t *bytes = sv_read_span(in, len);
	struct sv_reader entry = sv_reader_of(bytes, bytes ? len : 0);
	struct sv_error not_a_name;

	member->number = (uint32_t)sv_read_uint(&entry, 4);
	member->has_joined = sv_read_uint(&entry, 1) & 1;
	sv_read_bytes(&entry, member->call_key, sizeof member->call_key);
	sv_read_bytes(&entry, member->address.ip, sizeof member->address.ip);
	member->address.port = (uint32_t)sv_read_uint(&entry, 2);
	size_t name_len = (size_t)sv_read_uint(&entry, 1);

	if (name_len >= sizeof member->name)
		return false;
	sv_read_bytes(&entry, member->name, name_len);
	if (!sv_peer_name_check(member->name, &not_a_name))
		memset(member->name, 0, sizeof member->name);
	return !entry.failed;
}

bool sv_roster_read(struct sv_roster *roster, const uint8_t *bytes, size_t len)
{
	struct sv_reader in = sv_reader_of(bytes, len);

	memset(roster, 0, sizeof *roster);
	sv_read_bytes(&in, roster->token, sizeof roster->token);
	roster->count = (size_t)sv_read_uint(&in, 1);
	if (roster->count > SV_ROSTER_MEMBERS_MAX)
		return false;
	for (size_t i = 0; i < roster->count; i++) {
		if (!read_member(&roster->members[i], &in))
			return false;
		for (size_t earlier = 0; earlier < i; earlier++)
			if (roster->members[earlier].number == roster->members[i].number)
				return false;
	}
	return !in.failed;
}

void sv_wrapper_write(struct sv_writer *out, const struct sv_wrapper *wrapper)
{
	sv_write_uint(out, wrapper->type, 1);
	sv_write_uint(out, wrapper->member, 4);
	sv_write_bytes(out, wrapper->token, sizeof wrapper->token);
	sv_write_bytes(out, wrapper->datagram, wrapper->len);
}

bool sv_wrapper_read(struct sv_wrapper *wrapper, const uint8_t *bytes, size_t len)
{
	struct sv_reader in = sv_reader_of(bytes, len);
	uint64_t type = sv_read_uint(&in, 1);

	if (type != SV_WRAPPER_TO_HOST && type != SV_WRAPPER_FROM_HOST)
		return false;
	wrapper->type = (enum sv_wrapper_type)type;
	wrapper->member = (uint32_t)sv_read_uint(&in, 4);
	sv_read_bytes(&in, wrapper->token, sizeof wrapper->token);
	wrapper->datagram = in.bytes;
	wrapper->len = in.len;
	return !in.failed && len <= SV_DATAGRAM_MAX;
}
