/* Endpoints in one process, through svoice.h alone. */
#include <dirent.h>
#include <malloc.h>
#include <math.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <svoice.h>
#include <unistd.h>

#include "support/check.h"

#define PATIENCE_MS 60000 /* it only bounds a failing test */

struct end {
	struct svoice *endpoint;
	char address[80];
	bool speaks;
	unsigned position;
	atomic_uint loud_blocks, quiet_blocks;
};

static void speak(void *context, float *samples, size_t frames, unsigned channels)
{
	struct end *end = context;

	for (size_t i = 0; end->speaks && i < frames * channels; i++)
		samples[i] = 0.3f * sinf((float)(end->position++ % 120) * 6.2831853f / 120);
}

static void hear(void *context, const float *samples, size_t frames, unsigned channels)
{
	struct end *end = context;
	float peak = 0;

	for (size_t i = 0; i < frames * channels; i++)
		peak = fmaxf(peak, fabsf(samples[i]));
	end->loud_blocks += peak > 0.1f;
	end->quiet_blocks = peak < 0.001f ? end->quiet_blocks + 1 : 0;
}

static const struct svoice_event *await(const struct end *end, enum svoice_event_kind kind)
{
	struct pollfd readable = { .fd = svoice_fd(end->endpoint), .events = POLLIN };

	for (;;) {
		const struct svoice_event *event = svoice_next_event(end->endpoint);

		if (event && event->kind == kind)
			return event;
		if (!event)
			assert_int_equal(poll(&readable, 1, PATIENCE_MS), 1);
	}
}

static void await_count(const atomic_uint *count, unsigned wanted)
{
	for (int ms = 0; *count < wanted; ms++) {
		assert_true(ms < PATIENCE_MS);
		usleep(1000);
	}
}

static void open_end(struct end *end, unsigned flags, const char *auto_answer)
{
	struct svoice_config config = { sizeof config,   flags,        .auto_answer = auto_answer,
		                        .source = speak, .sink = hear, .context = end };
	struct svoice_error error;

	assert_non_null(end->endpoint = svoice_open(&config, &error));
}

static void listen_at(struct end *end)
{
	struct svoice_error error;

	assert_true(svoice_listen(end->endpoint, "127.0.0.1:0", &error));
	snprintf(end->address, sizeof end->address, "%s", await(end, SVOICE_EVENT_LISTENING)->text);
}

static void dial(const struct end *from, const struct end *to)
{
	struct svoice_error error;

	assert_true(svoice_dial(from->endpoint, (const char *[]){ to->address }, 1, &error));
}

static void close_end(const struct end *end)
{
	struct svoice_error error;

	assert_true(svoice_close(end->endpoint, &error));
}

static void two_endpoints_talk_mute_and_hang_up(void **state)
{
	struct end alice = { .speaks = true }, bob = { .speaks = false };
	char words[80];

	(void)state;
	open_end(&alice, 0, NULL);
	open_end(&bob, 0, NULL);
	listen_at(&bob);
	dial(&alice, &bob);
	svoice_answer(bob.endpoint, await(&bob, SVOICE_EVENT_RINGING)->peer->id);
	memcpy(words, await(&alice, SVOICE_EVENT_CONNECTED)->peer->words, sizeof words);
	assert_string_equal(await(&bob, SVOICE_EVENT_CONNECTED)->peer->words, words);
	await_count(&bob.loud_blocks, 10);
	svoice_mute(alice.endpoint, true);
	await_count(&bob.quiet_blocks, 10);
	assert_int_equal(alice.loud_blocks, 0);
	assert_int_equal(svoice_get_stats(alice.endpoint)->peer_count, 1);
	close_end(&alice);
	assert_int_equal(await(&bob, SVOICE_EVENT_ENDED)->reason, SVOICE_PEER_HUNG_UP);
	assert_true(await(&bob, SVOICE_EVENT_SUMMARY)->peer->packets_received >= 10);
	close_end(&bob);
}

