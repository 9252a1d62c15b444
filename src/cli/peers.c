#include "keys/peers.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "cli/args.h"
#include "cli/commands.h"
#include "cli/files/key_file.h"
#include "cli/folder.h"
#include "cli/json.h"
#include "cli/print.h"

#define PASTED_BYTES_MAX 65536
#define USAGE "use: svoice peers [list | add NAME KEYFILE [HOST[:PORT]] | remove NAME]"

static void print_json(const struct sv_peer *peer)
{
	char fingerprint[SV_FINGERPRINT_TEXT_SIZE], key[SV_PUBLIC_KEY_TEXT_SIZE];
	struct sv_json json = sv_json_begin();

	sv_public_key_fingerprint_text(fingerprint, &peer->key);
	sv_public_key_text(key, &peer->key);
	sv_json_string(&json, "name", peer->name);
	sv_json_string(&json, "fingerprint", fingerprint);
	sv_file_fingerprint_text(fingerprint, &peer->key);
	sv_json_string(&json, "file_fingerprint", peer->key.has_file_keys ? fingerprint : NULL);
	sv_full_fingerprint_text(fingerprint, &peer->key);
	sv_json_string(&json, "full_fingerprint", peer->key.has_v2_keys ? fingerprint : NULL);
	sv_json_bool(&json, "pinned", peer->key.has_v2_keys);
	sv_json_string(&json, "server", peer->server[0] ? peer->server : NULL);
	sv_json_string(&json, "address", peer->address[0] ? peer->address : NULL);
	sv_json_string(&json, "public_key", key);
	sv_json_end(&json);
}

static int character_count(const char *text)
{
	int count = 0;

	for (; *text; text++)
		count += ((uint8_t)*text & 0xc0) != 0x80;
	return count;
}

/* Names and addresses that could be read hold nothing that needs escaping. */
static void print_table(const struct sv_peers *list)
{
	char fingerprint[SV_FINGERPRINT_TEXT_SIZE];
	size_t unpinned = 0;
	int width = 0;

	for (size_t i = 0; i < list->count; i++)
		width = SV_MAX(width, character_count(list->peers[i].name));
	for (size_t i = 0; i < list->count; i++) {
		const struct sv_peer *peer = &list->peers[i];

		sv_public_key_fingerprint_text(fingerprint, &peer->key);
		printf("%s%*s  %s%s%s%s%s%s\n", peer->name, width - character_count(peer->name), "",
		       fingerprint, peer->address[0] ? "  " : "", peer->address,
		       peer->server[0] ? "  server=" : "", peer->server,
		       peer->key.has_v2_keys ? "  (pinned)" : "");
		unpinned += !peer->key.has_v2_keys;
	}
	fflush(stdout);
	if (unpinned) {
		sv_say("Not pinned: %zu of %zu. Their saved keys are 1.0's, which a quantum "
		       "computer "
		       "could forge.",
		       unpinned, list->count);
		sv_say("Once they have upgraded, compare the words in a call again, or add their "
		       "new "
		       "svoice id --export.");
	}
	if (list->count == 0 && list->problem_count == 0)
		sv_say("No peers are saved. Confirm the words in a call, or run: "
		       "svoice peers add NAME KEYFILE");
}

static bool report_problems(const struct sv_peers *list, struct sv_error *err)
{
	for (size_t i = 0; i < list->problem_count; i++) {
		const struct sv_peers_problem *problem = &list->problems[i];

		sv_warn("%s, line %zu%s%s%s: %s", list->path, problem->line,
		        problem->name[0] ? " (" : "", problem->name, problem->name[0] ? ")" : "",
		        problem->reason);
	}
	return list->problem_count == 0 ||
	       sv_fail(err, SV_EXIT_FAILURE,
	               "edit the file: a line is NAME [HOST[:PORT]] KEY, or a comment after #",
	               "%zu %s of the peer list cannot be used", list->problem_count,
	               list->problem_count == 1 ? "line" : "lines");
}

static bool list_peers(const struct sv_args *args, struct sv_error *err)
{
	struct sv_peers list;
	bool ok = sv_folder_load_peers(&list, err), json = sv_args_has(args, "json");

	for (size_t i = 0; ok && json && i < list.count; i++)
		print_json(&list.peers[i]);
	if (ok && !json)
		print_table(&list);
	fflush(stdout);
	sv_folder_warn_of_doubtful_peers(&list);
	ok = ok && report_problems(&list, err);
	sv_peers_free(&list);
	return ok;
}

