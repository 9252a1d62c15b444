/* The awkward card of tests/plugins as the ALSA device "card", with its tapes in memory. */
#pragma once

#include "audio/device.h"

#define TEST_CARD "card"
#define TEST_CARD_TAPE_SAMPLES (1 << 21)

#define FOR_VOICE(name) (&(struct sv_device_config){ name, 1, .block = 1080 })
#define FOR_MUSIC(name) (&(struct sv_device_config){ name, 2, 120, .is_music = true })

struct test_card {
	int16_t *microphone, *speaker;
	char *fault; /* see the plugin; 0 for none */
};

/* Replaces the card, with blank tapes that start now. `settings` are in ALSA's syntax. */
struct test_card test_card_install(const char *settings);
