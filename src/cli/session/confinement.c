#include "cli/session/confinement.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/privileges.h"
#include "base/thread.h"
#include "cli/folder.h"
#include "cli/print.h"

struct trial {
	struct sv_voice_config devices;
	bool has_passed;
	struct sv_error failure;
};

static void limit_writing(void)
{
	char own[PATH_MAX] = "", pulse[PATH_MAX] = "";
	struct sv_error no_home;

	if (sv_folder_path(own, ".", &no_home))
		snprintf(pulse, sizeof pulse, "%.*s/../pulse", PATH_MAX - 16, own);
	/* Our peer list; then sound cards (/dev/snd goes when the last is unplugged), and the
	 * cookies, locks and shared memory of sound servers. */
	const char *const folders[] = { own, "/dev", pulse, getenv("XDG_RUNTIME_DIR"), "/tmp" };

	sv_limit_writing(folders, SV_COUNT(folders));
}

static bool devices_open(const struct sv_voice_config *devices, struct sv_error *err)
{
	struct sv_voice *voice = sv_voice_open(devices, err);

	sv_voice_close(voice);
	return voice != NULL;
}

static void *try_confined(void *argument)
{
	struct trial *trial = argument;

	limit_writing();
	trial->has_passed = devices_open(&trial->devices, &trial->failure);
	return NULL;
}

/* Only a folder that exists can be allowed. A failure shows when a peer is to be saved. */
static void make_own_folder(void)
{
	char path[PATH_MAX];
	struct sv_error ignored;

	if (sv_folder_path(path, "peers", &ignored))
		(void)!sv_folder_make(path, &ignored);
}

bool sv_confinement_enter(const struct sv_settings *settings, struct sv_error *err)
{
	struct trial trial = { .devices = settings->voice };
	struct sv_thread thread = { .is_running = false };

	if (settings->saves)
		make_own_folder();
	/* Unconfined first: a sound server's library may have folders to make. Then on a thread of
	 * its own, since an ALSA plugin may write anywhere and the limits cannot be lifted. */
	trial.devices.cancels_echo = false;
	if (!devices_open(&trial.devices, err) ||
	    !sv_thread_start(&thread, "trial", try_confined, &trial, err))
		return false;
	sv_thread_join(&thread);
	if (trial.has_passed) {
		limit_writing();
		return true;
	}
	sv_warn("the sound devices need to write outside the usual folders, so writing is not "
	        "limited");
	sv_limit_writing((const char *[]){ "/" }, 1);
	return true;
}
