#include "cli/files/keyring.h"

#include <sodium.h>
#include <stdlib.h>

#include "cli/files/key_file.h"
#include "cli/files/passphrase.h"
#include "cli/identity.h"
#include "cli/print.h"
#include "crypto/rsa/pem.h"

#define TYPED_TRIES 3

static bool keep_identity(struct sv_keyring *keyring, struct sv_identity *identity)
{
	if (!identity)
		return false;
	keyring->keys[keyring->key_count++] =
		(struct sv_recipient_secret){ .type = SV_RECIPIENT_HYBRID, .identity = identity };
	return true;
}

static bool add_rsa(struct sv_keyring *keyring, const struct sv_key_file *file,
                    struct sv_error *err)
{
	struct sv_rsa_private *key = sodium_malloc(sizeof *key);

	if (!key)
		return sv_fail_memory(err);
	keyring->keys[keyring->key_count++] =
		(struct sv_recipient_secret){ .type = SV_RECIPIENT_RSA, .rsa = key };
	return sv_rsa_private_from_pem(key, file->text, file->len, file->name, err);
}

static bool add_file(struct sv_keyring *keyring, const char *path, const struct sv_args *args,
                     struct sv_error *err)
{
	struct sv_key_file file;

	if (!sv_key_file_read(&file, path, err))
		return false;

	bool ok = sv_key_file_unlock(&file, args, err) &&
	          (file.is_pem
	                   ? add_rsa(keyring, &file, err)
	                   : keep_identity(keyring, sv_identity_parse(file.text, file.name, err)));
	if (ok && file.is_exposed)
		sv_warn("others can read your secret key; run: chmod 600 %s", path);
	sv_key_file_free(&file);
	return ok;
}

bool sv_keyring_open(struct sv_keyring *keyring, const struct sv_args *args, struct sv_error *err)
{
	const char *path;

	keyring->keys = calloc(args->given_count + 1, sizeof *keyring->keys);
	if (!keyring->keys)
		return sv_fail_memory(err);
	for (size_t i = 0; (path = sv_args_nth(args, "identity", i)); i++)
		if (!add_file(keyring, path, args, err))
			return false;
	return true;
}

static bool fail_beyond_salvage(const struct sv_task *task, struct sv_error *err)
{
	return sv_fail(
		err, SV_EXIT_AUTH, "get another copy of it",
		"%s is damaged in its header, and what is left does not open with your secret",
		task->job.in.name);
}

static bool fail_wrong_key(const struct sv_keyring *keyring, const struct sv_args *args,
                           const struct sv_task *task, struct sv_error *err)
{
	size_t hybrid = sv_file_header_count(&task->header, SV_RECIPIENT_HYBRID);
	size_t rsa = sv_file_header_count(&task->header, SV_RECIPIENT_RSA);
	const char *name = task->job.in.name;

	if (task->header.is_damaged)
		return fail_beyond_salvage(task, err);
	if (hybrid + rsa == 0)
		return sv_fail(err, SV_EXIT_FAILURE, "upgrade svoice",
		               "%s is for a kind of key that is newer than this svoice", name);
	if (keyring->key_count == 0)
		return sv_fail(err, SV_EXIT_AUTH, "name the private key with -i KEY.pem",
		               "%s was encrypted to an RSA key", name);
	sv_error_set(err, SV_EXIT_AUTH, "", "wrong key: %s was not encrypted to %s", name,
	             keyring->key_count > 1          ? "any of these keys"
	             : sv_args_has(args, "identity") ? sv_args_value(args, "identity")
	                                             : "your key");
	sv_error_advise(err,
	                "it is for %zu svoice key%s and %zu RSA key%s%s; name yours with -i FILE",
	                hybrid, hybrid == 1 ? "" : "s", rsa, rsa == 1 ? "" : "s",
	                sv_passphrase_is_supplied(args) ? ", not for a passphrase" : "");
	return false;
}

