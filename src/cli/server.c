#include <errno.h>
#include <fcntl.h>
#include <mosquitto.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/args.h"
#include "cli/commands.h"
#include "cli/folder.h"
#include "cli/json.h"
#include "cli/print.h"
#include "cli/server_config.h"
#include "net/certificate.h"
#include "net/mqtt.h"
#include "net/stun.h"
#include "net/udp.h"

#define OWN_CERTIFICATE "certificate.pem"
#define START_PATIENCE (60 * SV_SECOND)
#define SWEEP_PATIENCE (5 * SV_SECOND)
#define START_POLL_INTERVAL (20 * SV_MS)

enum {
	SWEEP_INTERVAL_SECONDS = 60 * 60,
	NOT_INSTALLED = 127,
};

struct server {
	struct sv_server name; /* as others reach it */
	struct sv_address local;
	char certificate[PATH_MAX], key[PATH_MAX];
	pid_t mosquitto, coturn;
	sigset_t signals;
};

static bool read_arguments(struct server *server, const struct sv_args *args, struct sv_error *err)
{
	const char *certificate = sv_args_value(args, "certificate");
	const char *key = sv_args_value(args, "certificate-key");
	struct sv_host host;

	if (!args->operand_count)
		return sv_fail(err, SV_EXIT_USAGE, "for example: svoice server voice.example.org",
		               "by what name or address do others reach this machine?");
	if (key && !certificate)
		return sv_fail(err, SV_EXIT_USAGE, "add --certificate",
		               "a key needs its certificate");
	if (certificate && (!sv_server_config_path(server->certificate, certificate, err) ||
	                    !sv_server_config_path(server->key, key ? key : certificate, err)))
		return false;
	if (!sv_host_parse_local(&host, args->operands[0], SV_SERVER_PORT, err))
		return false;
	char name[SV_HOST_TEXT_SIZE];
	if (!sv_server_parse(&server->name, sv_host_format(name, &host, host.port), err))
		return false;
	server->name.host.port = server->local.port = host.port;
	return !sv_host_is_loopback(&host) ||
	       sv_address_for_listening(&server->local, args->operands[0], err);
}

/* The lock lasts as long as this process and the programs that it runs. */
static bool enter_folder(struct sv_error *err)
{
	char path[PATH_MAX];

	if (!sv_folder_path(path, "server/.", err) || !sv_folder_make(path, err))
		return false;
	int folder = open(path, O_RDONLY | O_DIRECTORY);
	if (folder < 0 || fchdir(folder) != 0)
		return sv_fail_errno(err, "enter", path);
	return flock(folder, LOCK_EX | LOCK_NB) == 0 ||
	       sv_fail(err, SV_EXIT_FAILURE, "stop it, or give this one another XDG_CONFIG_HOME",
	               "another svoice server is using %s", path);
}

static bool find_certificate(struct server *server, struct sv_error *err)
{
	if (!*server->certificate) {
		snprintf(server->certificate, PATH_MAX, OWN_CERTIFICATE);
		snprintf(server->key, PATH_MAX, OWN_CERTIFICATE);
		if (access(OWN_CERTIFICATE, F_OK) != 0 &&
		    !sv_certificate_make(OWN_CERTIFICATE, err))
			return false;
	}
	return sv_certificate_describe(&server->name, server->certificate, server->key, err);
}

/* Mosquitto would not say what to do about a port, nor choose a free one. */
static bool try_port(struct server *server, struct sv_error *err)
{
	struct sv_address address = server->local;
	struct sockaddr_storage name;

	if (sv_address_reach(&address) == SV_REACH_ANY)
		address.ip[10] = address.ip[11] = 0xff;
	int family = sv_address_family(&address),
	    fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t len = sv_address_to_socket(&name, &address, family);
	bool ok = fd >= 0 &&
	          setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) == 0 &&
	          bind(fd, (struct sockaddr *)&name, len) == 0 &&
	          getsockname(fd, (struct sockaddr *)&name, &len) == 0 &&
	          sv_address_from_socket(&address, (struct sockaddr *)&name);

	if (!ok)
		sv_error_set(
			err, SV_EXIT_NETWORK,
			errno == EACCES
				? "use the unit svoice-server@, which may, or a port above 1023"
				: "stop the program that has it, or choose another: HOST:PORT",
			"cannot listen on TCP port %u: %s", address.port, strerror(errno));
	if (fd >= 0)
		close(fd);
	server->name.host.port = server->local.port = address.port;
	return ok;
}

