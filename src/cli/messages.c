#include "cli/messages.h"

#include <signal.h>

#include "audio/device.h"
#include "cli/files/units.h"
#include "cli/folder.h"
#include "cli/print.h"

const struct sv_option sv_mailbox_options[] = {
	{ "server", 0, "HOST[:PORT][/PIN]", "use this server as well as each peer's own" },
	{ "proxy", 0, "socks5://HOST:PORT", "reach servers only through this proxy" },
	{ 0 },
};

static void warn(void *context, const struct sv_error *problem)
{
	(void)context;
	sv_warn("%s; %s", problem->cause, problem->remedy);
}

static bool read_network(struct sv_messages *messages, struct sv_error *err)
{
	const struct sv_args *for_server =
		sv_config_source(&messages->config, messages->args, "server");
	const struct sv_args *for_proxy =
		sv_config_source(&messages->config, messages->args, "proxy");
	struct sv_mailbox *mailbox = &messages->mailbox;
	struct sv_server server;
	struct sv_host proxy;

	mailbox->server = sv_args_value(for_server, "server");
	mailbox->proxy = sv_args_value(for_proxy, "proxy");
	if (mailbox->server && strcmp(mailbox->server, SV_SERVER_NONE) != 0 &&
	    !sv_server_parse(&server, mailbox->server, err))
		return sv_args_blame(for_server, mailbox->server, err);
	return !mailbox->proxy || sv_proxy_parse(&proxy, mailbox->proxy, err) ||
	       sv_args_blame(for_proxy, mailbox->proxy, err);
}

bool sv_messages_open(struct sv_messages *messages, const struct sv_args *args,
                      struct sv_error *err)
{
	*messages = (struct sv_messages){
		.args = args,
		.is_json = sv_args_has(args, "json"),
		.mailbox = { .store.folder = messages->folder,
		             .cancel_fd = -1,
		             .tells_of_servers = true,
		             .problem = warn },
	};
	signal(SIGPIPE, SIG_IGN);
	return sv_config_load(&messages->config, args, err) && read_network(messages, err) &&
	       sv_folder_path(messages->folder, SV_MESSAGES_FOLDER, err) &&
	       sv_folder_load_peers(&messages->peers, err);
}

void sv_messages_close(struct sv_messages *messages)
{
	sv_peers_free(&messages->peers);
	sv_config_free(&messages->config);
}

const char *sv_messages_device(const struct sv_messages *messages, const char *side)
{
	const char *name = sv_args_device(messages->args, side);

	if (!name)
		name = sv_args_device(&messages->config.defaults, side);
	return name ? name : SV_DEVICE_DEFAULT;
}

const struct sv_peer *sv_messages_addressee(const struct sv_messages *messages, const char *name,
                                            struct sv_error *err)
{
	const struct sv_peer *peer = sv_peers_find_name(&messages->peers, name);
	const struct sv_peers_problem *problem = sv_peers_find_problem(&messages->peers, name);

	if (!peer && problem)
		sv_error_set(err, SV_EXIT_FAILURE, "mend that line, or pair again",
		             "cannot use the peer %s: %s, line %zu: %s", name, messages->peers.path,
		             problem->line, problem->reason);
	else if (!peer)
		sv_error_set(err, SV_EXIT_USAGE,
		             "svoice peers lists the names; svoice pair adds one",
		             "%s is not a saved peer", name);
	else if (!peer->key.has_file_keys)
		sv_error_set(err, SV_EXIT_FAILURE, "pair again, to get the rest",
		             "the key of %s is for calls only", name);
	else if (!sv_mailbox_has_server(&messages->mailbox, peer))
		sv_error_set(
			err, SV_EXIT_USAGE,
			"pair through one, or both give the same --server; svoice server runs one",
			"a message waits on a server, and you share none with %s", name);
	else
		return peer;
	return NULL;
}

struct sv_json sv_messages_begin_json(const char *event, const struct sv_peer *peer,
                                      const char *fingerprint)
{
	struct sv_json json = sv_json_begin();
	char saved[SV_FINGERPRINT_TEXT_SIZE];

	if (peer)
		sv_public_key_fingerprint_text(saved, &peer->key);
	sv_json_string(&json, "event", event);
	sv_json_string(&json, "peer", peer ? peer->name : NULL);
	sv_json_string(&json, "trust", peer ? "verified" : "new");
	sv_json_string(&json, "fingerprint", peer ? saved : fingerprint);
	sv_json_string(&json, "address", NULL);
	return json;
}

void sv_messages_print_sent(const struct sv_peer *peer, const struct sv_outgoing *message,
                            const struct sv_message_store *store)
{
	struct sv_json json = sv_messages_begin_json("sent", peer, NULL);
	char path[PATH_MAX];

	sv_outgoing_path(path, message, store);
	sv_json_string(&json, "id", sv_message_id_text(&message->id).text);
	sv_json_string(&json, "date", sv_utc_date_text(message->date).text);
	sv_json_bool(&json, "delivered", message->is_delivered);
	sv_json_string(&json, "file", message->is_delivered ? NULL : path);
	sv_json_end(&json);
}
