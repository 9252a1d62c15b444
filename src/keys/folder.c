#include "keys/folder.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io.h"

#define REMEDY "set XDG_CONFIG_HOME to the full path of a folder that you can write to"

/* A service may be started with no HOME. */
static const char *home_folder(void)
{
	const char *home = getenv("HOME");

	if (home && *home)
		return home;
	const struct passwd *user = getpwuid(geteuid());

	return user && *user->pw_dir ? user->pw_dir : NULL;
}

bool sv_folder_path(char path[static PATH_MAX], const char *name, struct sv_error *err)
{
	const char *config = getenv("XDG_CONFIG_HOME");
	bool has_config = config && config[0] == '/'; /* the standard says to ignore any other */
	const char *base = has_config ? config : home_folder();

	if (!base)
		return sv_fail(err, SV_EXIT_FAILURE, REMEDY,
		               "there is no home folder to keep keys in");
	int len = snprintf(path, PATH_MAX, "%s%s/svoice/%s", base, has_config ? "" : "/.config",
	                   name);

	return len < PATH_MAX ||
	       sv_fail(err, SV_EXIT_FAILURE, REMEDY, "the path of the key folder is too long");
}

bool sv_folder_make(const char *path, struct sv_error *err)
{
	char folder[PATH_MAX];

	for (const char *end = strchr(path + 1, '/'); end; end = strchr(end + 1, '/')) {
		snprintf(folder, sizeof folder, "%.*s", (int)(end - path), path);
		if (access(folder, F_OK) == 0 || mkdir(folder, S_IRWXU) == 0 || errno == EEXIST)
			continue;
		sv_error_from_errno(err, "create", folder);
		sv_error_advise(err, REMEDY);
		return false;
	}
	return true;
}
