#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/privileges.h"
#include "base/thread.h"
#include "support/check.h"

struct attempts {
	bool is_limited, has_no_new_privileges, saved_inside, read_outside;
	int write_outside, make_outside, remove_outside; /* errno values */
};

static int error_of_opening(const char *path, int flags)
{
	int fd = open(path, flags, 0600);

	return fd < 0 ? errno : close(fd);
}

/* On a thread, so that the limits end with it. */
static void *attempt(void *argument)
{
	struct attempts *tried = argument;
	struct sv_error err;

	tried->is_limited = sv_limit_writing((const char *[]){ "absent", NULL, "inside" }, 3);
	tried->has_no_new_privileges = prctl(PR_GET_NO_NEW_PRIVS, 0UL, 0UL, 0UL, 0UL) == 1;
	tried->saved_inside = sv_atomic_file_save("inside/file", "a", 1, true, &err) &&
	                      sv_atomic_file_save("inside/file", "b", 1, true, &err) &&
	                      unlink("inside/file") == 0;
	tried->read_outside = error_of_opening("outside", O_RDONLY) == 0;
	tried->write_outside = error_of_opening("outside", O_WRONLY);
	tried->make_outside = error_of_opening("new", O_WRONLY | O_CREAT);
	tried->remove_outside = unlink("outside") == 0 ? 0 : errno;
	return NULL;
}

static void only_the_named_folders_can_be_written(void **state)
{
	char folder[] = "/tmp/svoice-test-XXXXXX";
	struct attempts tried;
	struct sv_thread thread;
	struct sv_error err;

	(void)state;
	assert_true(mkdtemp(folder) && chdir(folder) == 0 && mkdir("inside", 0700) == 0);
	assert_int_equal(error_of_opening("outside", O_WRONLY | O_CREAT), 0);
	assert_true(sv_thread_start(&thread, "confined", attempt, &tried, &err));
	sv_thread_join(&thread);
	unlink("outside");
	unlink("new");
	assert_true(rmdir("inside") == 0 && chdir("/") == 0 && rmdir(folder) == 0);

	assert_true(tried.has_no_new_privileges && tried.saved_inside && tried.read_outside);
	/* Only a kernel without Landlock excuses it, and that is asked apart from the code. */
	if (syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION) < 0)
		skip();
	assert_true(tried.is_limited);
	assert_int_equal(tried.write_outside, EACCES);
	assert_int_equal(tried.make_outside, EACCES);
	assert_int_equal(tried.remove_outside, EACCES);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		only_the_named_folders_can_be_written) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
