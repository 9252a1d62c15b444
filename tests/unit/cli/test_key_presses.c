#include <string.h>

#include "cli/call/keys.h"
#include "support/check.h"

static struct sv_keys keys;
static char pressed[256];
static sv_time now;

static int begin(void **state)
{
	(void)state;
	keys = (struct sv_keys){ .pending = 0 };
	memset(pressed, 0, sizeof pressed);
	now = SV_SECOND;
	return 0;
}

static void pass(unsigned ms)
{
	for (; ms; ms--)
		pressed[strlen(pressed)] = sv_keys_take(&keys, now += SV_MS);
}

static void type(const char *text, unsigned gap_ms)
{
	for (; *text; text++) {
		sv_keys_feed(&keys, *text, now);
		pass(gap_ms);
	}
}

static void expect(const char *presses)
{
	pass(2000);
	assert_string_equal(pressed, presses);
}

static void typed_keys_are_presses(void **state)
{
	(void)state;
	type("amh", 80);
	pass(300);
	type("mmm", 200); /* push to talk, quickly */
	expect("amhmmm");
}

static void a_paste_is_no_press_however_it_arrives(void **state)
{
	(void)state;
	type("example.org", 0);
	pass(100);
	type("https://example.org", 5);
	pass(100);
	type("aardvark.hmm", 0);
	pass(100);
	type("\033[200~", 0);
	type("m", 100);
	type("ham", 300);
	type("\033[201~", 0);
	pass(100);
	type("\033[A\033OH", 0); /* cursor keys */
	pass(100);
	type("q", 0);
	expect("q");
}

static void a_paste_that_never_ends_does_not_disable_the_keys(void **state)
{
	(void)state;
	type("\033[200~hello", 0);
	pass(1100);
	type("m", 0);
	expect("m");
}

static void a_held_key_is_one_press(void **state)
{
	static const unsigned delays_ms[] = { 0, 33, 250, 500, 660 },
			      gaps_ms[] = { 0, 20, 40, 100 };
	static const char repeats[] = "                                             ";

	for (size_t delay = 0; delay < SV_COUNT(delays_ms); delay++)
		for (size_t gap = 0; gap < SV_COUNT(gaps_ms); gap++) {
			begin(state);
			type(" ", delays_ms[delay]);
			type(repeats, gaps_ms[gap]);
			expect(" ");
		}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(typed_keys_are_presses, begin),
		cmocka_unit_test_setup(a_paste_is_no_press_however_it_arrives, begin),
		cmocka_unit_test_setup(a_paste_that_never_ends_does_not_disable_the_keys, begin),
		cmocka_unit_test(a_held_key_is_one_press),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
