#include "cli/call/display.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/call/console.h"
#include "cli/call/controls.h"
#include "cli/call/describe.h"
#include "cli/print.h"
#include "cli/spool.h"
#include "crypto/suite.h"

#define PLAIN "0"
#define BOLD "1"
#define DIM "2"
#define GREEN "32"
#define YELLOW "1;33"
#define ALARM "1;37;41"

#define DRAIN_PATIENCE (2 * SV_MS)
#define METER_RANGE_DB 54

enum {
	METER_CELLS_MAX = 30,
	GROUP_METER_CELLS = 10,
	METER_LABEL_WIDTH = 14,
	ITEM_GAP = 2
};

/* Lays out items like words, so that a narrow window gets more lines and loses nothing. */
struct page {
	FILE *text;
	unsigned columns, column, rows_left;
	bool has_colour;
};

static void new_line(struct page *page)
{
	page->rows_left -= page->rows_left > 0;
	if (page->rows_left)
		fputc('\n', page->text);
	page->column = 0;
}

static unsigned width_of(const char *text)
{
	unsigned width = 0;

	for (; *text; text++)
		width += ((unsigned char)*text & 0xc0) != 0x80;
	return width;
}

SV_PRINTF(3) static void put(struct page *page, const char *style, const char *format, ...)
{
	char item[1024];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(item, sizeof item, format, arguments);
	va_end(arguments);
	if (page->column && page->column + ITEM_GAP + width_of(item) >= page->columns)
		new_line(page);
	if (!page->rows_left)
		return;
	unsigned gap = page->column ? ITEM_GAP : 0;

	fprintf(page->text, "%*s", (int)gap, "");
	if (page->has_colour)
		fprintf(page->text, "\033[%sm", style);
	sv_write_escaped(page->text, item);
	if (page->has_colour)
		fputs("\033[m", page->text);
	page->column += gap + width_of(item);
}

static void put_trust(struct page *page, const struct sv_call_loop *loop,
                      const struct svoice_peer *peer)
{
	if (peer->id == loop->doubted && sv_party_needs_words(peer))
		put(page, ALARM, " THE WORDS DIFFER ");
	else if (peer->keys == SVOICE_KEYS_CONFLICT)
		put(page, ALARM, " SAVED KEYS ARE WRONG ");
	else if (peer->trust == SVOICE_TRUST_VERIFIED && peer->state < SVOICE_RINGING)
		put(page, DIM, "says the host");
	else if (peer->trust == SVOICE_TRUST_VERIFIED)
		put(page, GREEN, "verified");
	else if (peer->trust == SVOICE_TRUST_CHANGED)
		put(page, ALARM, " KEY CHANGED: not %s ", peer->expected);
	else if (peer->trust == SVOICE_TRUST_INTRODUCED)
		put(page, YELLOW, "introduced");
	else if (*peer->fingerprint)
		put(page, YELLOW, "new, not verified");
	if (peer->is_recording)
		put(page, ALARM, " RECORDING ");
}

static void put_party(struct page *page, const struct sv_call_loop *loop,
                      const struct svoice_peer *peer)
{
	char title[300];

	put(page, BOLD, "%s", sv_party_title(title, peer));
	put_trust(page, loop, peer);
}

static void put_words(struct page *page, const struct svoice_peer *peer)
{
	new_line(page);
	put(page, DIM, "words");
	for (const char *word = peer->words; *word; word += strspn(word, " ")) {
		int len = (int)strcspn(word, " ");

		put(page, BOLD, "%.*s", len, word);
		word += len;
	}
	if (sv_party_needs_words(peer))
		put(page, DIM, "(compare aloud)");
}

static void put_meter(struct page *page, unsigned cells, double level_db, const char *alarm)
{
	char bar[METER_CELLS_MAX + 1] = "";
	double share = 1 + level_db / METER_RANGE_DB;

	for (unsigned i = 0; i < cells; i++)
		bar[i] = i < share * cells ? '#' : '.';
	if (alarm)
		put(page, ALARM, " %s ", alarm);
	else
		put(page, level_db > -0.1 ? YELLOW : GREEN, "%s", bar);
}

static void put_meter_line(struct page *page, const char *label, double level_db, const char *alarm)
{
	new_line(page);
	put(page, DIM, "%-5s", label);
	put_meter(page,
	          SV_CLAMP(page->columns, METER_LABEL_WIDTH + 4,
	                   METER_LABEL_WIDTH + METER_CELLS_MAX) -
	                  METER_LABEL_WIDTH,
	          level_db, alarm);
}

static const char *our_alarm(const struct svoice_stats *stats, bool is_heard)
{
	return stats->is_muted              ? "MUTED"
	       : stats->has_lost_microphone ? "NO MICROPHONE"
	       : !is_heard                  ? "NOT ARRIVING"
	                                    : NULL;
}

