/* A listener's voice messages. A thread makes an exchange with a server whenever the listener has
 * connected to it or a notice comes from it, so an idle listener keeps no connection for them. All
 * here is for the network thread, and only stopping blocks. */
#pragma once

#include "base/ring.h"
#include "base/thread.h"
#include "engine/settings.h"
#include "net/server.h"

struct sv_mail_watcher {
	const struct sv_settings *settings;
	const struct sv_wakeup *when_news;
	struct sv_thread thread;
	struct sv_wakeup has_work, should_stop;
	struct sv_ring servers, news;
	atomic_bool wants_all;
};

/* Takes a zeroed watcher, which must stay where it is. Stop it whatever the result. */
SV_MUST_USE bool sv_mail_watcher_start(struct sv_mail_watcher *watcher,
                                       const struct sv_settings *settings,
                                       const struct sv_wakeup *when_news, struct sv_error *err);

/* These are harmless on a watcher that was not started. */

/* Asks for an exchange with `server`, or with NULL all. */
void sv_mail_watcher_check(struct sv_mail_watcher *watcher, const struct sv_server *server);

/* Turns what has happened into the endpoint's events. */
void sv_mail_watcher_report(struct sv_mail_watcher *watcher, struct svoice *endpoint);

void sv_mail_watcher_stop(struct sv_mail_watcher *watcher);
