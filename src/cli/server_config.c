#include "cli/server_config.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/io.h"
#include "net/server.h"

#define REWRITTEN "# svoice server rewrites this file whenever it starts.\n"
#define ACCESS_RULES "access.json"
#define NO_ACCESS "no-access.acl"

enum {
	PACKET_OVERHEAD = 256
};

/* With an acl_file, whoever may read sv/+ could also subscribe to it, and hear everyone. */
static const char access_rules[] =
	"{\n"
	"\"defaultACLAccess\": {\"publishClientSend\": false, \"publishClientReceive\": true,\n"
	"  \"subscribe\": false, \"unsubscribe\": true},\n"
	"\"clients\": [],\n"
	"\"anonymousGroup\": \"everyone\",\n"
	"\"groups\": [{\"groupname\": \"everyone\", \"roles\": [{\"rolename\": \"svoice\"}]}],\n"
	"\"roles\": [{\"rolename\": \"svoice\", \"acls\": [\n"
	"  {\"acltype\": \"subscribeLiteral\", \"topic\": \"sv/+\",\n"
	"   \"priority\": 1, \"allow\": false},\n"
	"  {\"acltype\": \"subscribeLiteral\", \"topic\": \"sv/#\",\n"
	"   \"priority\": 1, \"allow\": false},\n"
	"  {\"acltype\": \"subscribePattern\", \"topic\": \"sv/+\",\n"
	"   \"priority\": 0, \"allow\": true},\n"
	"  {\"acltype\": \"publishClientSend\", \"topic\": \"sv/+\",\n"
	"   \"priority\": 0, \"allow\": true}\n"
	"]}]\n"
	"}\n";

#define MOSQUITTO_FORMAT                                                                           \
	REWRITTEN                                                                                  \
	"per_listener_settings true\n"                                                             \
	"user root\n" /* which only stops root from becoming a user who cannot read the folder */  \
	"log_dest stderr\n"                                                                        \
	"log_type error\n"                                                                         \
	"connection_messages false\n"                                                              \
	"sys_interval 0\n"                                                                         \
	"set_tcp_nodelay true\n"                                                                   \
	"max_packet_size %d\n"                                                                     \
	"max_keepalive 120\n"                                                                      \
	"memory_limit 268435456\n"                                                                 \
	"persistent_client_expiration 1h\n"                                                        \
	"persistence true\n"                                                                       \
	"persistence_file messages.db\n"                                                           \
	"autosave_interval 300\n"                                                                  \
	"check_retain_source false\n"                                                              \
	"\n"                                                                                       \
	"listener %u %s\n"                                                                         \
	"certfile %s\n"                                                                            \
	"keyfile %s\n"                                                                             \
	"tls_version tlsv1.3\n"                                                                    \
	"max_connections 10000\n"                                                                  \
	"max_qos 1\n"                                                                              \
	"allow_anonymous true\n"                                                                   \
	"plugin mosquitto_dynamic_security.so\n"                                                   \
	"plugin_opt_config_file " ACCESS_RULES "\n"                                                \
	"\n"                                                                                       \
	"listener 0 " SV_SWEEP_SOCKET "\n"                                                         \
	"allow_anonymous true\n"                                                                   \
	"acl_file " NO_ACCESS "\n"

/* STUN alone, with the shortest answers, which are of no use for flooding someone. */
static const char coturn[] = REWRITTEN "stun-only\n"
				       "no-cli\n"
				       "no-tcp\n"
				       "no-tls\n"
				       "no-dtls\n"
				       "no-software-attribute\n"
				       "no-rfc5780\n"
				       "no-stun-backward-compatibility\n"
				       "relay-threads=1\n"
				       "log-file=stdout\n"
				       "pidfile=coturn.pid\n"
				       "userdb=coturn.db\n";

bool sv_server_config_path(char absolute[static PATH_MAX], const char *path, struct sv_error *err)
{
	char folder[PATH_MAX] = "";

	if (*path != '/' && !getcwd(folder, sizeof folder))
		return sv_fail_errno(err, "find", "the current folder");
	int len = snprintf(absolute, PATH_MAX, "%s%s%s", folder, *folder ? "/" : "", path);

	return (len < PATH_MAX && !strpbrk(absolute, "\r\n")) ||
	       sv_fail(err, SV_EXIT_USAGE, "move the file", "Mosquitto cannot take the name %s",
	               path);
}

static bool save(const char *name, const char *text, struct sv_error *err)
{
	return sv_atomic_file_save(name, text, strlen(text), true, err);
}

bool sv_server_config_write(const struct sv_address *local, const char *certificate,
                            const char *key, struct sv_error *err)
{
	char ip[SV_ADDRESS_TEXT_MAX] = "", *mosquitto;

	if (sv_address_reach(local) != SV_REACH_ANY)
		sv_address_format(ip, local, local->port);
	if (asprintf(&mosquitto, MOSQUITTO_FORMAT, SV_SERVER_MESSAGE_MAX + PACKET_OVERHEAD,
	             local->port, ip, certificate, key) < 0)
		return sv_fail_memory(err);
	bool ok = save(SV_MOSQUITTO_CONFIG, mosquitto, err) &&
	          save(ACCESS_RULES, access_rules, err) &&
	          save(NO_ACCESS, REWRITTEN "topic deny #\n", err) &&
	          save(SV_COTURN_CONFIG, coturn, err);

	free(mosquitto);
	return ok;
}
