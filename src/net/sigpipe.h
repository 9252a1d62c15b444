/* libmosquitto and GLib, when they set up, have the whole process ignore SIGPIPE. That is for the
 * program to decide, and our own threads block it. Between these two calls, which also keep other
 * threads' set-up out, any change to it is undone. */
#pragma once

#include <signal.h>

void sv_sigpipe_save(struct sigaction *saved);
void sv_sigpipe_restore(const struct sigaction *saved);
