#include <stdio.h>

#include "base/text.h"
#include "cli/args.h"
#include "cli/commands.h"
#include "cli/json.h"
#include "cli/print.h"
#include "keys/identity.h"

static void print_identity(const struct sv_identity *identity, const struct sv_args *args)
{
	char fingerprint[SV_FINGERPRINT_TEXT_SIZE], for_files[SV_FINGERPRINT_TEXT_SIZE];
	char key[SV_PUBLIC_KEY_TEXT_SIZE];

	sv_public_key_fingerprint_text(fingerprint, &identity->public_key);
	sv_file_fingerprint_text(for_files, &identity->public_key);
	sv_public_key_text(key, &identity->public_key);
	if (sv_args_has(args, "json")) {
		struct sv_json json = sv_json_begin();

		sv_json_string(&json, "fingerprint", fingerprint);
		sv_json_string(&json, "file_fingerprint", for_files);
		sv_json_string(&json, "path", identity->path);
		sv_json_string(&json, "public_key", key);
		sv_json_end(&json);
	} else if (sv_args_has(args, "export")) {
		puts(key);
	} else {
		printf("Fingerprint: %s\nFor files:   %s\nSecret key:  ", fingerprint, for_files);
		sv_write_escaped(stdout, identity->path);
		putchar('\n');
	}
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	struct sv_identity *identity =
		sv_identity_open(sv_args_value(args, "identity"), SV_IDENTITY_CREATE, err);

	if (!identity)
		return false;
	if (identity->is_new)
		sv_say("Made a new identity in %s. Back it up: files encrypted to you need it.",
		       identity->path);
	if (identity->warning[0])
		sv_warn("%s", identity->warning);
	print_identity(identity, args);
	sv_identity_free(identity);
	return true;
}

static const struct sv_option options[] = {
	{ "export", 0, NULL, "write your public key, which is safe to give to anyone" },
	{ 0 },
};

const struct sv_command sv_command_id = {
	.name = "id",
	.operands = "",
	.summary = "show your fingerprint, or export your public key",
	.details =
		"Your identity is made on first use. Whoever has your public key can save you as "
		"a\n"
		"peer and encrypt files to you.\n\n"
		"Examples:\n"
		"  svoice id                      your fingerprint, and where your secret key is\n"
		"  svoice id --export > ada.pub   a file to send to others\n"
		"  svoice id -i work.key          make or show a second identity\n",
	.option_groups = { options, sv_identity_options },
	.run = run,
};