static void say_saved(const struct sv_peer *peer)
{
	char fingerprint[SV_FINGERPRINT_TEXT_SIZE];

	sv_say("Saved %s. If the key could have been altered on its way, check that their "
	       "svoice id shows:",
	       peer->name);
	sv_public_key_fingerprint_text(fingerprint, &peer->key);
	sv_say("  Fingerprint: %s", fingerprint);
	sv_file_fingerprint_text(fingerprint, &peer->key);
	if (peer->key.has_file_keys)
		sv_say("  For files:   %s", fingerprint);
	sv_full_fingerprint_text(fingerprint, &peer->key);
	if (peer->key.has_v2_keys)
		sv_say("  All keys:    %s   (this one alone is enough)", fingerprint);
}

static void warn_of_surprises(const struct sv_peers *before, const struct sv_peer *peer)
{
	const struct sv_peer *was = sv_peers_find_name(before, peer->name);
	enum sv_key_match match = was ? sv_public_key_compare(&was->key, &peer->key) : SV_KEYS_SAME;

	if (match == SV_KEYS_CONFLICT)
		sv_warn("the file keys of %s have CHANGED; check them before you encrypt to them",
		        peer->name);
	if (match == SV_KEYS_MORE && peer->key.has_v2_keys)
		sv_warn("%s is now pinned to NEW keys, which only the fingerprint of all keys "
		        "covers",
		        peer->name);
	for (size_t i = 0; i < before->count; i++) {
		const struct sv_peer *twin = &before->peers[i];

		if (twin != was && (!was || match != SV_KEYS_SAME) &&
		    sv_public_key_same_person(&twin->key, &peer->key))
			sv_warn("this key is also saved as %s, and the two names share their keys",
			        twin->name);
	}
}

/* A terminal cuts a line at 4,095 characters, which is less than a key, unless it is told not to
 * gather lines. Ctrl-C is then taken as a character, so that the terminal is put back first. */
static bool read_pasted_key(struct sv_key_list *list, struct sv_error *err)
{
	char text[PASTED_BYTES_MAX];
	struct termios usual = { 0 }, raw;
	size_t len = 0;
	cc_t typed = 0;

	tcgetattr(STDIN_FILENO, &usual);
	raw = usual;
	raw.c_lflag &= ~(tcflag_t)(ICANON | ISIG);
	raw.c_cc[VMIN] = 1;
	raw.c_cc[VTIME] = 0;
	tcsetattr(STDIN_FILENO, TCSANOW, &raw);
	sv_say("Paste the key, then press Ctrl-D.");
	while (read(STDIN_FILENO, &typed, 1) == 1 && typed != usual.c_cc[VEOF] &&
	       typed != usual.c_cc[VINTR])
		if (len < sizeof text - 1)
			text[len++] = (char)typed;
	text[len] = '\0';
	tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual);
	fputc('\n', stderr);
	if (typed == usual.c_cc[VINTR])
		raise(SIGINT);
	return sv_public_key_find(list, text, "what was pasted", err);
}

static bool read_key(struct sv_key_list *list, const char *source, struct sv_error *err)
{
	struct sv_key_file file;

	if (sv_armour_skip_prefix(source, SV_PUBLIC_KEY_PREFIX))
		return sv_public_key_find(list, source, "the command line", err);
	if (strcmp(source, "-") == 0 && isatty(STDIN_FILENO))
		return read_pasted_key(list, err);
	if (!sv_key_file_read(&file, source, err))
		return false;
	bool ok = sv_public_key_find(list, file.text, file.name, err);

	sv_key_file_free(&file);
	return ok;
}

/* A file proves less than a call does. It may add keys under the name that it is given for, and
 * change file keys as it could in 1.0; it may not change a pinned peer, or someone else. */
