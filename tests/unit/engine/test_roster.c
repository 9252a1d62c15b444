#include "engine/roster.h"
#include "support/check.h"

/* Version 1 of both layouts. These bytes never change. */
#define KEY "0102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f20"
#define MEMBER "0000002a01" KEY "00000000000000000000ffffc00002071eb803616e6e"
#define TOKEN "a0a1a2a3a4a5a6a7"
#define ROSTER TOKEN "013b" MEMBER
#define WRAPPER "fe0000002a" TOKEN "f7112233"

static bool reads(struct sv_roster *roster, const char *hex)
{
	uint8_t bytes[SV_ROSTER_BYTES_MAX];

	return sv_roster_read(roster, bytes, from_hex(bytes, sizeof bytes, hex));
}

static void the_frozen_roster_reads_and_writes(void **state)
{
	uint8_t frozen[128], written[128];
	struct sv_writer out = sv_writer_of(written, sizeof written);
	struct sv_roster roster;

	(void)state;
	assert_true(reads(&roster, ROSTER) && roster.count == 1);
	assert_true(roster.members[0].number == 42 && roster.members[0].has_joined);
	assert_true(roster.members[0].address.port == 7864 && roster.members[0].call_key[31] == 32);
	assert_string_equal(roster.members[0].name, "ann");
	sv_roster_write(&out, &roster);
	assert_int_equal(out.len, from_hex(frozen, sizeof frozen, ROSTER));
	assert_memory_equal(written, frozen, out.len);
}

static void a_full_roster_fits_its_buffer(void **state)
{
	struct sv_roster roster = { .count = SV_ROSTER_MEMBERS_MAX }, back;
	uint8_t bytes[SV_ROSTER_BYTES_MAX];
	struct sv_writer out = sv_writer_of(bytes, sizeof bytes);

	(void)state;
	for (uint32_t i = 0; i < roster.count; i++) {
		roster.members[i].number = i + 1;
		memset(roster.members[i].name, 'n', SV_PEER_NAME_SIZE - 1);
	}
	sv_roster_write(&out, &roster);
	assert_true(!out.failed && sv_roster_read(&back, bytes, out.len));
	assert_string_equal(back.members[5].name, roster.members[5].name);
	for (size_t len = 0; len < out.len; len++)
		assert_false(sv_roster_read(&back, bytes, len));
}

static void later_additions_are_skipped_and_nonsense_is_not(void **state)
{
	struct sv_roster roster;

	(void)state;
	assert_true(reads(&roster, TOKEN "013c" MEMBER "eeffff") && roster.count == 1);
	assert_false(reads(&roster, TOKEN "023b" MEMBER "3b" MEMBER));
	assert_false(reads(&roster, TOKEN "07"));
	assert_true(reads(&roster, TOKEN "013b0000002a01" KEY
	                                 "00000000000000000000ffffc00002071eb8031b5b4a"));
	assert_string_equal(roster.members[0].name, "");
}

static void the_frozen_wrapper_reads_and_writes(void **state)
{
	uint8_t frozen[32], written[32];
	size_t len = from_hex(frozen, sizeof frozen, WRAPPER);
	struct sv_writer out = sv_writer_of(written, sizeof written);
	struct sv_wrapper wrapper;

	(void)state;
	assert_true(sv_wrapper_read(&wrapper, frozen, len));
	assert_true(wrapper.type == SV_WRAPPER_TO_HOST && wrapper.member == 42 && wrapper.len == 4);
	sv_wrapper_write(&out, &wrapper);
	assert_int_equal(out.len, len);
	assert_memory_equal(written, frozen, len);
	assert_false(sv_wrapper_read(&wrapper, frozen, 12));
	assert_false(sv_wrapper_read(&wrapper, frozen + 1, len - 1));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_frozen_roster_reads_and_writes),
		cmocka_unit_test(a_full_roster_fits_its_buffer),
		cmocka_unit_test(later_additions_are_skipped_and_nonsense_is_not),
		cmocka_unit_test(the_frozen_wrapper_reads_and_writes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
