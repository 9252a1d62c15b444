#include "engine/report.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "engine/endpoint.h"

#define LEVEL_FLOOR 1e-5f
#define UPGRADE "whoever has the older svoice should install a newer one"
#define LATER "try again later"

struct svoice_peer sv_report_unknown_peer(void)
{
	struct svoice_peer peer = { .cipher = "", .codec = "" };

	peer.codec_kbit_per_s = peer.wire_kbit_per_s = peer.frame_ms = peer.setup_ms = NAN;
	peer.level_db = peer.delay_ms = peer.round_trip_ms = peer.drift_ppm = NAN;
	peer.loss_percent = peer.recent_loss_percent = peer.recent_sent_loss_percent = NAN;
	return peer;
}

double sv_report_decibels(float level)
{
	return 20 * log10f(SV_MAX(level, LEVEL_FLOOR));
}

static void add_devices(struct svoice_stats *stats, struct sv_voice *voice)
{
	struct sv_voice_status status = sv_voice_status(voice);

	stats->level_db = sv_report_decibels(status.level);
	stats->has_lost_microphone = status.microphone.is_lost;
	stats->has_lost_speaker = status.speaker.is_lost;
	stats->microphone_xruns = status.microphone.xruns;
	stats->speaker_xruns = status.speaker.xruns;
}

static void add_dropped(struct svoice_stats *stats, const struct svoice *endpoint)
{
	struct sv_channel_stats now = sv_channel_stats(endpoint->channel);
	const struct sv_channel_stats *before = &endpoint->counted_before;

	stats->malformed = now.malformed - before->malformed;
	stats->stray = now.stray - before->stray + endpoint->stray_wrappers;
	stats->forged = now.forged - before->forged;
	stats->replayed = now.replayed - before->replayed;
	stats->throttled = now.throttled - before->throttled;
}

void sv_report_stats(struct svoice *endpoint, struct sv_stats_copy *copy)
{
	const struct sv_call *call = &endpoint->call;
	struct sv_voice *voice = sv_media_voice(&endpoint->media);
	struct svoice_stats *stats = &copy->stats;

	memset(copy, 0, sizeof *copy);
	stats->call = call->id;
	stats->state = call->state;
	stats->seconds = call->id ? sv_seconds(sv_now() - call->since) : NAN;
	stats->is_incoming = call->is_incoming;
	stats->is_group = call->group.is_group;
	stats->is_muted = endpoint->is_muted;
	stats->is_finishing = endpoint->summary.call != 0;
	stats->level_db = NAN;
	if (voice)
		add_devices(stats, voice);
	if (endpoint->channel)
		add_dropped(stats, endpoint);
	for (struct sv_call_peer *peer = endpoint->peers; peer; peer = peer->next) {
		if (!sv_peer_is_in_call(peer) || stats->peer_count == SVOICE_PEERS_MAX)
			continue;
		sv_peer_measure(endpoint, peer);
		copy->peers[stats->peer_count++] = peer->shown;
	}
}

void sv_report_event(struct svoice *endpoint, const struct svoice_event *event)
{
	struct sv_stats_copy copy;

	sv_report_stats(endpoint, &copy);
	sv_events_put(&endpoint->events, event, &copy);
	endpoint->has_changed = true;
	endpoint->report_at = 0; /* the statistics are never older than an event */
}

void sv_report_peer(struct svoice *endpoint, enum svoice_event_kind kind,
                    const struct svoice_peer *peer)
{
	sv_report_event(endpoint, &(struct svoice_event){ .kind = kind, .peer = peer });
}

void sv_report_problem(struct svoice *endpoint, enum svoice_event_kind kind,
                       const struct sv_error *problem)
{
	struct svoice_error error;

	sv_error_export(&error, problem);
	sv_report_event(endpoint, &(struct svoice_event){ .kind = kind, .error = &error });
}

void sv_report_notice(struct svoice *endpoint, const char *format, ...)
{
	char text[PATH_MAX];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	sv_report_event(endpoint,
	                &(struct svoice_event){ .kind = SVOICE_EVENT_NOTICE, .text = text });
}

