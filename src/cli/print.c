#include "cli/print.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/spool.h"

#define ERASE_BELOW "\033[J"
#define ERASE_RIGHT "\033[K"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

static bool has_footer;

static void write_line(const char *prefix, const char *text)
{
	sv_print_hide_footer();
	fputs(prefix, sv_talk_stream());
	sv_write_escaped(sv_talk_stream(), text);
	fputc('\n', sv_talk_stream());
}

__attribute__((format(printf, 2, 0))) static void format_line(const char *prefix,
                                                              const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		return;
	write_line(prefix, text);
	free(text);
}

void sv_say(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	format_line("", format, arguments);
	va_end(arguments);
}

void sv_warn(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	format_line("svoice: warning: ", format, arguments);
	va_end(arguments);
}

void sv_report(const struct sv_error *err)
{
	if (!err->cause[0])
		return;
	write_line("svoice: ", err->cause);
	if (err->remedy[0])
		write_line("svoice: hint: ", err->remedy);
}

bool sv_print_is_live(void)
{
	const char *terminal = getenv("TERM");

	return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

bool sv_print_has_colour(void)
{
	const char *no_colour = getenv("NO_COLOR");

	return sv_print_is_live() && !(no_colour && *no_colour);
}

unsigned sv_print_columns(void)
{
	struct winsize size;

	return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

unsigned sv_print_rows(void)
{
	struct winsize size;

	return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row ? size.ws_row : 24;
}

/* The cursor rests above the footer, so erasing it needs no count that a resize could spoil. */
void sv_print_show_footer(const char *lines)
{
	unsigned count = 0;

	fputs("\r" ERASE_RIGHT WRAP_OFF, sv_talk_stream());
	for (; *lines; lines++) {
		if (*lines == '\n') {
			fputs(ERASE_RIGHT "\r\033D",
			      sv_talk_stream()); /* not a newline, which would flush */
			count++;
		} else {
			fputc(*lines, sv_talk_stream());
		}
	}
	fprintf(sv_talk_stream(), ERASE_BELOW WRAP_ON "\r\033[%uA", count);
	fflush(sv_talk_stream());
	has_footer = true;
}

void sv_print_hide_footer(void)
{
	if (!has_footer)
		return;
	fputs("\r" ERASE_BELOW, sv_talk_stream());
	fflush(sv_talk_stream());
	has_footer = false;
}
