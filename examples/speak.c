/* speak HOST:PORT FILE places a call, speaks the sound file, and hangs up.
 *
 *     cc speak.c $(pkg-config --cflags --libs svoice) -o speak
 */
#include <poll.h>
#include <stdio.h>
#include <svoice.h>

static bool fail(const struct svoice_error *error)
{
	fprintf(stderr, "speak: %s\nspeak: hint: %s\n", error->cause, error->remedy);
	return false;
}

static const struct svoice_event *wait_for_event(struct svoice *endpoint)
{
	struct pollfd readable = { .fd = svoice_fd(endpoint), .events = POLLIN };
	const struct svoice_event *event;

	while (!(event = svoice_next_event(endpoint)))
		poll(&readable, 1, -1);
	return event;
}

static bool speak(struct svoice *endpoint, const char *target)
{
	struct svoice_error error;

	if (!svoice_dial(endpoint, &target, 1, &error))
		return fail(&error);
	for (;;) {
		const struct svoice_event *event = wait_for_event(endpoint);

		if (event->kind == SVOICE_EVENT_CONNECTED)
			printf("words: %s\n", event->peer->words);
		if (event->kind == SVOICE_EVENT_ENDED)
			return !event->error || fail(event->error);
	}
}

int main(int argc, char **argv)
{
	struct svoice_error error;

	if (argc != 3) {
		fputs("usage: speak HOST:PORT FILE\n", stderr);
		return 2;
	}
	struct svoice_config config = { .size = sizeof config, .input_file = argv[2] };
	struct svoice *endpoint = svoice_open(&config, &error);
	bool ok = endpoint ? speak(endpoint, argv[1]) : fail(&error);

	return (svoice_close(endpoint, &error) || fail(&error)) && ok ? 0 : 1;
}
