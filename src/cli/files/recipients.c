#include "cli/files/recipients.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/io.h"
#include "cli/files/key_file.h"
#include "cli/files/passphrase.h"
#include "cli/folder.h"
#include "cli/identity.h"
#include "cli/print.h"
#include "crypto/rsa/pem.h"
#include "keys/peers.h"

const struct sv_option sv_recipients_options[] = {
	{ "recipient", 'r', "NAME|FILE", "for a saved peer or a key file; repeatable" },
	{ "self", 0, NULL, "with -r: for you as well" },
	{ "sign", 0, NULL, "prove to the recipients that you made it" },
	{ 0 },
};

static bool wants_self(const struct sv_recipients *recipients, const struct sv_args *args)
{
	return !recipients->is_for_passphrase &&
	       (sv_args_has(args, "self") || !sv_args_has(args, "recipient"));
}

/* The journal of a folder is sealed with the passphrase, or else with the identity. */
static bool needs_identity(const struct sv_recipients *recipients, const struct sv_batch *batch)
{
	return wants_self(recipients, batch->args) || sv_args_has(batch->args, "sign") ||
	       (batch->is_folder && !recipients->is_for_passphrase);
}

static bool load_file(struct sv_recipient *recipient, const char *path, struct sv_error *err)
{
	struct sv_key_file file;

	if (!sv_key_file_read(&file, path, err))
		return false;
	recipient->type = file.is_pem ? SV_RECIPIENT_RSA : SV_RECIPIENT_HYBRID;

	bool ok = file.is_pem ? sv_rsa_public_from_pem(&recipient->rsa, file.text, file.len,
	                                               file.name, err)
	                      : sv_public_key_parse(&recipient->hybrid, file.text, file.name, err);
	sv_key_file_free(&file);
	return ok;
}

/* A peer comes before a file, so a file that lies in the folder cannot pass for a saved key. */
bool sv_recipient_find(struct sv_recipient *recipient, const char *word,
                       const struct sv_peers *peers, struct sv_error *err)
{
	const struct sv_peer *peer = sv_peers_find_name(peers, word);
	const struct sv_peers_problem *problem = sv_peers_find_problem(peers, word);
	struct stat status;

	recipient->type = SV_RECIPIENT_HYBRID;
	if (peer) {
		recipient->hybrid = peer->key;
		return true;
	}
	if (problem)
		return sv_fail(err, SV_EXIT_FAILURE, "mend that line, or add the peer again",
		               "cannot use the peer %s: %s, line %zu: %s", word, peers->path,
		               problem->line, problem->reason);
	if (sv_armour_skip_prefix(word, SV_PUBLIC_KEY_PREFIX))
		return sv_public_key_parse(&recipient->hybrid, word, "the key on the command line",
		                           err);
	if (!sv_stat_input(word, &status) && !strchr(word, '/'))
		return sv_fail(err, SV_EXIT_FAILURE,
		               "svoice peers lists the names; svoice id --export makes a key file",
		               "%s is neither a saved peer nor a file", word);
	return load_file(recipient, word, err);
}

static bool has_key(const struct sv_recipients *recipients, const struct sv_public_key *key)
{
	for (size_t i = 0; i < recipients->count; i++) {
		const struct sv_recipient *other = &recipients->list[i];

		if (other->type == SV_RECIPIENT_HYBRID &&
		    sv_public_key_compare(&other->hybrid, key) <= SV_KEYS_MORE)
			return true;
	}
	return false;
}

static bool add_named(struct sv_recipients *recipients, const char *word,
                      const struct sv_peers *peers, struct sv_error *err)
{
	struct sv_recipient *recipient = &recipients->list[recipients->count];

	if (!sv_recipient_find(recipient, word, peers, err))
		return false;
	if (recipient->type == SV_RECIPIENT_HYBRID && !recipient->hybrid.has_file_keys)
		return sv_fail(err, SV_EXIT_FAILURE,
		               "ask for the output of svoice id --export, and save it with svoice "
		               "peers add",
		               "the key of %s is for calls only", word);
	recipients->count +=
		recipient->type == SV_RECIPIENT_RSA || !has_key(recipients, &recipient->hybrid);
	return true;
}

static bool add_all_named(struct sv_recipients *recipients, const struct sv_args *args,
                          struct sv_error *err)
{
	struct sv_peers peers;
	const char *word;
	bool ok = sv_folder_load_peers(&peers, err);

	for (size_t i = 0; ok && (word = sv_args_nth(args, "recipient", i)); i++)
		ok = add_named(recipients, word, &peers, err);
	sv_peers_free(&peers);
	return ok;
}

bool sv_recipients_gather(struct sv_recipients *recipients, struct sv_batch *batch,
                          struct sv_error *err)
{
	const struct sv_args *args = batch->args;
	bool has_named = sv_args_has(args, "recipient");
	struct sv_error ignored;
	char own[PATH_MAX];
	bool has_keys = has_named || sv_args_has(args, "self");

