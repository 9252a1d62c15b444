/* What svoice server tells Mosquitto and coturn. The files are in the current folder. */
#pragma once

#include <limits.h>

#include "base/error.h"
#include "net/path.h"

#define SV_MOSQUITTO_CONFIG "mosquitto.conf"
#define SV_COTURN_CONFIG "coturn.conf"
#define SV_SWEEP_SOCKET "sweep.socket"

/* Makes `path` absolute, without following links: renewing a certificate moves one. */
SV_MUST_USE bool sv_server_config_path(char absolute[static PATH_MAX], const char *path,
                                       struct sv_error *err);

/* Writes them all afresh. */
SV_MUST_USE bool sv_server_config_write(const struct sv_address *local, const char *certificate,
                                        const char *key, struct sv_error *err);
