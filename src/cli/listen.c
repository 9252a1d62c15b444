#include "audio/device.h"
#include "cli/call/loop.h"
#include "cli/commands.h"
#include "cli/identity.h"
#include "cli/voice_options.h"
#include "net/address.h"
#include "net/udp.h"

static const struct sv_option options[] = {
	{ "auto-answer", 0, "NAME,...", "answer these saved peers, or anyone, without asking" },
	{ "group", 0, NULL, "let callers who are answered join the running call" },
	{ "silent", 0, NULL, "no reply at all to anyone who lacks your public key" },
	{ "once", 0, NULL, "exit after one call" },
	{ "invite", 0, NULL, "make a code for one call through NAT" },
	{ "mirror", 0, NULL, "send callers their own voice back, for svoice latency HOST" },
	{ 0 },
};

static bool make_plan(struct sv_call_loop *loop, const struct sv_args *args, struct sv_error *err)
{
	struct svoice_config *config = &loop->settings.endpoint;
	bool mirrors = config->flags & SVOICE_MIRROR;

	loop->listens = true;
	loop->is_inviting = sv_args_has(args, "invite");
	config->auto_answer = sv_args_value(args, "auto-answer");
	if (!config->auto_answer && mirrors) /* it has no microphone to guard */
		config->auto_answer = "anyone";
	if (mirrors && (config->input_file || config->output_file || config->record_folder ||
	                strcmp(config->capture, SV_DEVICE_NONE) != 0 ||
	                strcmp(config->playback, SV_DEVICE_NONE) != 0))
		return sv_fail(err, SV_EXIT_USAGE, "leave them out",
		               "a mirror uses no devices or files");
	if (!loop->is_inviting)
		return !sv_args_has(args, "via") ||
		       sv_fail(err, SV_EXIT_USAGE, "add --invite", "--via is for invitations");
	if (config->flags & SVOICE_SILENT)
		return sv_fail(err, SV_EXIT_USAGE, "leave out one of them",
		               "--invite is for callers who lack your key, whom --silent ignores");
	return sv_call_settings_read_via(&loop->settings, args, err);
}

/* So that a port in use is told of before a passphrase is asked for or a device is tried. */
static bool can_bind(const char *text, struct sv_error *err)
{
	struct sv_address address;
	struct sv_transport *udp =
		sv_address_for_listening(&address, text, err) ? sv_udp_open(&address, err) : NULL;

	sv_transport_close(udp);
	return udp != NULL;
}

static bool start(struct sv_call_loop *loop, const char *address, struct sv_error *err)
{
	struct svoice_error error;

	return (loop->is_inviting ? svoice_invite : svoice_listen)(loop->endpoint, address,
	                                                           &error) ||
	       sv_error_import(err, &error);
}

static bool run(const struct sv_args *args, struct sv_error *err)
{
	struct sv_call_loop loop = { .endpoint = NULL };
	bool ok = sv_call_loop_init(&loop, args, err) && make_plan(&loop, args, err) &&
	          (loop.settings.endpoint.proxy || (loop.is_inviting && !args->operand_count) ||
	           can_bind(args->operands[0], err)) &&
	          sv_call_loop_open(&loop, args, err) && start(&loop, args->operands[0], err) &&
	          sv_call_loop_run(&loop, err);

	return sv_call_loop_close(&loop, ok, err);
}

const struct sv_command sv_command_listen = {
	.name = "listen",
	.operands = "[[ADDR:]PORT]",
	.operands_max = 1,
	.summary = "wait for calls",
	.details =
		"The default is UDP port 7864 on every address, and each saved peer's server.\n"
		"Keys: a answers, d declines, m mutes, v confirms the words, h hangs up, q quits,\n"
		": takes a command. Without a terminal, standard input takes commands as lines:\n"
		"answer, decline, mute, unmute, verify NAME, call NAME, add NAME, remove NAME,\n"
		"volume [NAME] DB, play FILE, status, reply CODE, hangup, quit.\n\n"
		"Examples:\n"
		"  svoice listen\n"
		"  svoice listen --auto-answer alice,bob --group --muted <>talk.fifo\n"
		"  svoice listen --invite --via stun:stun.example.org\n",
	.option_groups = { options, sv_device_options, sv_call_options, sv_codec_options,
	                   sv_link_options, sv_identity_options, sv_unlock_options, sv_impl_options,
	                   sv_config_options },
	.run = run,
};
