#include "engine/mail_watcher.h"

#include <stdio.h>

#include "engine/mailbox.h"
#include "engine/report.h"

#define PAUSE (200 * SV_MS) /* between rounds, since a server can send notices at will */
#define RETRY_MIN (10 * SV_SECOND)
#define INTERVAL_MAX (3600 * SV_SECOND) /* so that what is about to expire is uploaded again */

enum {
	SERVERS_MAX = 16,
	NEWS_MAX = 8,
};

struct news {
	enum svoice_event_kind kind;
	char name[SV_PEER_NAME_SIZE], fingerprint[SV_FINGERPRINT_TEXT_SIZE];
	char text[PATH_MAX];
	double seconds;
	struct sv_error problem;
};

/* Returns whether to go on. */
static bool pause_for(const struct sv_mail_watcher *watcher, sv_time duration)
{
	struct pollfd stop = { .fd = watcher->should_stop.fd, .events = POLLIN };

	sv_poll_until(&stop, 1, sv_now() + duration);
	return !stop.revents;
}

static void post(struct sv_mail_watcher *watcher, struct news *news, const struct sv_peer *peer)
{
	if (peer) {
		snprintf(news->name, sizeof news->name, "%s", peer->name);
		sv_public_key_fingerprint_text(news->fingerprint, &peer->key);
	}
	while (!sv_ring_write(&watcher->news, news, 1) && pause_for(watcher, PAUSE))
		continue;
	sv_wakeup_signal(watcher->when_news);
}

static void on_received(void *context, const struct sv_peer *from, const struct sv_message *message)
{
	struct news news = { .kind = SVOICE_EVENT_MESSAGE, .seconds = message->seconds };

	snprintf(news.text, sizeof news.text, "%s", message->path);
	post(context, &news, from);
}

static void on_delivered(void *context, const struct sv_peer *to, const struct sv_outgoing *message)
{
	struct news news = { .kind = SVOICE_EVENT_DELIVERED };

	snprintf(news.text, sizeof news.text, "%s", sv_message_id_text(&message->id).text);
	post(context, &news, to);
}

static void on_problem(void *context, const struct sv_error *problem)
{
	post(context, &(struct news){ .kind = SVOICE_EVENT_WARNING, .problem = *problem }, NULL);
}

/* The listener itself tells of a server that is out of reach or has the wrong certificate. */
static bool exchange(struct sv_mail_watcher *watcher, const struct sv_server *server)
{
	const struct svoice_config *config = &watcher->settings->config;
	struct sv_mailbox mailbox = { .store = { config->message_folder,
		                                 watcher->settings->identity },
		                      .server = config->server,
		                      .proxy = config->proxy,
		                      .cancel_fd = watcher->should_stop.fd,
		                      .only_server = server,
		                      .context = watcher,
		                      .received = on_received,
		                      .delivered = on_delivered,
		                      .problem = on_problem };
	struct sv_peers peers;
	struct sv_error err;
	bool ok = sv_peers_load(&peers, config->peers_path, &err) &&
	          sv_mailbox_exchange(&mailbox, peers.peers, peers.count, &err);

	if (!ok && mailbox.servers_failed == 0 && pause_for(watcher, 0))
		on_problem(watcher, &err);
	sv_peers_free(&peers);
	return ok;
}

static bool serve_notices(struct sv_mail_watcher *watcher)
{
	struct sv_server servers[SERVERS_MAX];
	size_t count = sv_ring_read(&watcher->servers, servers, SERVERS_MAX);
	bool ok = true;

	if (atomic_exchange(&watcher->wants_all, false))
		return exchange(watcher, NULL);
	for (size_t i = 0; i < count; i++) {
		size_t first = 0;

		while (!sv_server_equal(&servers[first], &servers[i]))
			first++;
		if (first == i && !exchange(watcher, &servers[i]))
			ok = false;
	}
	return ok;
}

static void *run(void *argument)
{
	struct sv_mail_watcher *watcher = argument;
	struct pollfd fds[] = { { .fd = watcher->has_work.fd, .events = POLLIN },
		                { .fd = watcher->should_stop.fd, .events = POLLIN } };
	sv_time all_due = sv_now() + INTERVAL_MAX, retry = RETRY_MIN;

	for (;;) {
		sv_poll_until(fds, SV_COUNT(fds), all_due);
		if (fds[1].revents)
			return NULL;
		sv_wakeup_clear(&watcher->has_work);
		if (sv_now() >= all_due) {
			watcher->wants_all = true;
			all_due = sv_now() + INTERVAL_MAX;
		}
		if (serve_notices(watcher)) {
			retry = RETRY_MIN;
		} else {
			all_due = SV_MIN(all_due, sv_now() + retry);
			retry = SV_MIN(2 * retry, INTERVAL_MAX);
		}
		pause_for(watcher, PAUSE);
	}
}

bool sv_mail_watcher_start(struct sv_mail_watcher *watcher, const struct sv_settings *settings,
                           const struct sv_wakeup *when_news, struct sv_error *err)
{
	watcher->settings = settings;
	watcher->when_news = when_news;
	if (!sv_ring_init(&watcher->servers, sizeof(struct sv_server), SERVERS_MAX) ||
	    !sv_ring_init(&watcher->news, sizeof(struct news), NEWS_MAX))
		return sv_fail_memory(err);
	return sv_wakeup_open(&watcher->has_work, err) &&
	       sv_wakeup_open(&watcher->should_stop, err) &&
	       sv_thread_start(&watcher->thread, "mail", run, watcher, err);
}

void sv_mail_watcher_check(struct sv_mail_watcher *watcher, const struct sv_server *server)
{
	if (!watcher->thread.is_running)
		return;
	if (!server || !sv_ring_write(&watcher->servers, server, 1))
		watcher->wants_all = true;
	sv_wakeup_signal(&watcher->has_work);
}

static void report(const struct news *news, struct svoice *endpoint)
{
	struct svoice_peer peer = sv_report_unknown_peer();

	peer.trust = SVOICE_TRUST_VERIFIED;
	snprintf(peer.name, sizeof peer.name, "%s", news->name);
	snprintf(peer.fingerprint, sizeof peer.fingerprint, "%s", news->fingerprint);
	sv_report_event(endpoint,
	                &(struct svoice_event){ news->kind, .peer = &peer, .text = news->text,
	                                        .seconds = news->seconds });
}

void sv_mail_watcher_report(struct sv_mail_watcher *watcher, struct svoice *endpoint)
{
	struct news news;

	while (watcher->news.items && sv_ring_read(&watcher->news, &news, 1)) {
		if (news.kind == SVOICE_EVENT_WARNING)
			sv_report_problem(endpoint, news.kind, &news.problem);
		else
			report(&news, endpoint);
	}
}

void sv_mail_watcher_stop(struct sv_mail_watcher *watcher)
{
	if (watcher->thread.is_running)
		sv_wakeup_signal(&watcher->should_stop);
	sv_thread_join(&watcher->thread);
	sv_wakeup_close(&watcher->has_work);
	sv_wakeup_close(&watcher->should_stop);
	sv_ring_free(&watcher->servers);
	sv_ring_free(&watcher->news);
}
