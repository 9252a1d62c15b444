/* The folder of this user's keys, peers and settings: $XDG_CONFIG_HOME/svoice, by default in
 * ~/.config. */
#pragma once

#include <limits.h>

#include "keys/peers.h"

#define SV_IDENTITY_FILE "identity"
#define SV_PEERS_FILE "peers"
#define SV_CONFIG_FILE "config"
#define SV_MESSAGES_FOLDER "messages"
#define SV_USED_CODES_FILE "used-invitations"
#define SV_TURN_LOGIN_FILE "turn-credentials"

/* The path of the file `name` in it. Creates nothing. Fails, and leaves `path` empty, if the user
 * has no home. */
SV_MUST_USE bool sv_folder_path(char path[static PATH_MAX], const char *name, struct sv_error *err);

/* Makes the folders that lead to the file `path`, for their owner alone. */
SV_MUST_USE bool sv_folder_make(const char *path, struct sv_error *err);

/* The user's peer list; with no home, an empty one. Free `list` whatever the result. */
SV_MUST_USE bool sv_folder_load_peers(struct sv_peers *list, struct sv_error *err);

SV_MUST_USE bool sv_folder_save_peer(const struct sv_peer_change *change, struct sv_error *err);

/* Warns of each line that reads as a name and a host, but may be meant as a name of two words. */
void sv_folder_warn_of_doubtful_peers(const struct sv_peers *list);