static const char *their_alarm(const struct svoice_stats *stats, const struct svoice_peer *peer)
{
	return !peer->is_hearing ? "NOT ARRIVING" : stats->has_lost_speaker ? "NO SPEAKER" : NULL;
}

static void put_figures(struct page *page, const struct svoice_peer *peer)
{
	struct sv_error unknown;
	const struct sv_suite *suite = sv_suite_named(peer->cipher, &unknown);

	new_line(page);
	if (isfinite(peer->delay_ms))
		put(page, PLAIN, "delay ~%.0f ms", peer->delay_ms);
	put(page, PLAIN, "loss %.0f%% in, %.0f%% out", peer->recent_loss_percent,
	    peer->recent_sent_loss_percent);
	put(page, PLAIN, "%.3g kbit/s", peer->wire_kbit_per_s);
	put(page, DIM, "%s", peer->codec);
	put(page, suite && suite->study ? YELLOW : DIM, "%s", peer->cipher);
	put(page, peer->path_reason ? YELLOW : DIM, "%s", sv_path_words(peer->path));
	if (peer->path_reason)
		put(page, DIM, "(%s)", peer->path_reason);
}

static void put_pair(struct page *page, const struct sv_call_loop *loop,
                     const struct svoice_stats *stats)
{
	const struct svoice_peer *peer = stats->peers[0];
	char time[32];

	put_party(page, loop, peer);
	put(page, DIM, "%s", sv_stopwatch_text(time, stats->seconds));
	put_words(page, peer);
	put_meter_line(page, "you", stats->level_db, our_alarm(stats, peer->is_heard));
	put_meter_line(page, "them", peer->level_db, their_alarm(stats, peer));
	if (peer->volume_db != 0)
		put(page, DIM, "%+.0f dB", peer->volume_db);
	put_figures(page, peer);
}

static void put_member(struct page *page, const struct sv_call_loop *loop,
                       const struct svoice_stats *stats, const struct svoice_peer *peer)
{
	if (peer->state == SVOICE_TALKING)
		put_meter(page, GROUP_METER_CELLS, peer->level_db, their_alarm(stats, peer));
	else
		put(page, peer->needs_answer ? YELLOW : DIM, "%-*s", GROUP_METER_CELLS,
		    peer->needs_answer              ? "RING!"
		    : peer->state == SVOICE_RINGING ? "ringing"
		                                    : "waiting");
	put_party(page, loop, peer);
	if (peer->is_host)
		put(page, DIM, "host");
	if (peer->state != SVOICE_TALKING)
		return;
	put(page, DIM, "%s", sv_path_words(peer->path));
	put(page, PLAIN, "loss %.0f%%", peer->recent_loss_percent);
	if (!peer->is_heard)
		put(page, ALARM, " CANNOT HEAR YOU ");
	if (peer->volume_db != 0)
		put(page, DIM, "%+.0f dB", peer->volume_db);
}

static void put_group(struct page *page, const struct sv_call_loop *loop,
                      const struct svoice_stats *stats)
{
	const struct svoice_peer *selected = sv_controls_selected(loop, stats);
	char time[32];

	put(page, BOLD, "Group of %zu", stats->peer_count + 1);
	put(page, DIM, "%s", sv_stopwatch_text(time, stats->seconds));
	if (stats->state == SVOICE_TALKING) {
		new_line(page);
		put(page, DIM, "  ");
		put_meter(page, GROUP_METER_CELLS, stats->level_db, our_alarm(stats, true));
		put(page, BOLD, "you");
	}
	for (size_t i = 0; i < stats->peer_count; i++) {
		bool is_chosen =
			stats->peers[i] == selected || stats->peers[i]->id == loop->selected;

		new_line(page);
		put(page, is_chosen ? BOLD : DIM, "%c%zu", is_chosen ? '>' : ' ', i + 1);
		put_member(page, loop, stats, stats->peers[i]);
	}
	if (!selected)
		return;
	put_words(page, selected);
	put_figures(page, selected);
}

static void put_call(struct page *page, const struct sv_call_loop *loop,
                     const struct svoice_stats *stats)
{
	char time[32];

	new_line(page);
	if (stats->state == SVOICE_IDLE) {
		put(page, PLAIN,
		    loop->redial_at != SV_NEVER           ? "About to call again"
		    : loop->should_quit || !loop->listens ? "Not in a call"
		                                          : "Waiting for a call");
	} else if (stats->is_group || stats->peer_count > 1 ||
	           (stats->state == SVOICE_TALKING && stats->peers[0]->state != SVOICE_TALKING)) {
		put_group(page, loop, stats);
	} else if (stats->state == SVOICE_DIALLING) {
		put(page, PLAIN, "Calling");
		put(page, DIM, "%s", sv_stopwatch_text(time, stats->seconds));
	} else if (stats->state == SVOICE_RINGING) {
		put(page, stats->is_incoming ? YELLOW : PLAIN,
		    stats->is_incoming ? "RING! Call from" : "Ringing");
		put_party(page, loop, stats->peers[0]);
	} else {
		put_pair(page, loop, stats);
	}
}