/* It dies with us. An ordinary user's PATH lacks /usr/sbin. Returns -1 on failure. */
static pid_t spawn(const char *const words[], bool is_quiet)
{
	char elsewhere[64];
	sigset_t none;
	pid_t child = fork();

	if (child != 0)
		return child;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	dup2(nowhere, STDOUT_FILENO);
	if (is_quiet)
		dup2(nowhere, STDERR_FILENO);
	snprintf(elsewhere, sizeof elsewhere, "/usr/sbin/%s", words[0]);
	execvp(words[0], (char *const *)words);
	execv(elsewhere, (char *const *)words);
	_exit(NOT_INSTALLED);
}

/* Yields whether it has ended, and forgets it if so. */
static bool has_ended(pid_t *child, int *status)
{
	if (*child <= 0 || waitpid(*child, status, WNOHANG) != *child)
		return false;
	*child = 0;
	return true;
}

static bool check_programs(struct server *server, struct sv_error *err)
{
	int status;

	if (has_ended(&server->coturn, &status))
		sv_warn("%s, so calls between homes will stay on this server",
		        WEXITSTATUS(status) == NOT_INSTALLED ? "coturn is not installed"
		                                             : "coturn has stopped");
	if (!has_ended(&server->mosquitto, &status))
		return true;
	if (WEXITSTATUS(status) == NOT_INSTALLED)
		return sv_fail(err, SV_EXIT_FAILURE, "install it (Debian: mosquitto)",
		               "a server needs Mosquitto");
	return sv_fail(err, SV_EXIT_FAILURE,
	               "see what it said above; it must be version 2 or later",
	               "Mosquitto has stopped");
}

static void start_coturn(struct server *server)
{
	static const char *const words[] = { "turnserver", "-c", SV_COTURN_CONFIG, NULL };
	struct sv_error problem;
	struct sv_transport *udp =
		sv_udp_open(&(struct sv_address){ .port = SV_STUN_PORT }, &problem);

	sv_transport_close(udp);
	if (udp)
		server->coturn = spawn(words, true);
	else
		sv_warn("%s: unless that is a STUN server, calls between homes will stay on this "
		        "server",
		        problem.cause);
}

static bool start(struct server *server, struct sv_error *err)
{
	static const char *const words[] = { "mosquitto", "-c", SV_MOSQUITTO_CONFIG, NULL };
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGPIPE };
	struct rlimit files;

	sigemptyset(&server->signals);
	for (size_t i = 0; i < SV_COUNT(signals); i++)
		sigaddset(&server->signals, signals[i]);
	sigprocmask(SIG_BLOCK, &server->signals, NULL);
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	if (geteuid() == 0)
		sv_warn("this need not run as root: use an ordinary user, or the unit "
		        "svoice-server@");
	if (sv_address_reach(&server->local) == SV_REACH_ANY)
		start_coturn(server);
	server->mosquitto = spawn(words, false);
	return server->mosquitto > 0 || sv_fail_errno(err, "start", "Mosquitto");
}

static bool await_mosquitto(struct server *server, struct sv_error *err)
{
	struct sv_server here = { { "127.0.0.1", server->local.port }, true, server->name.pin };

	if (sv_address_reach(&server->local) != SV_REACH_ANY)
		sv_address_format(here.host.name, &server->local, server->local.port);
	for (sv_time deadline = sv_now() + START_PATIENCE; sv_now() < deadline;) {
		sv_sleep_until(sv_now() + START_POLL_INTERVAL);
		if (!check_programs(server, err))
			return false;
		struct sv_mqtt *mqtt =
			sv_mqtt_connect(&(struct sv_mqtt_config){ .server = &here }, err);

		sv_mqtt_free(mqtt);
		if (mqtt)
			return true;
	}
	return false;
}