void sv_report_ending(struct svoice *endpoint, enum svoice_event_kind kind,
                      const struct svoice_peer *peer, const struct sv_ending *ending)
{
	struct svoice_error error;

	sv_error_export(&error, &ending->error);
	sv_report_event(endpoint, &(struct svoice_event){ .kind = kind,
	                                                  .reason = ending->reason,
	                                                  .peer = peer,
	                                                  .error = error.kind ? &error : NULL });
}

/* ---- Endings ---- */

/* `cause` follows the other end's name. */
static const struct {
	enum svoice_reason reason;
	enum sv_exit status;
	const char *cause, *remedy;
} endings[] = {
	[SV_END_HUNG_UP] = { SVOICE_HUNG_UP, SV_EXIT_OK, "", "" },
	[SV_END_PEER_HUNG_UP] = { SVOICE_PEER_HUNG_UP, SV_EXIT_OK, "", "" },
	[SV_END_REJECTED] = { SVOICE_DECLINED, SV_EXIT_NETWORK, "declined the call", LATER },
	[SV_END_BUSY] = { SVOICE_BUSY, SV_EXIT_NETWORK, "is busy with another call", LATER },
	[SV_END_FULL] = { SVOICE_FULL, SV_EXIT_NETWORK, "has a call of eight, which is full",
	                  "try again when someone has left" },
	[SV_END_REMOVED] = { SVOICE_REMOVED, SV_EXIT_NETWORK, "removed you from the call", "" },
	[SV_END_UNREACHABLE] = { SVOICE_UNREACHABLE, SV_EXIT_NETWORK, "does not answer",
	                         "check the address and port, that svoice listen is running there, "
	                         "and that its firewall lets UDP in; behind NAT, use svoice pair" },
	[SV_END_NO_ANSWER] = { SVOICE_NO_ANSWER, SV_EXIT_NETWORK, "rang, but nobody answered",
	                       LATER },
	[SV_END_TIMED_OUT] = { SVOICE_TIMED_OUT, SV_EXIT_NETWORK,
	                       "is gone: nothing arrives from it any more",
	                       "check both networks, then call again" },
	[SV_END_NOT_HEARD] = { SVOICE_NOT_HEARD, SV_EXIT_NETWORK,
	                       "gave up, because none of your packets arrived there",
	                       "check the firewalls on the way from you to them" },
	[SV_END_REPLACED] = { SVOICE_REPLACED, SV_EXIT_NETWORK,
	                      "fell silent, and a new call has come", "" },
	[SV_END_OTHER_VERSION] = { SVOICE_OTHER_VERSION, SV_EXIT_FAILURE,
	                           "speaks another version of the protocol", UPGRADE },
	[SV_END_DOWNGRADE] = { SVOICE_OTHER_VERSION, SV_EXIT_AUTH,
	                       "is known to speak protocol 2, but only protocol 1 gets through",
	                       "someone may be in the middle; try from another network, or ask "
	                       "whether they have gone back to svoice 1.0" },
	[SV_END_SMALL_PATH] = { SVOICE_UNREACHABLE, SV_EXIT_NETWORK,
	                        "answers small datagrams, but the path drops large ones",
	                        "raise the MTU on the way, as of a VPN; or else " UPGRADE },
	[SV_END_WRONG_KEY] = { SVOICE_WRONG_KEY, SV_EXIT_AUTH, "answered with ANOTHER KEY",
	                       "someone may be in the middle; ask for a new invitation or key" },
	[SV_END_REFUSED_SUITE] = { SVOICE_REFUSED_CIPHER, SV_EXIT_FAILURE, "refused the cipher",
	                           "give both ends the same --cipher" },
	[SV_END_REFUSED_TERMS] = { SVOICE_REFUSED_TERMS, SV_EXIT_FAILURE,
	                           "cannot use this codec or packet size",
	                           "try a lower --bitrate or --frames-per-packet; in a group, all "
	                           "or "
	                           "none must ask for music; or else " UPGRADE },
	[SV_END_WRONG_OPENING] = { SVOICE_WRONG_OPENING, SV_EXIT_AUTH,
	                           "broke its commitment to the verification words",
	                           "someone may be in the middle; try from another network" },
	[SV_END_PROTOCOL] = { SVOICE_BROKEN_PROTOCOL, SV_EXIT_FAILURE, "broke the protocol",
	                      UPGRADE },
	[SV_END_NO_MEMORY] = { SVOICE_NO_MEMORY, SV_EXIT_FAILURE, "was cut off: out of memory here",
	                       "close other programs and try again" },
};

