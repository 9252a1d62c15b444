#include "cli/session/ending.h"

#include <stdio.h>

#define UPGRADE "whoever has the older svoice should install a newer one"

/* `cause` follows the other end's name. */
static const struct {
	const char *name;
	enum sv_exit status;
	const char *cause, *remedy;
} endings[] = {
	[SV_END_HUNG_UP] = { "hung_up", SV_EXIT_OK, "", "" },
	[SV_END_PEER_HUNG_UP] = { "peer_hung_up", SV_EXIT_OK, "", "" },
	[SV_END_REJECTED] = { "declined", SV_EXIT_NETWORK, "declined the call", "try again later" },
	[SV_END_BUSY] = { "busy", SV_EXIT_NETWORK, "is busy with another call", "try again later" },
	[SV_END_FULL] = { "full", SV_EXIT_NETWORK, "has no room in the call", "try again later" },
	[SV_END_REMOVED] = { "removed", SV_EXIT_NETWORK, "removed you from the call", "" },
	[SV_END_DOWNGRADE] = { "downgrade", SV_EXIT_AUTH,
	                       "speaks protocol 2, but only protocol 1 gets through",
	                       "someone may be in the middle; try from another network" },
	[SV_END_SMALL_PATH] = { "unreachable", SV_EXIT_NETWORK,
	                        "answers small datagrams, but not those of 1,120 bytes", UPGRADE },
	[SV_END_UNREACHABLE] = { "unreachable", SV_EXIT_NETWORK, "does not answer",
	                         "check the address and port, that svoice listen is running there, "
	                         "and "
	                         "that its firewall lets UDP in; behind NAT, use svoice listen "
	                         "--invite" },
	[SV_END_NO_ANSWER] = { "no_answer", SV_EXIT_NETWORK, "rang, but nobody answered",
	                       "try again later" },
	[SV_END_TIMED_OUT] = { "timed_out", SV_EXIT_NETWORK,
	                       "is gone: nothing arrives from it any more",
	                       "check both networks, then call again" },
	[SV_END_NOT_HEARD] = { "not_heard", SV_EXIT_NETWORK,
	                       "gave up, because none of your packets arrived there",
	                       "check the firewalls on the way from you to them" },
	[SV_END_REPLACED] = { "replaced", SV_EXIT_NETWORK, "fell silent, and a new call has come",
	                      "" },
	[SV_END_OTHER_VERSION] = { "other_version", SV_EXIT_FAILURE,
	                           "speaks another version of the protocol", UPGRADE },
	[SV_END_WRONG_KEY] = { "wrong_key", SV_EXIT_AUTH, "answered with ANOTHER KEY",
	                       "someone may be in the middle; ask for a new invitation" },
	[SV_END_REFUSED_SUITE] = { "refused_cipher", SV_EXIT_FAILURE, "refused the cipher",
	                           "give both ends the same --cipher" },
	[SV_END_REFUSED_TERMS] = { "refused_terms", SV_EXIT_FAILURE,
	                           "cannot use this codec or packet size",
	                           "try a lower --bitrate or --frames-per-packet; or "
	                           "else " UPGRADE },
	[SV_END_WRONG_OPENING] = { "wrong_opening", SV_EXIT_AUTH,
	                           "broke its commitment to the verification words",
	                           "someone may be in the middle; try from another network" },
	[SV_END_PROTOCOL] = { "protocol", SV_EXIT_FAILURE, "broke the protocol", UPGRADE },
	[SV_END_NO_MEMORY] = { "no_memory", SV_EXIT_FAILURE, "was cut off: out of memory here",
	                       "close other programs and try again" },
};

const char *sv_ending_name(enum sv_end_reason reason)
{
	return endings[reason].name;
}

static void explain_wrong_key(const struct sv_event *ended, const struct sv_ending_context *context,
                              struct sv_error *err)
{
	char found[SV_FINGERPRINT_TEXT_SIZE];

	sv_fingerprint_text(found, &ended->fingerprint);
	sv_error_set(err, SV_EXIT_AUTH, endings[SV_END_WRONG_KEY].remedy,
	             context->saved_name
	                     ? "THE KEY HAS CHANGED: %s answered with %s, not with the saved key"
	                     : "%s answered with another key than the code names: %s",
	             context->whom, found);
	if (context->saved_name)
		sv_error_advise(err,
		                "someone may be in the middle. If they really have a new key, run "
		                "svoice peers remove %s, call the address and compare the words",
		                context->saved_name);
}

bool sv_ending_explain(const struct sv_event *ended, const struct sv_ending_context *context,
                       struct sv_error *err)
{
	enum sv_end_reason reason = ended->reason;
	const struct sv_suite *ours =
		context->preferences->suite ? context->preferences->suite : SV_SUITE_DEFAULT;
	char detail[SV_ENDING_TEXT_SIZE] = "";

	if (endings[reason].status == SV_EXIT_OK)
		return true;
	if (reason == SV_END_OTHER_VERSION)
		snprintf(detail, sizeof detail, " (%u)", ended->protocol);
	else if (reason == SV_END_REFUSED_SUITE)
		snprintf(detail, sizeof detail, " %s", ours->name);
	else if (reason == SV_END_UNREACHABLE && context->send_error)
		snprintf(detail, sizeof detail, " (sending fails: %s)",
		         strerror(context->send_error));
	sv_error_set(err, endings[reason].status, endings[reason].remedy, "%s %s%s", context->whom,
	             endings[reason].cause, detail);
	if (reason == SV_END_WRONG_KEY)
		explain_wrong_key(ended, context, err);
	return false;
}

const char *sv_ending_why_turned_away(char text[static SV_ENDING_TEXT_SIZE],
                                      const struct sv_event *event)
{
	switch (event->reason) {
	case SV_END_BUSY:
		return "you are on another call";
	case SV_END_WRONG_KEY:
		return "it has another key than the one you expect";
	case SV_END_UNREACHABLE:
		return "its packets arrive here, but yours do not arrive there";
	case SV_END_OTHER_VERSION:
		snprintf(text, SV_ENDING_TEXT_SIZE, "it speaks version %u of the protocol",
		         event->protocol);
		return text;
	case SV_END_REFUSED_SUITE:
		if (!event->suite)
			return "it wants a cipher that this svoice does not have";
		snprintf(text, SV_ENDING_TEXT_SIZE, "it wants --cipher %s", event->suite->name);
		return text;
	default:
		return "it wants a codec or packet size that this svoice cannot use";
	}
}
