#include "wycheproof.h"

#include <string.h>

#include "check.h"

void read_hex_field(struct hex_field *field, json_object *object, const char *name)
{
	const char *hex = json_object_get_string(json_object_object_get(object, name));

	assert_non_null(hex);
	field->len = from_hex(field->bytes, sizeof field->bytes, hex);
}

static bool is_valid(json_object *test)
{
	json_object *verdict;

	if (json_object_object_get_ex(test, "result", &verdict))
		return !strcmp(json_object_get_string(verdict), "valid");
	return !json_object_object_get_ex(test, "testPassed", &verdict) ||
	       json_object_get_boolean(verdict);
}

size_t for_each_wycheproof_case(const char *file, bool (*check)(json_object *test, bool valid))
{
	json_object *root = json_object_from_file(vectors_path(file));
	json_object *groups = json_object_object_get(root, "testGroups");
	size_t taken = 0;

	assert_non_null(groups);
	for (size_t g = 0; g < json_object_array_length(groups); g++) {
		json_object *tests =
			json_object_object_get(json_object_array_get_idx(groups, g), "tests");

		for (size_t t = 0; t < json_object_array_length(tests); t++) {
			json_object *test = json_object_array_get_idx(tests, t);

			taken += check(test, is_valid(test));
		}
	}
	json_object_put(root);
	return taken;
}
