#include <errno.h>
#include <ftw.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/thread.h"
#include "engine/paths.h"
#include "net/ice.h"
#include "net/server.h"
#include "support/check.h"

#define PATIENCE (60 * SV_SECOND) /* it only bounds a failing test */
#define ID 7

struct end {
	struct sv_identity *identity;
	struct sv_paths *paths;
	unsigned found, failed, received, reachable, unreachable, met;
	struct sv_path path;
	struct sv_error problem;
	struct sv_datagram datagram;
	struct sv_fingerprint peer;
	char code[SV_CODE_TEXT_SIZE];
};

static struct end alice, bob;
static char folder[] = "/tmp/svoice-paths-XXXXXX", server[SV_SERVER_TEXT_SIZE];
static pid_t server_process;
static _Atomic int seconds_suspended;

/* A suspend is time that passes on one clock and not on the other. */
int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
	int status = (int)syscall(SYS_clock_gettime, clock_id, tp);

	if (clock_id == CLOCK_BOOTTIME)
		tp->tv_sec += seconds_suspended;
	return status;
}

static void on_found(void *context, uint64_t id, const struct sv_path *path)
{
	struct end *end = context;

	assert_int_equal(id, ID);
	end->path = *path;
	end->found++;
}

static void on_failed(void *context, uint64_t id, const struct sv_error *why)
{
	struct end *end = context;

	assert_int_equal(id, ID);
	end->problem = *why;
	end->failed++;
}

static void on_control(void *context, uint64_t id, const uint8_t *bytes, size_t len)
{
	sv_paths_control((context == &alice ? &bob : &alice)->paths, id, bytes, len);
}

static void on_server(void *context, const char *name, const struct sv_error *problem)
{
	struct end *end = context;

	assert_string_equal(name, server);
	if (problem)
		end->problem = *problem;
	++*(problem ? &end->unreachable : &end->reachable);
}

static void on_code(void *context, uint64_t id, const char *text, bool is_reply,
                    const char *warning)
{
	struct end *end = context;

	(void)id, (void)warning;
	assert_int_equal(is_reply, end == &alice);
	snprintf(end->code, sizeof end->code, "%s", text);
}

static void on_met(void *context, uint64_t id, const struct sv_path *path,
                   const struct sv_fingerprint *peer)
{
	struct end *end = context;

	(void)id;
	end->path = *path;
	end->peer = *peer;
	end->met++;
}

static void open_end(struct end *end, struct sv_paths_config config)
{
	struct sv_error err;

	config.identity = end->identity;
	config.local = "127.0.0.1:0";
	config.callbacks = (struct sv_paths_callbacks){ end,       on_found, on_failed, on_control,
		                                        on_server, on_code,  on_met,    NULL };
	sv_paths_free(end->paths);
	*end = (struct end){ .identity = end->identity, .paths = sv_paths_new(&config, &err) };
	assert_non_null(end->paths);
}

static void turn(sv_time give_up_at)
{
	struct end *ends[] = { &alice, &bob };
	struct pollfd fds[SV_COUNT(ends)];
	sv_time due = sv_now() + 20 * SV_MS;

	assert_true(sv_now() < give_up_at);
	for (size_t i = 0; i < SV_COUNT(ends); i++) {
		sv_time next = sv_paths_tick(ends[i]->paths, sv_now());

		due = SV_MIN(due, next);
		fds[i] = (struct pollfd){ sv_paths_fd(ends[i]->paths), POLLIN, 0 };
	}
	sv_poll_until(fds, SV_COUNT(fds), due);
	for (size_t i = 0; i < SV_COUNT(ends); i++)
		while (sv_paths_receive(ends[i]->paths, &ends[i]->datagram))
			ends[i]->received++;
}

#define AWAIT(condition)                                                                           \
	for (sv_time give_up_at = sv_now() + PATIENCE; !(condition);)                              \
	turn(give_up_at)

/* Alice sends by the path that she found, and Bob answers by the one on which it came. */
static void exchange(enum sv_path_kind kind)
{
	alice.received = bob.received = 0;
	assert_int_equal(sv_paths_send(alice.paths, &alice.path, (const uint8_t *)"ping", 4), 0);
	AWAIT(bob.received);
	assert_int_equal(bob.datagram.len, 4);
	assert_memory_equal(bob.datagram.bytes, "ping", 4);
	assert_int_equal(bob.datagram.path.kind, kind);
	assert_int_equal(sv_paths_send(bob.paths, &bob.datagram.path, (const uint8_t *)"pong", 4),
	                 0);
	AWAIT(alice.received);
	assert_memory_equal(alice.datagram.bytes, "pong", 4);
	assert_true(sv_path_equal(&alice.datagram.path, &alice.path));
	assert_int_equal(alice.path.kind, kind);
}

