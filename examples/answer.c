/* answer [ADDR:]PORT answers one call with PCM callbacks in place of devices: it plays the caller a
 * tone, and says how loud the caller was.
 *
 *     cc answer.c $(pkg-config --cflags --libs svoice) -lm -o answer
 */
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <svoice.h>

#define TONE_HERTZ 440
#define TWO_PI 6.283185307179586

/* Each callback has a thread of its own, and main() reads `peak` only once both have stopped. */
struct sound {
	unsigned position;
	float peak;
};

static void make_tone(void *context, float *samples, size_t frames, unsigned channels)
{
	struct sound *sound = context;

	for (size_t i = 0; i < frames; i++) {
		double phase = TWO_PI * TONE_HERTZ * sound->position / SVOICE_SAMPLE_RATE;

		sound->position = (sound->position + 1) % SVOICE_SAMPLE_RATE;
		for (unsigned channel = 0; channel < channels; channel++)
			*samples++ = (float)(0.25 * sin(phase));
	}
}

static void measure(void *context, const float *samples, size_t frames, unsigned channels)
{
	struct sound *sound = context;

	for (size_t i = 0; i < frames * channels; i++)
		sound->peak = fmaxf(sound->peak, fabsf(samples[i]));
}

static void serve_one_call(struct svoice *endpoint)
{
	struct pollfd readable = { .fd = svoice_fd(endpoint), .events = POLLIN };

	for (;;) {
		const struct svoice_event *event = svoice_next_event(endpoint);

		if (!event)
			poll(&readable, 1, -1);
		else if (event->kind == SVOICE_EVENT_LISTENING)
			printf("listening at %s\n", event->text);
		else if (event->kind == SVOICE_EVENT_RINGING)
			svoice_answer(endpoint, event->peer->id);
		else if (event->kind == SVOICE_EVENT_ENDED)
			return;
		fflush(stdout);
	}
}

int main(int argc, char **argv)
{
	struct sound sound = { 0, 0 };
	struct svoice_config config = {
		.size = sizeof config, .source = make_tone, .sink = measure, .context = &sound
	};
	struct svoice_error error;
	struct svoice *endpoint = svoice_open(&config, &error);
	bool ok = endpoint && svoice_listen(endpoint, argc > 1 ? argv[1] : NULL, &error);

	if (ok)
		serve_one_call(endpoint);
	if (!svoice_close(endpoint, &error) || !ok) {
		fprintf(stderr, "answer: %s\nanswer: hint: %s\n", error.cause, error.remedy);
		return 1;
	}
	printf("the caller's peak was %.2f\n", sound.peak);
	return 0;
}
