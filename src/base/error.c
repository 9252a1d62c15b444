#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void sv_error_set(struct sv_error *err, enum sv_exit status, const char *remedy,
                  const char *cause_format, ...)
{
	va_list arguments;

	err->status = status;
	va_start(arguments, cause_format);
	vsnprintf(err->cause, sizeof err->cause, cause_format, arguments);
	va_end(arguments);
	sv_error_advise(err, "%s", remedy);
}

void sv_error_advise(struct sv_error *err, const char *remedy_format, ...)
{
	va_list arguments;

	va_start(arguments, remedy_format);
	vsnprintf(err->remedy, sizeof err->remedy, remedy_format, arguments);
	va_end(arguments);
}
