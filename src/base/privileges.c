#include "base/privileges.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* From Landlock's third version, which is newer than some of the headers that we build with. */
#define ACCESS_TRUNCATE (1ULL << 14)

#define ACCESS_NEEDED                                                                              \
	(LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |                           \
	 LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_DIR |                            \
	 LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |                              \
	 LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_SYM)
#define ACCESS_NEVER (LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK)

void sv_forbid_dumps(void)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	prctl(PR_SET_DUMPABLE, 0UL, 0UL, 0UL, 0UL);
}

static void allow(int rules, const char *folder, uint64_t access)
{
	struct landlock_path_beneath_attr beneath = {
		.allowed_access = access,
		.parent_fd = folder ? open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1,
	};

	if (beneath.parent_fd < 0)
		return;
	syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &beneath, 0);
	close(beneath.parent_fd);
}

bool sv_limit_writing(const char *const *folders, size_t count)
{
	prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL);

	long version =
		syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
	uint64_t needed = ACCESS_NEEDED | (version >= 3 ? ACCESS_TRUNCATE : 0);
	struct landlock_ruleset_attr handled = { .handled_access_fs = needed | ACCESS_NEVER };
	int rules = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);

	if (rules < 0)
		return false;
	for (size_t i = 0; i < count; i++)
		allow(rules, folders[i], needed);
	bool is_limited = syscall(SYS_landlock_restrict_self, rules, 0) == 0;
	close(rules);
	return is_limited;
}
