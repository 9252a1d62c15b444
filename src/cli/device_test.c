#include "cli/device_test.h"

#include <math.h>
#include <string.h>

#include "audio/trial.h"
#include "base/text.h"
#include "base/thread.h"
#include "cli/call/signals.h"
#include "cli/json.h"
#include "cli/print.h"

#define LOOK_INTERVAL (50 * SV_MS)
#define LOOKS_PER_LINE 20 /* without a terminal */

#define METER_RANGE_DB 60
#define METER_WIDTH 40
#define METER_MARGINS 22 /* columns of text around the bar */
#define METER_FALL 0.75F /* a look */

#define FAINT 0.01F
#define CLIPPING 0.99F

static double decibels(float level)
{
	return level > 0 ? 20 * log10f(level) : NAN;
}

static void print_meter(float level, const char *before, const char *after)
{
	int width = SV_CLAMP((int)sv_print_columns() - METER_MARGINS, 1, METER_WIDTH);
	double db = fmax(decibels(level), -99);
	long filled = lround(width * (1 + db / METER_RANGE_DB));
	char bar[METER_WIDTH + 1] = { 0 };

	for (int i = 0; i < width; i++)
		bar[i] = i < filled ? '#' : '-';
	fprintf(stderr, "%sMicrophone [%s] %3.0f dB%s", before, bar, db, after);
	fflush(stderr);
}

static struct sv_trial_status watch(struct sv_trial *trial, sv_time duration)
{
	struct pollfd signals = { .fd = sv_signals_fd(), .events = POLLIN };
	struct sv_trial_status status;
	sv_time end = sv_now() + duration;
	unsigned caught = 0, looks = 0;
	bool is_live = sv_print_is_live();
	float shown = 0;

	do {
		sv_poll_until(&signals, 1, SV_MIN(sv_now() + LOOK_INTERVAL, end));
		caught = sv_signals_take();
		if (caught & SV_SIGNAL_SUSPEND)
			sv_signals_suspend();
		status = sv_trial_look(trial);
		shown = SV_MAX(status.level, is_live ? shown * METER_FALL : shown);
		if (is_live) {
			print_meter(shown, "\r", "\033[K");
		} else if (++looks % LOOKS_PER_LINE == 0) {
			print_meter(shown, "", "\n");
			shown = 0;
		}
	} while (!(caught & SV_SIGNAL_STOP) && sv_now() < end);
	if (is_live)
		fputs("\r\033[K", stderr);
	fflush(stderr);
	return status;
}

static bool works(const struct sv_device_status *device)
{
	return !device->is_lost && device->has_worked;
}

/* Leaves the object open. */
static void begin_device_json(struct sv_json *json, const char *key, const char *name,
                              const struct sv_device_status *device)
{
	sv_json_open(json, key, '{');
	sv_json_string(json, "name", name);
	sv_json_bool(json, "working", works(device));
	sv_json_integer(json, "rate", device->rate);
	sv_json_integer(json, "channels", device->channels);
	sv_json_string(json, "format", device->format);
	sv_json_number(json, "period_ms", sv_milliseconds(device->period));
	sv_json_number(json, "latency_ms", sv_milliseconds(device->latency));
	sv_json_integer(json, "xruns", (int64_t)device->xruns);
}

static void print_json(const char *capture, const char *playback,
                       const struct sv_trial_status *status)
{
	struct sv_json json = sv_json_begin();

	begin_device_json(&json, "capture", capture, &status->microphone);
	sv_json_number(&json, "peak_db", decibels(status->peak));
	sv_json_close(&json, '}');
	begin_device_json(&json, "playback", playback, &status->speaker);
	sv_json_close(&json, '}');
	sv_json_end(&json);
}

/* Leaves the line open. */
static void print_device(const char *kind, const char *name, const struct sv_device_status *device)
{
	printf("%-11s ", kind);
	sv_write_escaped(stdout, name);
	printf(": %u Hz, %u channel%s, %s, period %.1f ms\n%11s ", device->rate, device->channels,
	       device->channels == 1 ? "" : "s", device->format, sv_milliseconds(device->period),
	       "");
	if (works(device))
		printf("delay %.1f ms, %llu xrun%s", sv_milliseconds(device->latency),
		       (unsigned long long)device->xruns, device->xruns == 1 ? "" : "s");
	else
		fputs("not working", stdout);
}

static void print_text(const char *capture, const char *playback,
                       const struct sv_trial_status *status)
{
	print_device("Microphone", capture, &status->microphone);
	if (status->peak > 0)
		printf(", peak %.0f dB", decibels(status->peak));
	putchar('\n');
	print_device("Speaker", playback, &status->speaker);
	putchar('\n');
	fflush(stdout);
}

static void advise_on_level(float peak)
{
	if (peak == 0)
		sv_warn("the microphone gave only silence: unmute it (alsamixer), or name another");
	else if (peak < FAINT)
		sv_warn("the microphone is faint: move closer, turn it up, or call with --denoise");
	else if (peak > CLIPPING)
		sv_warn("the microphone is clipping: turn it down");
}

bool sv_device_test(const char *capture, unsigned channel, const char *playback, sv_time duration,
                    bool is_json, struct sv_error *err)
{
	struct sv_trial *trial =
		sv_signals_catch(err) ? sv_trial_start(capture, channel, playback, err) : NULL;

	if (!trial)
		return false;
	sv_say("You should hear a beep every two seconds. Say something; Ctrl-C stops.");

	struct sv_trial_status status = watch(trial, duration);

	sv_trial_stop(trial);
	(is_json ? print_json : print_text)(capture, playback, &status);
	if (!works(&status.microphone))
		return sv_fail(err, SV_EXIT_AUDIO,
		               "plug it in again, or name another with --capture",
		               "the microphone \"%s\" opens but delivers no sound", capture);
	if (!works(&status.speaker))
		return sv_fail(err, SV_EXIT_AUDIO,
		               "plug it in again, or name another with --playback",
		               "the speaker \"%s\" opens but takes no sound", playback);
	if (strcmp(capture, SV_DEVICE_NONE) != 0)
		advise_on_level(status.peak);
	return true;
}
