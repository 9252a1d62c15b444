#include "cli/files/signers.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/files/recipients.h"
#include "cli/folder.h"
#include "cli/print.h"

#define SELF "me"

static bool allow(struct sv_signers *signers, const char *word, struct sv_error *err)
{
	struct sv_recipient named;

	if (strcmp(word, SELF) == 0 && !sv_peers_find_name(&signers->peers, word) &&
	    !sv_peers_find_problem(&signers->peers, word)) {
		signers->allows_self = true;
		return true;
	}
	if (!sv_recipient_find(&named, word, &signers->peers, err))
		return false;
	if (named.type != SV_RECIPIENT_HYBRID)
		return sv_fail(err, SV_EXIT_USAGE,
		               "name a saved peer, or a key from svoice id --export",
		               "%s is an RSA key, and those do not sign", word);
	signers->allowed[signers->allowed_count++] = named.hybrid;
	return true;
}

bool sv_signers_open(struct sv_signers *signers, const struct sv_args *args, struct sv_error *err)
{
	const char *word;

	if (!sv_args_has(args, "from"))
		return true;
	signers->allowed = calloc(args->given_count, sizeof *signers->allowed);
	if (!signers->allowed)
		return sv_fail_memory(err);
	signers->has_peers = true;
	if (!sv_folder_load_peers(&signers->peers, err))
		return false;
	for (size_t i = 0; (word = sv_args_nth(args, "from", i)); i++)
		if (!allow(signers, word, err))
			return false;
	return true;
}

static bool is_self(const struct sv_keyring *keyring, const struct sv_signer *signer)
{
	for (size_t i = 0; i < keyring->key_count; i++)
		if (keyring->keys[i].type == SV_RECIPIENT_HYBRID &&
		    sv_signer_is(signer, &keyring->keys[i].identity->public_key))
			return true;
	return false;
}

static const struct sv_peer *find_peer(struct sv_signers *signers, const struct sv_signer *signer)
{
	struct sv_error err;

	if (!signers->has_peers && !sv_folder_load_peers(&signers->peers, &err))
		sv_warn("%s; signers are shown by fingerprint", err.cause);
	signers->has_peers = true;
	return sv_peers_find_call_key(&signers->peers, signer->call);
}

static struct sv_signer_name name_of(struct sv_signers *signers, const struct sv_keyring *keyring,
                                     const struct sv_signer *signer)
{
	const struct sv_peer *peer = find_peer(signers, signer);
	struct sv_signer shown = *signer;
	struct sv_signer_name name;

	if (peer && sv_signer_is(signer, &peer->key)) {
		snprintf(name.id, sizeof name.id, "%s", peer->name);
		snprintf(name.label, sizeof name.label, "%s", peer->name);
		return name;
	}

	/* A saved peer's fingerprint is not lent to a signing key other than the saved one. */
	bool is_own = is_self(keyring, signer);
	shown.call_is_proven = is_own || (signer->call_is_proven && !peer);
	sv_signer_text(name.id, &shown);
	if (is_own)
		snprintf(name.label, sizeof name.label, "you");
	else
		snprintf(name.label, sizeof name.label, "the unknown key %s", name.id);
	return name;
}

void sv_signers_name(struct sv_signers *signers, const struct sv_keyring *keyring,
                     struct sv_task *task)
{
	if (task->job.summary.signature_holds)
		task->signer = name_of(signers, keyring, &task->header.details.signer);
}

bool sv_signers_check(struct sv_signers *signers, struct sv_keyring *keyring,
                      struct sv_batch *batch, const struct sv_task *task, struct sv_error *err)
{
	const struct sv_signer *signer = &task->header.details.signer;
	const char *wanted = sv_args_nth(batch->args, "from", 1) ? "any of those named"
	                     : signers->allows_self              ? "you"
	                                            : sv_args_value(batch->args, "from");

	if (!wanted)
		return true;
	if (!task->header.details.is_signed)
		return sv_fail(
			err, SV_EXIT_AUTH,
			"anyone could have made it; its author can send it again with --sign",
			"%s is not signed, so it is not known to be from %s", task->job.in.name,
			wanted);
	if (signers->allows_self && !sv_keyring_need_identity(keyring, batch, err))
		return false;
	if (signers->allows_self && is_self(keyring, signer))
		return true;
	for (size_t i = 0; i < signers->allowed_count; i++)
		if (sv_signer_is(signer, &signers->allowed[i]))
			return true;
	return sv_fail(err, SV_EXIT_AUTH,
	               "do not trust it; if their key is new, or from svoice 1.0, save it again",
	               "%s is not signed by %s: it claims to be from %s", task->job.in.name, wanted,
	               name_of(signers, keyring, signer).label);
}

void sv_signers_free(struct sv_signers *signers)
{
	sv_peers_free(&signers->peers);
	free(signers->allowed);
}
