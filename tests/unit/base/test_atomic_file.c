/* Every test runs twice: with nameless files, and as on a file system that has none. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/io.h"
#include "support/check.h"

static bool without_nameless_files;
static char folder[32];
static struct sv_error err;

/* Takes the place of libc's, to hide /proc. */
int access(const char *name, int type)
{
	return without_nameless_files ? -1 : faccessat(AT_FDCWD, name, type, 0);
}

static size_t count_files(bool removing)
{
	DIR *listing = opendir(".");
	size_t count = 0;

	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		count++;
		if (removing)
			unlink(entry->d_name);
	}
	if (listing)
		closedir(listing);
	return count;
}

static int enter_folder(void **state)
{
	(void)state;
	memcpy(folder, "/tmp/svoice-test-XXXXXX", sizeof "/tmp/svoice-test-XXXXXX");
	return !mkdtemp(folder) || chdir(folder) != 0;
}

static int remove_folder(void **state)
{
	(void)state;
	count_files(true);
	return chdir("/") != 0 || rmdir(folder) != 0;
}

static void expect_contents(const char *path, const char *expected)
{
	char text[16] = "";
	int fd = sv_open_input(path, &err);
	size_t len;

	assert_true(fd >= 0 && sv_read_full(fd, path, text, sizeof text - 1, &len, &err));
	assert_string_equal(text, expected);
	close(fd);
}

static void a_file_appears_only_when_committed(void **state)
{
	struct sv_atomic_file file;
	struct stat status;

	(void)state;
	assert_true(sv_atomic_file_open(&file, "a", false, &err));
	assert_true(sv_write_full(file.fd, "a", "new", 3, &err));
	assert_int_equal(stat("a", &status), -1);
	assert_true(sv_atomic_file_commit(&file, &err));
	expect_contents("a", "new");
	assert_int_equal(stat("a", &status), 0);
	assert_int_equal(status.st_mode & 0777, 0600);

	assert_true(sv_atomic_file_open(&file, "a", true, &err));
	sv_atomic_file_discard(&file);
	expect_contents("a", "new");
	assert_int_equal(count_files(false), 1);
}

static void a_file_is_replaced_only_on_request(void **state)
{
	struct sv_atomic_file late;

	(void)state;
	assert_true(sv_atomic_file_open(&late, "a", false, &err));
	assert_true(sv_atomic_file_save("a", "first", 5, false, &err));
	assert_false(sv_atomic_file_commit(&late, &err));
	assert_false(sv_atomic_file_save("a", "second", 6, false, &err));
	assert_int_equal(errno, EEXIST);
	expect_contents("a", "first");

	assert_int_equal(symlink("a", "link"), 0);
	assert_true(sv_atomic_file_save("link", "third", 5, true, &err));
	expect_contents("a", "first");
	expect_contents("link", "third");
	assert_int_equal(count_files(false), 2);
}

static void bad_places_are_named(void **state)
{
	(void)state;
	assert_false(sv_atomic_file_save("missing/a", "", 0, true, &err));
	assert_non_null(strstr(err.cause, "missing/a"));
	assert_false(sv_atomic_file_save(folder, "", 0, true, &err));
	assert_int_equal(errno, EISDIR);
	assert_int_equal(sv_open_input(folder, &err), -1);
	assert_int_equal(count_files(false), 0);
}

static void abandoning_removes_every_unfinished_file_and_no_other(void **state)
{
	struct sv_atomic_file first, second;

	(void)state;
	assert_true(sv_atomic_file_save(".svoice-0123456789abcdef.part", "", 0, false, &err));
	assert_true(sv_atomic_file_open(&first, "a", false, &err));
	assert_true(sv_atomic_file_open(&second, "a", false, &err));
	assert_int_equal(count_files(false), without_nameless_files ? 3 : 1);
	sv_atomic_files_abandon();
	assert_int_equal(count_files(false), 1);
	sv_atomic_file_discard(&first);
	sv_atomic_file_discard(&second);
}

static void links_are_followed_to_a_file_that_is_not_there_yet(void **state)
{
	char target[PATH_MAX];

	(void)state;
	assert_int_equal(symlink("b", "a") | symlink("missing/c", "b") | symlink("d", "d"), 0);
	assert_true(sv_follow_links(target, "./a", &err));
	assert_string_equal(target, "./missing/c");
	assert_false(sv_follow_links(target, "d", &err));
}

static void a_descriptor_that_would_block_is_waited_for(void **state)
{
	static uint8_t sent[300000], received[sizeof sent + 1];
	int ends[2], status;
	size_t got;

	(void)state;
	for (size_t i = 0; i < sizeof sent; i++)
		sent[i] = (uint8_t)(i % 251);
	assert_int_equal(pipe2(ends, O_NONBLOCK), 0);

	pid_t child = fork();
	if (child == 0)
		_exit(!sv_write_full(ends[1], "pipe", sent, sizeof sent, &err));
	close(ends[1]);
	assert_true(sv_read_full(ends[0], "pipe", received, sizeof received, &got, &err));
	assert_int_equal(got, sizeof sent);
	assert_memory_equal(received, sent, sizeof sent);
	assert_true(waitpid(child, &status, 0) == child && status == 0);
	close(ends[0]);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, remove_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_FOLDER(a_file_appears_only_when_committed),
		IN_FOLDER(a_file_is_replaced_only_on_request),
		IN_FOLDER(bad_places_are_named),
		IN_FOLDER(abandoning_removes_every_unfinished_file_and_no_other),
		IN_FOLDER(links_are_followed_to_a_file_that_is_not_there_yet),
		cmocka_unit_test(a_descriptor_that_would_block_is_waited_for),
	};
	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	without_nameless_files = true;
	return failures + cmocka_run_group_tests(tests, NULL, NULL);
}
