#include <signal.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/config.h"
#include "cli/folder.h"
#include "cli/identity.h"
#include "cli/json.h"
#include "cli/pairing/pairing.h"
#include "cli/print.h"

enum {
	PASTED_BYTES_MAX = 4096
};

struct request {
	const char *name;
	bool as_json;
	struct sv_identity *identity;
	struct sv_pairing_code code;
	bool has_proxy;
	struct sv_host proxy;
	struct sv_public_key peer; /* once it is saved */
};

/* From the operand `first` on. */
static bool read_code(struct sv_pairing_code *code, const struct sv_args *args, size_t first,
                      struct sv_error *err)
{
	char text[PASTED_BYTES_MAX] = "";

	if (args->operand_count == first + 1 && strcmp(args->operands[first], "-") == 0)
		(void)!fgets(text, sizeof text, stdin);
	else
		for (size_t i = first, len; i < args->operand_count; i++) {
			len = strlen(text);
			snprintf(text + len, sizeof text - len, "%s ", args->operands[i]);
		}
	bool ok = sv_pairing_code_read(code, text, err);

	sv_wipe(text, sizeof text);
	return ok;
}

/* A code says where to meet, so a joiner takes no server from the configuration. */
static bool read_network(struct request *request, const struct sv_args *args, bool is_maker,
                         struct sv_error *err)
{
	struct sv_pairing_code *code = &request->code;
	struct sv_config config;
	bool ok = sv_config_load(&config, args, err);
	const struct sv_args *for_server =
		is_maker ? sv_config_source(&config, args, "server") : args;
	const struct sv_args *for_proxy = sv_config_source(&config, args, "proxy");
	const char *server = ok ? sv_args_value(for_server, "server") : NULL;
	const char *proxy = ok ? sv_args_value(for_proxy, "proxy") : NULL;

	if (server)
		code->has_server = strcmp(server, SV_SERVER_NONE) != 0;
	request->has_proxy = proxy != NULL;
	if (server && code->has_server && !sv_server_parse(&code->server, server, err))
		ok = sv_args_blame(for_server, server, err);
	else if (proxy && !sv_proxy_parse(&request->proxy, proxy, err))
		ok = sv_args_blame(for_proxy, proxy, err);
	sv_config_free(&config);
	return ok;
}

static void show(void *context, const struct sv_pairing_code *code)
{
	const struct request *request = context;
	char text[SV_PAIRING_CODE_SIZE];

	sv_pairing_code_write(text, code);
	sv_say("Give %s this code. It is good for one try, within 10 minutes%s.", request->name,
	       code->has_server ? "" : ", on this network (from elsewhere, use --server)");
	if (request->as_json) {
		struct sv_json json = sv_json_begin();

		sv_json_string(&json, "event", "pairing");
		sv_json_string(&json, "code", text);
		sv_json_end(&json);
	} else {
		puts(text);
		fflush(stdout);
	}
	sv_say("They run: svoice pair YOUR-NAME CODE");
	sv_wipe(text, sizeof text);
}

static bool may_save(void *context, const struct sv_public_key *peer, struct sv_error *err)
{
	const struct request *request = context;
	struct sv_peers list;
	bool ok = sv_folder_load_peers(&list, err);
	const struct sv_peer *saved = ok ? sv_peers_find_name(&list, request->name) : NULL;
	enum sv_key_match match = saved ? sv_public_key_compare(&saved->key, peer) : SV_KEYS_SAME;

	sv_peers_free(&list);
	if (match != SV_KEYS_OTHER_PERSON && match != SV_KEYS_CONFLICT)
		return ok;
	sv_error_set(err, SV_EXIT_AUTH, "", "%s is already saved with another key", request->name);
	sv_error_advise(err, "pair under another name, or first run: svoice peers remove %s",
	                request->name);
	return false;
}

static bool save(void *context, const struct sv_public_key *peer, const char *server,
                 struct sv_error *err)
{
	struct request *request = context;

