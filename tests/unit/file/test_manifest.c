#include <stdio.h>
#include <stdlib.h>

#include "file/manifest.h"
#include "support/check.h"
#include "support/sealed.h"

static struct blob encode(const char *const *paths, size_t count)
{
	struct sv_manifest manifest = { 0 };
	struct sv_error err;
	int fd = memory_file(NULL, 0);

	for (size_t i = 0; i < count; i++) {
		struct sv_member member = { SV_MEMBER_FILE, (char *)paths[i], { -5, 7 }, i, { 9 } };

		assert_true(sv_manifest_add(&manifest, &member, &err));
	}
	assert_true(sv_manifest_write(&manifest, fd, "it", &err));
	sv_manifest_free(&manifest);
	return drain_file(fd);
}

static bool parses(const uint8_t *bytes, size_t len)
{
	struct sv_manifest manifest = { 0 };
	struct sv_error err;
	bool ok = sv_manifest_parse(&manifest, bytes, len, "it", &err);

	sv_manifest_free(&manifest);
	return ok;
}

static bool takes(const char *first, const char *second)
{
	struct blob blob = encode((const char *[]){ first, second }, second ? 2 : 1);
	bool ok = parses(blob.bytes, blob.len);

	free(blob.bytes);
	return ok;
}

static void a_long_list_comes_back(void **state)
{
	static char names[2000][16];
	const char *paths[SV_COUNT(names)];
	struct sv_manifest manifest = { 0 };
	struct sv_error err;

	(void)state;
	for (size_t i = 0; i < SV_COUNT(names); i++) {
		snprintf(names[i], sizeof names[i], "d/%05zu", i);
		paths[i] = names[i];
	}

	struct blob blob = encode(paths, SV_COUNT(paths));
	assert_true(sv_manifest_parse(&manifest, blob.bytes, blob.len, "it", &err));
	assert_int_equal(manifest.count, SV_COUNT(paths));

	const struct sv_member *member = sv_manifest_find(&manifest, "d/01234.svx", 7);
	assert_true(member && member->size == 1234 && member->modified.tv_sec == -5 &&
	            member->modified.tv_nsec == 7 && member->digest[0] == 9);
	assert_null(sv_manifest_find(&manifest, "d/01234.svx", 6));
	sv_manifest_free(&manifest);
	free(blob.bytes);
}

static void only_paths_that_stay_inside_are_taken(void **state)
{
	static const char *const bad[] = { "",   "/a",   "a/",    "a//b", ".",
		                           "..", "../a", "a/./b", "a/.." };
	static const char *const good[] = { "a", "...", ".a", "a../..b", "a\\..\\b" };

	(void)state;
	for (size_t i = 0; i < SV_COUNT(bad); i++)
		assert_false(takes(bad[i], NULL));
	for (size_t i = 0; i < SV_COUNT(good); i++)
		assert_true(takes(good[i], NULL));
}

static void disorder_repeats_and_cuts_are_refused(void **state)
{
	struct blob blob = encode((const char *[]){ "ab" }, 1);

	(void)state;
	assert_true(takes("a", "b"));
	assert_false(takes("b", "a"));
	assert_false(takes("a", "a"));
	for (size_t len = 0; len <= blob.len; len++)
		assert_int_equal(parses(blob.bytes, len), len == 1 || len == blob.len);
	blob.bytes[5] = '\0';
	assert_false(parses(blob.bytes, blob.len));
	free(blob.bytes);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_long_list_comes_back),
		cmocka_unit_test(only_paths_that_stay_inside_are_taken),
		cmocka_unit_test(disorder_repeats_and_cuts_are_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