bool sv_keyring_need_identity(struct sv_keyring *keyring, struct sv_batch *batch,
                              struct sv_error *err)
{
	if (keyring->key_count > 0)
		return true;
	if (keyring->why_no_identity.cause[0]) {
		*err = keyring->why_no_identity;
		return false;
	}
	if (!keep_identity(keyring, sv_cli_identity(batch->args, SV_NEED_EXISTING, err))) {
		keyring->why_no_identity = *err;
		return false;
	}
	sv_protected_paths_add(&batch->guard, keyring->keys[0].identity->path, "your secret key");
	return true;
}

enum sv_unlock sv_keyring_try(const struct sv_keyring *keyring, struct sv_task *task,
                              struct sv_error *err)
{
	struct sv_recipient_secret passphrase = { .type = SV_RECIPIENT_PASSPHRASE,
		                                  .passphrase = keyring->passphrase };
	enum sv_unlock result =
		sv_file_header_unlock(&task->header, &passphrase, task->job.in.name, err);

	for (size_t i = 0; i < keyring->key_count && result == SV_UNLOCK_NO_MATCH; i++)
		result = sv_file_header_unlock(&task->header, &keyring->keys[i], task->job.in.name,
		                               err);
	return result;
}

static bool unlock_with_keys(struct sv_keyring *keyring, struct sv_batch *batch,
                             struct sv_task *task, struct sv_error *err)
{
	if (sv_file_header_count(&task->header, SV_RECIPIENT_HYBRID) &&
	    !sv_keyring_need_identity(keyring, batch, err))
		return false;

	enum sv_unlock result = sv_keyring_try(keyring, task, err);
	return result == SV_UNLOCK_NO_MATCH ? fail_wrong_key(keyring, batch->args, task, err)
	                                    : result == SV_UNLOCKED;
}

/* The last file's passphrase is tried first. A supplied one is read only once. */
static bool unlock_with_passphrase(struct sv_keyring *keyring, struct sv_batch *batch,
                                   struct sv_task *task, struct sv_error *err)
{
	bool is_supplied = sv_passphrase_is_supplied(batch->args);
	unsigned tries = is_supplied ? !keyring->passphrase : TYPED_TRIES;
	enum sv_unlock result = sv_keyring_try(keyring, task, err);

	for (unsigned try = 0; try < tries && result == SV_UNLOCK_NO_MATCH; try++) {
		if (try > 0)
			sv_say("Wrong passphrase; try again.");
		else if (!is_supplied && batch->input_count > 1)
			sv_say("%s needs a passphrase.", task->job.in.name);
		sv_passphrase_free(keyring->passphrase);
		keyring->passphrase = sv_passphrase_get(batch->args, "Passphrase: ", false, err);
		if (!keyring->passphrase)
			return false;
		result = sv_keyring_try(keyring, task, err);
	}
	if (result != SV_UNLOCK_NO_MATCH)
		return result == SV_UNLOCKED;
	if (task->header.is_damaged)
		return fail_beyond_salvage(task, err);

	const char *oddity = sv_passphrase_oddity(keyring->passphrase);
	return sv_fail(err, SV_EXIT_AUTH,
	               oddity ? oddity : "check its capitals, and the keyboard's layout",
	               "wrong passphrase for %s", task->job.in.name);
}

bool sv_keyring_unlock(struct sv_keyring *keyring, struct sv_batch *batch, struct sv_task *task,
                       struct sv_error *err)
{
	if (sv_file_header_count(&task->header, SV_RECIPIENT_PASSPHRASE))
		return unlock_with_passphrase(keyring, batch, task, err);
	if (!unlock_with_keys(keyring, batch, task, err))
		return false;
	/* It could otherwise pass for the work of someone who knows the passphrase. */
	if (sv_passphrase_is_wanted(batch->args) && !sv_passphrase_is_for_identity(batch->args))
		sv_warn("%s opened with your key, not the passphrase: anyone who has your public "
		        "key could have made it",
		        task->job.in.name);
	return true;
}

void sv_keyring_free(struct sv_keyring *keyring)
{
	for (size_t i = 0; i < keyring->key_count; i++) {
		if (keyring->keys[i].type == SV_RECIPIENT_RSA)
			sodium_free(keyring->keys[i].rsa);
		else
			sv_identity_free((struct sv_identity *)keyring->keys[i].identity);
	}
	free(keyring->keys);
	sv_passphrase_free(keyring->passphrase);
}