static void find_bob(void)
{
	char address[SV_ADDRESS_TEXT_MAX];
	struct sv_error err;

	sv_address_format(address, sv_paths_bound(bob.paths), 0);
	assert_true(sv_paths_find(alice.paths, ID, address, NULL, &err));
	AWAIT(alice.found);
}

static void an_address_leads_to_a_path(void **state)
{
	(void)state;
	find_bob();
	exchange(SV_PATH_LOCAL);
}

static void a_simulated_link_delays_what_is_sent(void **state)
{
	(void)state;
	open_end(&alice, (struct sv_paths_config){ .impairment = &(struct sv_impairment){
							   .burst = 1, .delay_ms = 80 } });
	find_bob();
	sv_time start = sv_now();
	exchange(SV_PATH_LOCAL);
	assert_true(sv_now() - start >= 80 * SV_MS);
}

static void a_bad_address_fails_at_sight_or_when_looked_up(void **state)
{
	struct sv_error err;

	(void)state;
	assert_false(sv_paths_find(alice.paths, ID, "127.0.0.1:70000", NULL, &err));
	assert_true(sv_paths_find(alice.paths, ID, "::1::1", NULL, &err));
	AWAIT(alice.failed);
	assert_non_null(strstr(alice.problem.cause, "not an IPv6 address"));
	assert_int_equal(sv_paths_send(alice.paths,
	                               &(struct sv_path){ .transport = SV_TRANSPORT_ICE },
	                               (const uint8_t *)"", 1),
	                 ENETUNREACH);
}

static void a_proxy_leaves_no_udp(void **state)
{
	struct sv_error err;

	(void)state;
	open_end(&alice, (struct sv_paths_config){ .proxy = "socks5://127.0.0.1:9" });
	assert_null(sv_paths_bound(alice.paths));
	assert_false(sv_paths_find(alice.paths, ID, "127.0.0.1", NULL, &err));
	assert_false(sv_paths_invite(alice.paths, ID, &err));
}

static void invitations_lead_to_a_path_and_a_fingerprint(void **state)
{
	struct sv_fingerprint his = sv_fingerprint_of(bob.identity->public_key.call);
	struct sv_code code;
	struct sv_error err;

	(void)state;
	if (!sv_ice_available(&err))
		skip();
	for (unsigned round = 1; round <= 2; round++) {
		*alice.code = *bob.code = '\0';
		assert_true(sv_paths_invite(bob.paths, ID, &err));
		AWAIT(*bob.code);
		assert_int_equal(sv_code_read(&code, bob.code, &err), SV_CODE_GOOD);
		assert_false(sv_paths_take_reply(bob.paths, ID, &code, &err));
		assert_true(sv_paths_accept(alice.paths, ID, &code, true, &err));
		AWAIT(*alice.code);
		assert_int_equal(sv_code_read(&code, alice.code, &err), SV_CODE_GOOD);
		assert_true(sv_paths_take_reply(bob.paths, ID, &code, &err));
		AWAIT(alice.met == round && bob.met == round);
		assert_true(sv_fingerprint_equal(&alice.peer, &his));
		exchange(SV_PATH_LOCAL);
		sv_paths_forget(alice.paths, ID);
		sv_paths_forget(bob.paths, ID);
	}
}

static void start_server(const char *address)
{
	const char *program = getenv("SVOICE");
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	server_process = fork();
	if (server_process == 0) {
		dup2(ends[1], STDOUT_FILENO);
		setenv("XDG_CONFIG_HOME", folder, 1);
		execl(program ? program : "svoice", "svoice", "server", address, (char *)NULL);
		_exit(1);
	}
	close(ends[1]);
	ssize_t len = read(ends[0], server, sizeof server);
	close(ends[0]);
	assert_true(len > 0);
	server[len - 1] = '\0';
}

static void stop_server(void)
{
	if (server_process > 0 && kill(server_process, SIGTERM) == 0)
		waitpid(server_process, NULL, 0);
	server_process = 0;
}

static struct sv_peer *saved(const struct end *end)
{
	static struct sv_peer peer = { .name = "friend" };

	peer.key = end->identity->public_key;
	memcpy(peer.server, server, sizeof server);
	return &peer;
}

static bool is_explained(const char *cause)
{
	struct sv_error err;

	return sv_paths_explain(alice.paths, ID, &err) && strstr(err.cause, cause);
}

