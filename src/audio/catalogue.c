#include "audio/catalogue.h"

#include <alsa/asoundlib.h>
#include <stdlib.h>
#include <string.h>

#include "audio/device.h"

static bool is_obscure(const char *name)
{
	static const char *const kinds[] = {
		"a52",        "center_lfe", "dmix",       "dsnoop",     "front",      "iec958",
		"lavrate",    "null",       "oss",        "plughw",     "rear",       "samplerate",
		"side",       "speex",      "speexrate",  "surround21", "surround40", "surround41",
		"surround50", "surround51", "surround71", "upmix",      "usbstream",  "vdownmix",
	};
	size_t length = strcspn(name, ":");

	for (size_t i = 0; i < SV_COUNT(kinds); i++)
		if (strlen(kinds[i]) == length && strncmp(name, kinds[i], length) == 0)
			return true;
	return false;
}

/* `direction` is ALSA's "Input" or "Output", or NULL for both. False if memory is short. */
static bool fill(struct sv_catalogue_entry *entry, const char *name, const char *description,
                 const char *direction)
{
	free(entry->name);
	free(entry->description);
	entry->name = strdup(name);
	entry->description = strdup(description ? description : "");
	entry->captures = !direction || strcmp(direction, "Input") == 0;
	entry->plays = !direction || strcmp(direction, "Output") == 0;
	for (char *next = entry->description; next && (next = strchr(next, '\n'));)
		*next = ' ';
	return entry->name && entry->description;
}

static bool add_hint(struct sv_catalogue *catalogue, const void *hint, bool wants_all)
{
	char *name = snd_device_name_get_hint(hint, "NAME");
	char *description = snd_device_name_get_hint(hint, "DESC");
	char *direction = snd_device_name_get_hint(hint, "IOID");
	bool ok = true;

	if (name && strcmp(name, SV_DEVICE_NONE) != 0 && (wants_all || !is_obscure(name))) {
		size_t index = strcmp(name, SV_DEVICE_DEFAULT) == 0 ? 0 : catalogue->count++;

		ok = fill(&catalogue->entries[index], name, description, direction);
	}
	free(name);
	free(description);
	free(direction);
	return ok;
}

bool sv_catalogue_read(struct sv_catalogue *catalogue, bool wants_all, struct sv_error *err)
{
	void **hints;
	size_t count = 0;

	if (snd_device_name_hint(-1, "pcm", &hints) < 0)
		hints = NULL;
	while (hints && hints[count])
		count++;
	*catalogue = (struct sv_catalogue){ calloc(count + 2, sizeof *catalogue->entries), 0 };

	bool ok = catalogue->entries && fill(&catalogue->entries[catalogue->count++],
	                                     SV_DEVICE_DEFAULT, "The system's choice", NULL);

	for (size_t i = 0; ok && i < count; i++)
		ok = add_hint(catalogue, hints[i], wants_all);
	ok = ok && fill(&catalogue->entries[catalogue->count++], SV_DEVICE_NONE,
	                "Silence, with no sound card", NULL);
	if (hints)
		snd_device_name_free_hint(hints);
	return ok || sv_fail_memory(err);
}

void sv_catalogue_free(struct sv_catalogue *catalogue)
{
	for (size_t i = 0; i < catalogue->count; i++) {
		free(catalogue->entries[i].name);
		free(catalogue->entries[i].description);
	}
	free(catalogue->entries);
	*catalogue = (struct sv_catalogue){ 0 };
}
