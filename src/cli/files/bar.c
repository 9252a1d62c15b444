#include "cli/files/bar.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/files/units.h"
#include "cli/print.h"

#define FIRST_DRAWING (400 * SV_MS)
#define REDRAWING (100 * SV_MS)
#define CELLS 20

/* While wrapping is off, a line too long for the terminal is cut, whatever its characters. */
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"
#define ERASE_LINE "\r\033[K"

void sv_bar_start(struct sv_bar *bar, const char *name, uint64_t total_bytes)
{
	sv_time now = sv_now();

	*bar = (struct sv_bar){ .name = name,
		                .total = total_bytes,
		                .start = now,
		                .next_drawing =
		                        sv_print_is_live() ? now + FIRST_DRAWING : SV_NEVER };
}

static void draw_share(double share, double seconds)
{
	char cells[CELLS + 1] = { 0 };

	memset(cells, '-', CELLS);
	memset(cells, '#', (size_t)(share * CELLS));
	fprintf(stderr, "[%s] %3d%%  %s left  ", cells, (int)(100 * share),
	        share > 0 ? sv_duration_text(seconds * (1 - share) / share).text : "?");
}

void sv_bar_update(struct sv_bar *bar, uint64_t done_bytes)
{
	sv_time now = sv_now();

	if (now < bar->next_drawing)
		return;
	bar->next_drawing = now + REDRAWING;
	if (tcgetpgrp(STDERR_FILENO) != getpgrp()) /* a background job */
		return;

	double seconds = sv_seconds(now - bar->start);
	fputs(WRAP_OFF ERASE_LINE, stderr);
	if (bar->total > 0)
		draw_share(SV_MIN((double)done_bytes / (double)bar->total, 1), seconds);
	else
		fprintf(stderr, "%s  ", sv_size_text(done_bytes).text);
	if (!bar->hides_speed)
		fprintf(stderr, "%s/s  ",
		        sv_size_text((uint64_t)((double)done_bytes / seconds)).text);
	sv_write_escaped(stderr, bar->name);
	fputs(WRAP_ON, stderr);
	fflush(stderr);
	bar->is_showing = true;
}

void sv_bar_clear(struct sv_bar *bar)
{
	if (bar->is_showing) {
		fputs(ERASE_LINE, stderr);
		fflush(stderr);
	}
	bar->is_showing = false;
}