static void a_server_carries_datagrams_across_its_restart(void **state)
{
	char address[SV_SERVER_TEXT_SIZE];
	struct sigaction on_broken_pipe;
	struct sv_error err;

	(void)state;
	if (access("/usr/sbin/mosquitto", X_OK) != 0)
		skip();
	start_server("127.0.0.1:0");
	assert_true(sv_paths_find(alice.paths, ID, NULL, saved(&bob), &err));
	AWAIT(is_explained("friend is not listening"));
	sv_paths_set_peers(bob.paths, &(struct sv_peers){ .peers = saved(&alice), .count = 1 });
	AWAIT(bob.reachable);
	exchange(SV_PATH_SERVER);
	sv_paths_answered(alice.paths, ID, saved(&bob), &alice.path);
	sv_paths_answered(bob.paths, ID, saved(&alice), &bob.datagram.path);
	assert_non_null(sv_paths_why_indirect(alice.paths, ID));

	stop_server();
	AWAIT(bob.unreachable);
	alice.found = 0;
	snprintf(address, sizeof address, "%.*s", (int)strcspn(server, "/"), server);
	start_server(address);
	AWAIT(bob.reachable == 2 && alice.found);
	/* Bob may be told before his subscription stands, so the first may be lost. */
	for (bob.received = 0; !bob.received; turn(SV_NEVER))
		sv_paths_send(alice.paths, &alice.path, (const uint8_t *)"ping", 4);
	assert_int_equal(bob.unreachable, 1);
	sigaction(SIGPIPE, NULL, &on_broken_pipe);
	assert_ptr_equal(on_broken_pipe.sa_handler, SIG_DFL);
}

static void a_listener_reconnects_after_a_suspend(void **state)
{
	struct sv_peers peers = { .count = 1 };

	(void)state;
	if (access("/usr/sbin/mosquitto", X_OK) != 0)
		skip();
	start_server("127.0.0.1:0");
	peers.peers = saved(&alice);
	sv_paths_set_peers(bob.paths, &peers);
	AWAIT(bob.reachable);
	seconds_suspended += 3600;
	sv_paths_set_peers(bob.paths, &peers); /* only to wake its thread a few seconds early */
	AWAIT(bob.reachable == 2);
	assert_non_null(strstr(bob.problem.cause, "suspended"));
}

static void dial_in_vain(const struct sv_peer *peer, enum sv_exit status, const char *cause)
{
	struct sv_error err;

	open_end(&alice, (struct sv_paths_config){ .listens = false });
	assert_true(sv_paths_find(alice.paths, ID, NULL, peer, &err));
	AWAIT(alice.failed);
	assert_int_equal(alice.found, 0);
	assert_int_equal(alice.problem.status, status);
	assert_non_null(strstr(alice.problem.cause, cause));
}

static void a_wrong_certificate_is_told_from_a_dead_server(void **state)
{
	(void)state;
	if (access("/usr/sbin/mosquitto", X_OK) != 0)
		skip();
	start_server("127.0.0.1:0");
	struct sv_peer *peer = saved(&bob);
	char *slash = strchr(peer->server, '/');

	slash[1] = slash[1] == '0' ? '1' : '0';
	dial_in_vain(peer, SV_EXIT_AUTH, "does not match the pin");
	*slash = '\0';
	dial_in_vain(peer, SV_EXIT_AUTH, "self-signed");
	stop_server();
	dial_in_vain(saved(&bob), SV_EXIT_NETWORK, "cannot reach the server");
}

static int open_both(void **state)
{
	(void)state;
	open_end(&alice, (struct sv_paths_config){ .listens = false });
	open_end(&bob, (struct sv_paths_config){ .listens = true });
	return 0;
}

static int close_both(void **state)
{
	(void)state;
	sv_paths_free(alice.paths);
	sv_paths_free(bob.paths);
	alice.paths = bob.paths = NULL;
	stop_server();
	return 0;
}

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, open_both, close_both)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(an_address_leads_to_a_path),
		TEST(a_simulated_link_delays_what_is_sent),
		TEST(a_bad_address_fails_at_sight_or_when_looked_up),
		TEST(a_proxy_leaves_no_udp),
		TEST(invitations_lead_to_a_path_and_a_fingerprint),
		TEST(a_server_carries_datagrams_across_its_restart),
		TEST(a_listener_reconnects_after_a_suspend),
		TEST(a_wrong_certificate_is_told_from_a_dead_server),
	};

	if (sodium_init() < 0 || !mkdtemp(folder))
		return 1;
	signal(SIGPIPE, SIG_DFL);
	alice.identity = sv_identity_generate();
	bob.identity = sv_identity_generate();
	int failures = cmocka_run_group_tests(tests, NULL, NULL);

	sv_identity_free(alice.identity);
	sv_identity_free(bob.identity);
	nftw(folder, remove_one, 4, FTW_DEPTH | FTW_PHYS);
	return failures;
}