	recipients->is_for_passphrase =
		sv_passphrase_is_wanted(args) && !(has_keys && sv_passphrase_is_for_identity(args));
	if (recipients->is_for_passphrase && has_keys)
		return sv_fail(err, SV_EXIT_USAGE, "make one file for each, or use only one kind",
		               "a passphrase cannot be mixed with other recipients");
	if (sv_args_nth(args, "recipient", SV_FILE_RECIPIENTS_MAX - wants_self(recipients, args)))
		return sv_fail(err, SV_EXIT_USAGE, "make one file for each group",
		               "a file can have at most %d recipients", SV_FILE_RECIPIENTS_MAX);
	recipients->list = calloc(SV_FILE_RECIPIENTS_MAX, sizeof *recipients->list);
	if (!recipients->list)
		return sv_fail_memory(err);
	/* Only to tell whether the user is a recipient, which is not worth a passphrase. */
	if (!needs_identity(recipients, batch) && sv_cli_identity_path(own, args, &ignored) &&
	    strcmp(own, "-") != 0)
		recipients->identity = sv_identity_open(own, SV_IDENTITY_EXISTING, &ignored);
	return !has_named || add_all_named(recipients, args, err);
}

/* A call may have made the key, so a mark beside it records that this has been said. */
static bool backup_advice_is_due(const struct sv_identity *identity, bool is_default)
{
	char mark[PATH_MAX + 16];

	if (!is_default)
		return identity->is_new;
	snprintf(mark, sizeof mark, "%s.backup-advised", identity->path);
	if (access(mark, F_OK) == 0)
		return identity->is_new;

	int fd = open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	if (fd >= 0)
		close(fd);
	return true;
}

static bool open_identity(struct sv_recipients *recipients, struct sv_batch *batch,
                          struct sv_error *err)
{
	recipients->identity = sv_cli_identity(batch->args, SV_NEED_SAVED, err);
	if (!recipients->identity)
		return false;
	sv_protected_paths_add(&batch->guard, recipients->identity->path, "your secret key");
	if (sv_args_has(batch->args, "sign"))
		recipients->author = recipients->identity;
	if (recipients->author && recipients->identity->is_new)
		sv_warn("signing with a new key, which nobody knows yet: see svoice id --export");
	return true;
}

static void add_self(struct sv_recipients *recipients, const struct sv_batch *batch)
{
	const struct sv_identity *identity = recipients->identity;

	if (backup_advice_is_due(identity, !sv_args_has(batch->args, "identity"))) {
		sv_say("Encrypting to your %skey, which is in %s", identity->is_new ? "new " : "",
		       identity->path);
		sv_say("Keep a backup of that file: without it, nobody can decrypt these files.");
	}
	if (!has_key(recipients, &identity->public_key))
		recipients->list[recipients->count++] =
			(struct sv_recipient){ .type = SV_RECIPIENT_HYBRID,
			                       .hybrid = identity->public_key };
}

static void advise_on_others(const struct sv_recipients *recipients, const struct sv_batch *batch)
{
	size_t rsa_count = 0;

	for (size_t i = 0; i < recipients->count; i++)
		rsa_count += recipients->list[i].type == SV_RECIPIENT_RSA;
	if (rsa_count > 0)
		sv_warn("an RSA recipient ends post-quantum safety for the whole file, whoever "
		        "else "
		        "it is for: a quantum computer could open it through that key");
	if (!batch->is_quiet &&
	    (!recipients->identity || !has_key(recipients, &recipients->identity->public_key)))
		sv_say("Note: you will not be able to open the result with your own key; --self "
		       "adds it.");
}

bool sv_recipients_complete(struct sv_recipients *recipients, struct sv_batch *batch,
                            struct sv_error *err)
{
	const struct sv_args *args = batch->args;

	if (recipients->is_complete)
		return true;
	if (needs_identity(recipients, batch) && !open_identity(recipients, batch, err))
		return false;
	if (wants_self(recipients, args))
		add_self(recipients, batch);
	if (recipients->is_for_passphrase) {
		recipients->passphrase = sv_passphrase_get(args, "Passphrase: ", true, err);
		if (!recipients->passphrase)
			return false;
		recipients->list[recipients->count++] =
			(struct sv_recipient){ .type = SV_RECIPIENT_PASSPHRASE,
			                       .passphrase = recipients->passphrase };
	} else {
		advise_on_others(recipients, batch);
	}
	recipients->is_complete = true;
	return true;
}

void sv_recipients_free(struct sv_recipients *recipients)
{
	sv_passphrase_free(recipients->passphrase);
	sv_identity_free(recipients->identity);
	free(recipients->list);
}
