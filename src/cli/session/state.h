/* What is known of the present call: all that is shown or announced. */
#pragma once

#include "cli/session/party.h"
#include "engine/line.h"

enum sv_call_stage {
	SV_CALL_STAGE_IDLE,
	SV_CALL_STAGE_DIALLING,
	SV_CALL_STAGE_RINGING,
	SV_CALL_STAGE_TALKING,
};

struct sv_call_state {
	enum sv_call_stage stage;
	sv_call_number number;
	bool is_incoming;
	sv_time began_at, connected_at, ended_at;

	struct sv_party party;
	char words[SV_WORDS_SIZE];
	struct sv_terms terms;

	bool is_muted;
	bool is_hanging_up; /* a few packets are still to leave */
	bool is_hearing, is_heard;
	struct sv_voice_status voice;
	struct sv_voice_stream_status stream;
	struct sv_channel_stats network; /* counted since the previous call */
	sv_time round_trip;
};

/* One way, with the IP and UDP headers. */
double sv_call_wire_kbit_per_s(const struct sv_call_state *call);

/* From the peer's mouth to our ear: an estimate from the parts that we can see, or NAN. */
double sv_call_delay_ms(const struct sv_call_state *call);

/* Of the peer's packets, over the whole call. */
double sv_call_loss_percent(const struct sv_call_state *call);

/* As 1:02:03 or 2:03. Returns `text`. */
const char *sv_stopwatch_text(char text[static 32], sv_time duration);
