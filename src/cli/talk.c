#include "cli/talk.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/text.h"

static void write_line(const char *prefix, const char *text)
{
	fputs(prefix, stderr);
	sv_write_escaped(stderr, text);
	fputc('\n', stderr);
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

bool sv_talk_is_live(void)
{
	const char *terminal = getenv("TERM");

	return isatty(STDERR_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

bool sv_talk_has_colour(void)
{
	const char *no_colour = getenv("NO_COLOR");

	return sv_talk_is_live() && !(no_colour && *no_colour);
}

unsigned sv_talk_columns(void)
{
	struct winsize size;

	return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}
