#include "cli/call/confinement.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/atomic_file.h"
#include "base/privileges.h"
#include "base/thread.h"
#include "cli/folder.h"
#include "cli/print.h"
#include "engine/voice.h"

struct trial {
	const struct svoice_config *config;
	bool has_passed;
};

/* The folder in which `file` really lies, or NULL. */
static const char *folder_of(char folder[static PATH_MAX], const char *file)
{
	struct sv_error ignored;

	return file && strcmp(file, "-") != 0 && sv_follow_links(folder, file, &ignored)
	               ? dirname(folder)
	               : NULL;
}

static bool limit_writing(const struct svoice_config *config)
{
	char own[PATH_MAX] = "", pulse[PATH_MAX] = "", peers[PATH_MAX], output[PATH_MAX];
	struct sv_error no_home;

	if (sv_folder_path(own, ".", &no_home))
		snprintf(pulse, sizeof pulse, "%.*s/../pulse", PATH_MAX - 16, own);
	/* Our own files and recordings; then sound cards (/dev/snd goes when the last is
	 * unplugged), and the cookies, locks and shared memory of sound servers. */
	const char *const folders[] = { own,
		                        folder_of(peers, config->peers_path),
		                        folder_of(output, config->output_file),
		                        config->record_folder,
		                        "/dev",
		                        pulse,
		                        getenv("XDG_RUNTIME_DIR"),
		                        "/tmp" };

	return sv_limit_writing(folders, SV_COUNT(folders));
}

static bool devices_open(const struct svoice_config *config, struct sv_error *err)
{
	struct sv_voice_config devices = {
		.capture = config->capture,
		.playback = config->playback,
		.capture_channel = config->input_file ? 0 : config->capture_channel,
	};
	struct sv_voice *voice = sv_voice_open(&devices, err);

	sv_voice_close(voice);
	return voice != NULL;
}

static void *try_confined(void *argument)
{
	struct trial *trial = argument;
	struct sv_error failure;

	limit_writing(trial->config);
	trial->has_passed = devices_open(trial->config, &failure);
	return NULL;
}

bool sv_confinement_enter(const struct svoice_config *config, struct sv_error *err)
{
	struct trial trial = { .config = config };
	struct sv_thread thread = { .is_running = false };
	struct sv_error shown_when_saving;

	/* Only a folder that exists can be allowed. */
	if (config->peers_path && !(config->flags & SVOICE_NO_SAVE))
		(void)!sv_folder_make(config->peers_path, &shown_when_saving);
	/* Unconfined first: a sound server's library may have folders to make. Then on a thread of
	 * its own, since an ALSA plugin may write anywhere and the limits cannot be lifted. */
	if (!devices_open(config, err) ||
	    !sv_thread_start(&thread, "trial", try_confined, &trial, err))
		return false;
	sv_thread_join(&thread);
	if (!trial.has_passed) {
		sv_warn("the sound devices need to write outside the usual folders, so writing is "
		        "not limited");
		sv_limit_writing((const char *[]){ "/" }, 1);
	} else if (!limit_writing(config)) {
		sv_warn("Landlock is missing or was refused, so writing is not limited");
	}
	return true;
}