	request->peer = *peer;
	return sv_folder_save_peer(&(struct sv_peer_change){ .name = request->name,
	                                                     .key = peer,
	                                                     .server = server,
	                                                     .mode = SV_SAVE_ADD_KEYS },
	                           err);
}

static void announce(const struct request *request)
{
	char fingerprint[SV_FINGERPRINT_TEXT_SIZE], server[SV_SERVER_TEXT_SIZE];

	sv_say("Paired with %s. While they run svoice listen, you can: svoice call %s",
	       request->name, request->name);
	if (!request->as_json)
		return;
	struct sv_json json = sv_json_begin();

	sv_json_string(&json, "event", "paired");
	sv_json_string(&json, "peer", request->name);
	sv_json_string(&json, "trust", "verified");
	sv_public_key_fingerprint_text(fingerprint, &request->peer);
	sv_json_string(&json, "fingerprint", fingerprint);
	sv_full_fingerprint_text(fingerprint, &request->peer);
	sv_json_string(&json, "full_fingerprint", fingerprint);
	sv_json_string(&json, "address", NULL);
	sv_json_string(&json, "server",
	               request->code.has_server ? sv_server_format(server, &request->code.server)
	                                        : NULL);
	sv_json_end(&json);
}

static bool check_name(const struct sv_args *args, struct sv_error *err)
{
	struct sv_pairing_code code;

	if (!args->operand_count)
		return sv_fail(err, SV_EXIT_USAGE, "for example: svoice pair alice --server HOST",
		               "under what name should the other person be saved?");
	if (strspn(args->operands[0], "0123456789") == 4 && read_code(&code, args, 0, err))
		return sv_fail(
			err, SV_EXIT_USAGE, "write: svoice pair NAME CODE",
			"the code needs a name before it, under which to save the other person");
	return sv_peer_name_check(args->operands[0], err);
}

/* Whatever would keep the peer from being saved is found before the one attempt is spent. */
static bool check_peer_list(struct sv_error *err)
{
	char path[PATH_MAX];
	struct sv_peers list = { .count = 0 };
	bool ok = sv_folder_path(path, SV_PEERS_FILE, err) && sv_folder_make(path, err) &&
	          sv_peers_load(&list, path, err);

	sv_peers_free(&list);
	return ok;
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	bool is_maker = args->operand_count < 2;
	struct request request = { .name = args->operands[0],
		                   .as_json = sv_args_has(args, "json") };

	signal(SIGPIPE, SIG_IGN);
	bool ok = check_name(args, err) && (is_maker || read_code(&request.code, args, 1, err)) &&
	          read_network(&request, args, is_maker, err) && check_peer_list(err) &&
	          (request.identity = sv_cli_identity(args, SV_NEED_SAVED, err)) &&
	          sv_pair(&(struct sv_pairing_config){ .identity = request.identity,
	                                               .proxy = request.has_proxy ? &request.proxy
	                                                                          : NULL,
	                                               .is_maker = is_maker,
	                                               .code = &request.code,
	                                               .context = &request,
	                                               .show = show,
	                                               .may_save = may_save,
	                                               .save = save },
	                  err);

	if (ok)
		announce(&request);
	sv_identity_free(request.identity);
	sv_wipe(&request.code, sizeof request.code);
	return ok;
}

static const struct sv_option options[] = {
	{ "server", 0, "HOST[:PORT][/PIN]", "meet at this server, now and for later calls" },
	{ "proxy", 0, "socks5://HOST:PORT", "reach the server only through this proxy" },
	{ 0 },
};

const struct sv_command sv_command_pair = {
	.name = "pair",
	.operands = "NAME [CODE]",
	.operands_max = SIZE_MAX,
	.summary = "meet someone once, to call them by name",
	.details =
		"One of you makes a code, and the other types it; each saves the other as NAME.\n"
		"Without a server you must be on one network. A CODE of - is read from standard\n"
		"input.\n\n"
		"Examples:\n"
		"  svoice pair alice --server voice.example.org\n"
		"  svoice pair bob 4821-walrus-tulip-radio@voice.example.org\n",
	.option_groups = { options, sv_identity_options, sv_unlock_options, sv_config_options },
	.run = run,
};