static void explain_wrong_key(const struct sv_call_peer *peer, const struct sv_event *event,
                              struct sv_error *err)
{
	const char *saved = peer->target.peer.name, *whom = sv_peer_title(&peer->shown);
	struct sv_fingerprint expected = sv_fingerprint_of(peer->target.peer.key.call);
	char found[SV_FINGERPRINT_TEXT_SIZE];

	sv_fingerprint_text(found, &event->fingerprint);
	if (!*saved) {
		sv_error_set(err, SV_EXIT_AUTH, endings[SV_END_WRONG_KEY].remedy,
		             "%s answered with another key than %s: %s", whom,
		             peer->target.is_invitation ? "the code names" : "was expected", found);
		return;
	}
	if (sv_fingerprint_equal(&expected, &event->fingerprint))
		sv_error_set(err, SV_EXIT_AUTH, "",
		             "THE KEY HAS CHANGED: %s did not prove the saved ML-KEM key", saved);
	else
		sv_error_set(err, SV_EXIT_AUTH, "",
		             "THE KEY HAS CHANGED: %s answered with %s, not with the saved key",
		             saved, found);
	sv_error_advise(err,
	                "someone may be in the middle. If they really have a new key, run svoice "
	                "peers remove %s, call the address and compare the words",
	                saved);
}

struct sv_ending sv_ending_of(const struct svoice *endpoint, const struct sv_call_peer *peer,
                              const struct sv_event *event)
{
	enum sv_end_reason reason = event->reason;
	const struct sv_suite *ours = endpoint->settings.preferences.suite;
	struct sv_ending ending = { .reason = endings[reason].reason, .told = reason };
	char detail[96] = "";

	if (endings[reason].status == SV_EXIT_OK)
		return ending;
	if (reason == SV_END_OTHER_VERSION)
		snprintf(detail, sizeof detail, " (%u)%s", event->protocol,
		         event->protocol == 1 ? ", which has no group calls" : "");
	else if (reason == SV_END_REFUSED_SUITE)
		snprintf(detail, sizeof detail, " %s", (ours ? ours : SV_SUITE_DEFAULT)->name);
	sv_error_set(&ending.error, endings[reason].status, endings[reason].remedy, "%s %s%s",
	             sv_peer_title(&peer->shown), endings[reason].cause, detail);
	if (reason == SV_END_WRONG_KEY)
		explain_wrong_key(peer, event, &ending.error);
	if (reason == SV_END_UNREACHABLE)
		sv_paths_explain(endpoint->paths, peer->search, &ending.error);
	return ending;
}

struct sv_ending sv_ending_by_failure(const struct sv_error *failure)
{
	return (struct sv_ending){ SVOICE_FAILED, SV_END_HUNG_UP, *failure };
}

static const char *why_refused(const struct sv_event *event)
{
	switch (event->reason) {
	case SV_END_BUSY:
		return "you are on another call";
	case SV_END_FULL:
		return "the call is full";
	case SV_END_WRONG_KEY:
		return "it has another key than the one you expect";
	case SV_END_DOWNGRADE:
		return "it claims a pinned peer's key in protocol 1; someone may be in the middle";
	case SV_END_UNREACHABLE:
		return "its packets arrive here, but yours do not arrive there";
	case SV_END_REFUSED_SUITE:
		return "it wants a cipher that this svoice does not have";
	default:
		return "it wants a codec or packet size that this call cannot use";
	}
}

struct sv_ending sv_ending_of_refusal(const struct sv_event *event)
{
	enum sv_end_reason reason = event->reason;
	struct sv_ending ending = { .reason = endings[reason].reason, .told = reason };
	enum sv_exit status = endings[reason].status;
	const char *remedy = endings[reason].remedy;

	if (reason == SV_END_OTHER_VERSION)
		sv_error_set(&ending.error, status, remedy,
		             "it speaks version %u of the protocol%s", event->protocol,
		             event->protocol == 1 ? ", which has no group calls" : "");
	else if (reason == SV_END_REFUSED_SUITE && event->suite)
		sv_error_set(&ending.error, status, remedy, "it wants --cipher %s",
		             event->suite->name);
	else
		sv_error_set(&ending.error, status, remedy, "%s", why_refused(event));
	return ending;
}