static enum sv_save_mode choose_mode(const struct sv_peers *list, const char *name,
                                     const struct sv_public_key *key)
{
	const struct sv_peer *saved = sv_peers_find_name(list, name);
	const struct sv_peer *person = sv_peers_find_key(list, key);

	if (!saved)
		return person ? SV_SAVE_KEEP_KEYS : SV_SAVE_ADD_KEYS;
	return sv_public_key_compare(&saved->key, key) == SV_KEYS_CONFLICT &&
	                       !person->key.has_v2_keys
	               ? SV_SAVE_REPLACE_KEYS
	               : SV_SAVE_ADD_KEYS;
}

static bool add_peer(const struct sv_args *args, struct sv_error *err)
{
	const char *server = sv_args_value(args, "server");
	struct sv_public_key key;
	struct sv_key_list source;
	struct sv_peer_change change = {
		.name = args->operands[1],
		.key = &key,
		.address = args->operand_count > 3 ? args->operands[3] : NULL,
		.server = server && strcmp(server, SV_SERVER_NONE) == 0 ? "" : server,
		.source = &source,
	};
	struct sv_peers before = { 0 }, after = { 0 };
	char path[PATH_MAX];
	bool ok = sv_peer_name_check(change.name, err) &&
	          read_key(&source, args->operands[2], err) &&
	          sv_public_key_decode(&key, source.bytes, source.len) &&
	          sv_folder_path(path, SV_PEERS_FILE, err) && sv_peers_load(&before, path, err);

	if (ok)
		change.mode = choose_mode(&before, change.name, &key);
	ok = ok && sv_peers_save(path, &change, err) && sv_peers_load(&after, path, err);
	const struct sv_peer *saved = ok ? sv_peers_find_name(&after, change.name) : NULL;

	if (saved) {
		(sv_args_has(args, "json") ? print_json : say_saved)(saved);
		warn_of_surprises(&before, saved);
	}
	sv_peers_free(&before);
	sv_peers_free(&after);
	return ok;
}

static bool remove_peer(const struct sv_args *args, struct sv_error *err)
{
	char path[PATH_MAX];

	if (!sv_folder_path(path, SV_PEERS_FILE, err) ||
	    !sv_peers_remove(path, args->operands[1], err))
		return false;
	if (sv_args_has(args, "json")) {
		struct sv_json json = sv_json_begin();

		sv_json_string(&json, "removed", args->operands[1]);
		sv_json_end(&json);
	} else {
		sv_say("Removed %s.", args->operands[1]);
	}
	return true;
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	static const struct {
		const char *verb, *takes;
		size_t least, most;
		bool (*run)(const struct sv_args *args, struct sv_error *err);
	} actions[] = {
		{ "list", "nothing more", 0, 1, list_peers },
		{ "add", "a name, a key file and perhaps an address", 3, 4, add_peer },
		{ "remove", "one name", 2, 2, remove_peer },
	};
	const char *verb = args->operand_count ? args->operands[0] : "list";

	for (size_t i = 0; i < SV_COUNT(actions); i++) {
		if (strcmp(verb, actions[i].verb) != 0)
			continue;
		if (args->operand_count < actions[i].least || args->operand_count > actions[i].most)
			return sv_fail(err, SV_EXIT_USAGE, USAGE, "peers %s takes %s", verb,
			               actions[i].takes);
		if (sv_args_has(args, "server") && actions[i].run != add_peer)
			return sv_fail(err, SV_EXIT_USAGE, USAGE, "--server is for peers add");
		return actions[i].run(args, err);
	}
	return sv_fail(err, SV_EXIT_USAGE, USAGE, "peers cannot \"%s\"", verb);
}

static const struct sv_option options[] = {
	{ "server", 0, "SERVER", "with add: where you meet, as HOST[:PORT][/PIN], or none" },
	{ 0 },
};

const struct sv_command sv_command_peers = {
	.name = "peers",
	.operands = "[list | add NAME KEYFILE [HOST[:PORT]] | remove NAME]",
	.operands_max = 4,
	.summary = "list, add or remove the people you know",
	.details =
		"KEYFILE is what they made with svoice id --export: a file, - for standard input,\n"
		"or the key itself. Adding the same name and key again changes the address.\n"
		"A pinned peer is saved with post-quantum keys, and must prove them in each call.\n"
		"The list is a text file beside your identity, and you may edit it.\n\n"
		"Examples:\n"
		"  svoice peers add ada ada.pub 192.0.2.7   then: svoice call ada\n"
		"  svoice peers remove ada\n",
	.option_groups = { options },
	.run = run,
};
