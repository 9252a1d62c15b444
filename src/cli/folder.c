#include "cli/folder.h"

#include <ctype.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "cli/print.h"
#include "net/address.h"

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

	*path = '\0';
	if (!base)
		return sv_fail(err, SV_EXIT_FAILURE, REMEDY,
		               "there is no home folder to keep keys in");
	int len = snprintf(path, PATH_MAX, "%s%s/svoice/%s", base, has_config ? "" : "/.config",
	                   name);

	if (len < PATH_MAX)
		return true;
	*path = '\0';
	return sv_fail(err, SV_EXIT_FAILURE, REMEDY, "the path of the key folder is too long");
}

bool sv_folder_make(const char *path, struct sv_error *err)
{
	if (sv_make_folders(path, err))
		return true;
	sv_error_advise(err, REMEDY);
	return false;
}

bool sv_folder_load_peers(struct sv_peers *list, struct sv_error *err)
{
	char path[PATH_MAX];
	struct sv_error no_home;

	return sv_peers_load(list, sv_folder_path(path, SV_PEERS_FILE, &no_home) ? path : NULL,
	                     err);
}

bool sv_folder_save_peer(const struct sv_peer_change *change, struct sv_error *err)
{
	char path[PATH_MAX];

	return sv_folder_path(path, SV_PEERS_FILE, err) && sv_peers_save(path, change, err);
}

/* Such a host cannot be refused: 1.0 saved it. */
void sv_folder_warn_of_doubtful_peers(const struct sv_peers *list)
{
	for (size_t i = 0; i < list->count; i++) {
		const struct sv_peer *peer = &list->peers[i];
		const char *host = peer->address;

		if (!*host || strpbrk(host, ".:0123456789") || !isupper((uint8_t)*host) ||
		    strcasecmp(host, "localhost") == 0)
			continue;
		sv_warn("%s, line %zu: this is %s at the host %s; write %s-%s if that is the name, "
		        "or %s:%d if it is the host",
		        list->path, peer->line, peer->name, host, peer->name, host, host,
		        SV_DEFAULT_PORT);
	}
}