static void announce(const struct server *server, bool as_json)
{
	char name[SV_SERVER_TEXT_SIZE];

	sv_server_format(name, &server->name);
	sv_say("Serving on TCP port %u%s. To meet someone here: svoice pair NAME --server %s",
	       server->local.port, server->coturn > 0 ? " and UDP port 3478" : "", name);
	if (as_json) {
		struct sv_json json = sv_json_begin();

		sv_json_string(&json, "event", "serving");
		sv_json_string(&json, "server", name);
		sv_json_end(&json);
	} else {
		puts(name);
		fflush(stdout);
	}
}

static void on_swept(struct mosquitto *client, void *context, int id, int count, const int *granted)
{
	(void)context, (void)id, (void)count, (void)granted;
	mosquitto_disconnect(client);
}

/* Mosquitto frees an expired message only when someone subscribes to it. This subscribes to all of
 * them, through a socket on which nothing may be read. */
static void sweep(void)
{
	struct mosquitto *client = mosquitto_new(NULL, true, NULL);
	sv_time deadline = sv_now() + SWEEP_PATIENCE;

	if (!client)
		return;
	mosquitto_subscribe_callback_set(client, on_swept);
	if (mosquitto_connect(client, SV_SWEEP_SOCKET, 0, 60) == MOSQ_ERR_SUCCESS &&
	    mosquitto_subscribe(client, NULL, "sv/+", 0) == MOSQ_ERR_SUCCESS)
		while (mosquitto_loop(client, -1, 1) == MOSQ_ERR_SUCCESS && sv_now() < deadline)
			continue;
	mosquitto_destroy(client);
}

static bool serve(struct server *server, struct sv_error *err)
{
	while (check_programs(server, err)) {
		int signal = sigtimedwait(&server->signals, NULL,
		                          &(struct timespec){ .tv_sec = SWEEP_INTERVAL_SECONDS });

		if (signal == SIGINT || signal == SIGTERM)
			return true;
		if (signal == SIGHUP)
			kill(server->mosquitto, SIGHUP); /* it reads a renewed certificate */
		if (signal == SIGHUP || signal < 0)
			sweep();
	}
	return false;
}

static void stop(pid_t child, int signal)
{
	if (child > 0 && kill(child, signal) == 0)
		waitpid(child, NULL, 0);
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	struct server server = { .mosquitto = 0 };
	bool ok = read_arguments(&server, args, err) && enter_folder(err) &&
	          find_certificate(&server, err) && try_port(&server, err) &&
	          sv_server_config_write(&server.local, server.certificate, server.key, err) &&
	          start(&server, err) && await_mosquitto(&server, err);

	if (ok) {
		announce(&server, sv_args_has(args, "json"));
		ok = serve(&server, err);
	}
	stop(server.coturn, SIGKILL);    /* it has nothing to save, and would take seconds */
	stop(server.mosquitto, SIGTERM); /* it saves the waiting messages */
	return ok;
}

static const struct sv_option options[] = {
	{ "certificate", 0, "FILE", "use this PEM certificate chain, not one of its own" },
	{ "certificate-key", 0, "FILE", "its key, if that is in another file" },
	{ 0 },
};

const struct sv_command sv_command_server = {
	.name = "server",
	.operands = "HOST[:PORT]",
	.operands_max = 1,
	.summary = "run a meeting point, for calls by name",
	.details =
		"HOST is how others reach this machine. It runs Mosquitto on TCP port 8883 and,\n"
		"if it is installed, coturn on UDP port 3478, and prints what --server takes.\n"
		"It learns who talks to whom and when, but no names, keys or sound.\n\n"
		"Examples:\n"
		"  svoice server 192.0.2.7\n"
		"  svoice server voice.example.org:443 --certificate fullchain.pem \\\n"
		"      --certificate-key privkey.pem\n",
	.option_groups = { options },
	.run = run,
};
