#include <stdio.h>

#include "base/text.h"
#include "cli/args.h"
#include "cli/commands.h"
#include "cli/identity.h"
#include "cli/json.h"
#include "cli/print.h"

static void print_identity(const struct sv_identity *identity, const struct sv_args *args)
{
	char fingerprint[SV_FINGERPRINT_TEXT_SIZE], for_files[SV_FINGERPRINT_TEXT_SIZE];
	char full[SV_FINGERPRINT_TEXT_SIZE], key[SV_PUBLIC_KEY_TEXT_SIZE];

	sv_public_key_fingerprint_text(fingerprint, &identity->public_key);
	sv_file_fingerprint_text(for_files, &identity->public_key);
	sv_full_fingerprint_text(full, &identity->public_key);
	sv_public_key_text(key, &identity->public_key);
	if (sv_args_has(args, "json")) {
		struct sv_json json = sv_json_begin();

		sv_json_string(&json, "fingerprint", fingerprint);
		sv_json_string(&json, "file_fingerprint", for_files);
		sv_json_string(&json, "full_fingerprint", full);
		sv_json_string(&json, "path", identity->path);
		sv_json_string(&json, "public_key", key);
		sv_json_end(&json);
	} else if (sv_args_has(args, "export")) {
		puts(key);
	} else {
		printf("Fingerprint: %s\nFor files:   %s\nAll keys:    %s\nSecret key:  ",
		       fingerprint, for_files, full);
		sv_write_escaped(stdout, identity->path);
		putchar('\n');
	}
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	bool protects = sv_args_has(args, "protect"), unprotects = sv_args_has(args, "unprotect");

	if (protects && unprotects)
		return sv_fail(err, SV_EXIT_USAGE, "--protect alone changes the passphrase",
		               "--protect and --unprotect cannot go together");
	struct sv_identity *identity = protects || unprotects
	                                       ? sv_cli_identity_protect(args, protects, err)
	                                       : sv_cli_identity(args, SV_NEED_SAVED, err);

	if (!identity)
		return false;
	if (identity->is_new)
		sv_say("Made a new identity in %s. Back it up: files encrypted to you need it.",
		       identity->path);
	if (protects)
		sv_say("Your identity is under the passphrase, and is lost without it.");
	if (protects && !identity->is_new)
		sv_say("Earlier copies, in backups or the disk's free space, are as they were.");
	if (unprotects)
		sv_say("Your identity has no passphrase: whoever reads the file can be you.");
	print_identity(identity, args);
	sv_identity_free(identity);
	return true;
}

static const struct sv_option options[] = {
	{ "export", 0, NULL, "write your public key, which is safe to give to anyone" },
	{ "protect", 0, NULL, "put a passphrase on your identity, or change it" },
	{ "unprotect", 0, NULL, "take the passphrase off" },
	{ 0 },
};

const struct sv_command sv_command_id = {
	.name = "id",
	.operands = "",
	.summary = "show your fingerprint, or export your public key",
	.details =
		"Your identity is made on first use. Whoever has your public key can save you as\n"
		"a peer and encrypt files to you. The fingerprint after \"All keys\" is the one "
		"to\n"
		"compare; someone who has svoice 1.0 sees only the two above it.\n\n"
		"Examples:\n"
		"  svoice id                      your fingerprint, and where your secret key is\n"
		"  svoice id --export > ada.pub   a file to send to others\n"
		"  svoice id -i work.key          make or show a second identity\n",
	.option_groups = { options, sv_identity_options, sv_unlock_options },
	.run = run,
};
