/* Every command, in the order that --help lists them. Each is defined in the file of its name. */
#pragma once

#include "cli/command.h"

extern const struct sv_command sv_command_listen, sv_command_call, sv_command_send,
	sv_command_inbox, sv_command_pair, sv_command_server, sv_command_latency,
	sv_command_encrypt, sv_command_decrypt, sv_command_id, sv_command_peers, sv_command_devices,
	sv_command_bench;
