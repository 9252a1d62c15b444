#include "cli/session/display.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "cli/print.h"

#define PLAIN "0"
#define BOLD "1"
#define DIM "2"
#define GREEN "32"
#define YELLOW "1;33"
#define ALARM "1;37;41"

#define METER_RANGE_DB 54.0f

enum {
	METER_CELLS_MAX = 30,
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
	char item[256];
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

static void put_party(struct page *page, const struct sv_party *party)
{
	char address[SV_ADDRESS_TEXT_MAX];

	sv_address_format(address, &party->address, party->address.port);
	put(page, BOLD, "%s", party->trust == SV_TRUST_VERIFIED ? party->name : address);
	if (party->trust == SV_TRUST_VERIFIED)
		put(page, GREEN, "verified");
	else if (party->trust == SV_TRUST_NEW)
		put(page, YELLOW, "new, not verified");
	else
		put(page, ALARM, " KEY CHANGED: not %s ", party->expected);
}

static void put_words(struct page *page, const struct sv_call_state *call)
{
	new_line(page);
	put(page, DIM, "words");
	for (const char *word = call->words; *word; word += strspn(word, " ")) {
		int len = (int)strcspn(word, " ");

		put(page, BOLD, "%.*s", len, word);
		word += len;
	}
	if (call->party.trust != SV_TRUST_VERIFIED)
		put(page, DIM, "(compare aloud)");
}

static void put_meter(struct page *page, const char *label, float level, const char *alarm)
{
	char bar[METER_CELLS_MAX + 1] = "";
	unsigned cells = SV_CLAMP(page->columns, METER_LABEL_WIDTH + 4,
	                          METER_LABEL_WIDTH + METER_CELLS_MAX) -
	                 METER_LABEL_WIDTH;
	float share = 1 + 20 * log10f(level + 1e-6f) / METER_RANGE_DB;

	for (unsigned i = 0; i < cells; i++)
		bar[i] = (float)i < share * (float)cells ? '#' : '.';
	new_line(page);
	put(page, DIM, "%-5s", label);
	if (alarm)
		put(page, ALARM, " %s ", alarm);
	else
		put(page, level < 0.99f ? GREEN : YELLOW, "%s", bar);
}

static void put_meters(struct page *page, const struct sv_call_state *call)
{
	const struct sv_voice_status *voice = &call->voice;
	const char *ours = call->is_muted              ? "MUTED"
	                   : voice->microphone.is_lost ? "NO MICROPHONE"
	                   : !call->is_heard           ? "NOT ARRIVING"
	                                               : NULL;
	const char *theirs = !call->is_hearing        ? "NOT ARRIVING"
	                     : voice->speaker.is_lost ? "NO SPEAKER"
	                                              : NULL;

	put_meter(page, "you", voice->level, ours);
	put_meter(page, "them", call->stream.level, theirs);
}

static void put_figures(struct page *page, const struct sv_call_state *call)
{
	double delay = sv_call_delay_ms(call);

	new_line(page);
	if (isfinite(delay))
		put(page, PLAIN, "delay ~%.0f ms", delay);
	put(page, PLAIN, "loss %.0f%% in, %.0f%% out", 100 * call->stream.playout.loss,
	    100.0 * call->stream.peer_loss);
	put(page, PLAIN, "%.3g kbit/s", sv_call_wire_kbit_per_s(call));
	put(page, DIM, "%s", sv_codec_name(call->terms.format.codec));
	put(page, call->terms.suite->study ? YELLOW : DIM, "%s", call->terms.suite->name);
}

static void put_keys(struct page *page, const struct sv_call_state *call)
{
	bool can_answer = call->stage == SV_CALL_STAGE_RINGING && call->is_incoming;

	new_line(page);
	if (can_answer)
		put(page, BOLD, "[a] answer");
	put(page, PLAIN, call->is_muted ? "[m] unmute" : "[m] mute");
	if (call->stage == SV_CALL_STAGE_TALKING && call->party.trust != SV_TRUST_VERIFIED)
		put(page, PLAIN, "[v] the words match");
	if (call->stage != SV_CALL_STAGE_IDLE)
		put(page, PLAIN, can_answer ? "[h] decline" : "[h] hang up");
	if (call->stage == SV_CALL_STAGE_IDLE || call->is_incoming)
		put(page, PLAIN, "[q] quit");
}

static void put_call(struct page *page, const struct sv_call_state *call, sv_time now)
{
	char time[32];

	new_line(page);
	if (call->stage == SV_CALL_STAGE_IDLE) {
		put(page, PLAIN, "Waiting for a call");
	} else if (call->stage == SV_CALL_STAGE_DIALLING) {
		put(page, PLAIN, "Calling");
		put(page, DIM, "%s", sv_stopwatch_text(time, now - call->began_at));
	} else if (call->stage == SV_CALL_STAGE_RINGING) {
		put(page, call->is_incoming ? YELLOW : PLAIN,
		    call->is_incoming ? "RING! Call from" : "Ringing");
		put_party(page, &call->party);
	} else {
		put_party(page, &call->party);
		put(page, DIM, "%s", sv_stopwatch_text(time, now - call->connected_at));
		put_words(page, call);
		put_meters(page, call);
		put_figures(page, call);
	}
}

void sv_display_draw(const struct sv_call_state *call, bool has_keys, sv_time now)
{
	char *lines = NULL;
	size_t len;
	struct page page = { open_memstream(&lines, &len), sv_print_columns(), 0,
		             SV_MAX(sv_print_rows(), 2), sv_print_has_colour() };

	if (!page.text)
		return;
	put_call(&page, call, now);
	if (has_keys)
		put_keys(&page, call);
	if (fclose(page.text) == 0)
		sv_print_show_footer(lines);
	free(lines);
}