static void put_keys(struct page *page, const struct sv_call_loop *loop,
                     const struct svoice_stats *stats)
{
	const struct svoice_peer *selected = sv_controls_selected(loop, stats);
	bool can_answer = sv_controls_ring_count(stats) > 0;

	new_line(page);
	if (can_answer) {
		put(page, BOLD, "[a] answer");
		put(page, PLAIN, "[d] decline");
	}
	put(page, PLAIN, stats->is_muted ? "[m] unmute" : "[m] mute");
	if (selected && sv_party_needs_words(selected))
		put(page, PLAIN, "[v] the words match");
	if (stats->peer_count > 1)
		put(page, PLAIN, "[1-%zu] choose", stats->peer_count);
	if (selected)
		put(page, PLAIN, "[+/-] volume");
	if (stats->state != SVOICE_IDLE && (selected || !can_answer))
		put(page, selected && selected->id == loop->doubted ? BOLD : PLAIN, "[h] hang up");
	if (!can_answer)
		put(page, PLAIN, selected ? "[:] add NAME, ..." : "[:] call NAME, ...");
	if (loop->listens)
		put(page, PLAIN, "[q] quit");
}

static bool is_in_call(const struct svoice_stats *stats, svoice_id id)
{
	for (size_t i = 0; i < stats->peer_count; i++)
		if (stats->peers[i]->id == id)
			return true;
	return false;
}

static const char *question(const struct sv_call_loop *loop, const struct svoice_stats *stats)
{
	if (loop->prompt != SV_PROMPT_NAME)
		return loop->prompt == SV_PROMPT_REPLY ? "Their reply:" : "Command:";
	return is_in_call(stats, loop->named) || !stats->peer_count
	               ? "Their name (or nothing, if the words differ):"
	               : "Their name, of the EARLIER caller (or nothing, if the words differed):";
}

/* As much of the end of what is typed as fits a line. */
static const char *typed_tail(unsigned columns)
{
	const char *typed = sv_console_typed();

	typed += strlen(typed) - SV_MIN(strlen(typed), SV_CLAMP(columns, 8, 500) - 4);
	while ((*typed & 0xc0) == 0x80)
		typed++;
	return typed;
}

static void draw_footer(const struct sv_call_loop *loop, const struct svoice_stats *stats)
{
	char *lines = NULL;
	size_t len;
	bool has_prompt = loop->prompt != SV_PROMPT_NONE && sv_console_is_terminal();
	unsigned rows = SV_MAX(sv_print_rows(), 4), prompt_rows = has_prompt ? 2 : 0;
	struct page page = { open_memstream(&lines, &len), sv_print_columns(), 0,
		             rows - prompt_rows, sv_print_has_colour() };

	if (!page.text)
		return;
	if (!loop->settings.json && loop->prompt != SV_PROMPT_REPLY)
		put_call(&page, loop, stats);
	if (has_prompt) {
		page.rows_left += prompt_rows + !page.rows_left;
		new_line(&page);
		put(&page, BOLD, "%s", question(loop, stats));
		put(&page, PLAIN, "%s_", typed_tail(page.columns));
	} else if (!loop->settings.json && sv_console_is_terminal()) {
		put_keys(&page, loop, stats);
	}
	if (fclose(page.text) == 0 && *lines)
		sv_print_show_footer(lines);
	else
		sv_print_hide_footer();
	free(lines);
}

/* A terminal that cannot move its cursor still has a carriage return. */
static void draw_plain_prompt(const struct sv_call_loop *loop, const struct svoice_stats *stats)
{
	FILE *out = sv_talk_stream();

	if (loop->prompt == SV_PROMPT_NONE || !sv_console_is_terminal())
		return;
	fprintf(out, "\r%s ", question(loop, stats));
	sv_write_escaped(out, typed_tail(sv_print_columns() / 3));
	fputs(" \b", out);
	fflush(out);
}

bool sv_display_draw(const struct sv_call_loop *loop)
{
	if ((!sv_print_is_live() && loop->prompt == SV_PROMPT_NONE) ||
	    sv_console_is_in_background())
		return true;
	/* Our own last lines take a moment to leave; a terminal that is stopped takes longer. */
	if (!sv_spool_drain(sv_now() + DRAIN_PATIENCE) && sv_spool_is_busy(sv_talk_stream()))
		return false;
	(sv_print_is_live() ? draw_footer : draw_plain_prompt)(loop,
	                                                       svoice_get_stats(loop->endpoint));
	return true;
}