static void a_late_command_does_not_reach_the_next_call(void **state)
{
	struct end alice = { .speaks = false }, bob = { .speaks = false };

	(void)state;
	open_end(&alice, 0, NULL);
	open_end(&bob, 0, NULL);
	listen_at(&bob);
	dial(&alice, &bob);
	const struct svoice_event *ring = await(&bob, SVOICE_EVENT_RINGING);
	svoice_id first_peer = ring->peer->id, first_call = ring->stats->call;

	svoice_remove(bob.endpoint, first_peer);
	assert_int_equal(await(&alice, SVOICE_EVENT_ENDED)->reason, SVOICE_DECLINED);
	dial(&alice, &bob);
	await(&bob, SVOICE_EVENT_RINGING);
	svoice_answer(bob.endpoint, first_peer);
	svoice_hang_up(bob.endpoint, first_call);
	svoice_request_status(bob.endpoint);
	assert_true(await(&bob, SVOICE_EVENT_STATUS)->stats->peers[0]->needs_answer);
	close_end(&alice);
	close_end(&bob);
}

static void a_configuration_of_a_later_version_is_taken_only_if_unused(void **state)
{
	struct {
		struct svoice_config known;
		const char *later;
	} config = { .known.size = sizeof config };
	struct svoice_error error;
	struct svoice *endpoint = svoice_open(&config.known, &error);

	(void)state;
	assert_true(endpoint && svoice_close(endpoint, &error));
	config.later = "a protection";
	assert_null(svoice_open(&config.known, &error));
	assert_int_equal(error.kind, SVOICE_ERROR_ARGUMENT);
	assert_null(svoice_open(&(struct svoice_config){ .size = 0 }, &error));
	assert_null(svoice_open(&(struct svoice_config){ sizeof config.known, .flags = 1U << 30 },
	                        &error));
}

static size_t open_descriptors(void)
{
	DIR *folder = opendir("/proc/self/fd");
	size_t count = 0;

	while (folder && readdir(folder))
		count++;
	assert_true(folder && closedir(folder) == 0);
	return count;
}

static void join_and_leave(const struct end *room, const struct end *member,
                           const struct end *visitor, long times)
{
	for (long i = 0; i < times; i++) {
		dial(visitor, room);
		await(room, SVOICE_EVENT_JOINED);
		await(member, SVOICE_EVENT_JOINED);
		await(visitor, SVOICE_EVENT_JOINED);
		svoice_hang_up(visitor->endpoint, 0);
		await(room, SVOICE_EVENT_LEFT);
		await(member, SVOICE_EVENT_LEFT);
		await(visitor, SVOICE_EVENT_SUMMARY);
	}
}

/* SVOICE_JOINS makes it a soak test. */
static void joining_and_leaving_leaves_nothing_behind(void **state)
{
	const char *asked = getenv("SVOICE_JOINS");
	struct end room = { .speaks = true }, member = { .speaks = false },
		   visitor = { .speaks = false };
	size_t descriptors = open_descriptors();

	(void)state;
	open_end(&room, SVOICE_GROUP, "anyone");
	open_end(&member, 0, NULL);
	open_end(&visitor, 0, NULL);
	listen_at(&room);
	dial(&member, &room);
	await(&member, SVOICE_EVENT_CONNECTED);
	join_and_leave(&room, &member, &visitor, 10);
	size_t warm = mallinfo2().uordblks, warm_descriptors = open_descriptors();

	join_and_leave(&room, &member, &visitor, asked ? strtol(asked, NULL, 10) : 10);
	print_message("heap %zu, then %zu bytes; %zu, then %zu descriptors\n", warm,
	              mallinfo2().uordblks, warm_descriptors, open_descriptors());
	assert_true(open_descriptors() <= warm_descriptors + 2);
	assert_true(visitor.loud_blocks + member.loud_blocks > 0);
	close_end(&visitor);
	close_end(&member);
	close_end(&room);
	assert_int_equal(open_descriptors(), descriptors);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(two_endpoints_talk_mute_and_hang_up),
		cmocka_unit_test(a_late_command_does_not_reach_the_next_call),
		cmocka_unit_test(a_configuration_of_a_later_version_is_taken_only_if_unused),
		cmocka_unit_test(joining_and_leaving_leaves_nothing_behind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
