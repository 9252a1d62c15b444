/* What svoice tells the user, on standard error. Each call writes whole lines, and escapes them,
 * so file names and text from a peer are safe as arguments. */
#pragma once

#include "base/error.h"

void sv_say(const char *format, ...) SV_PRINTF(1);
void sv_warn(const char *format, ...) SV_PRINTF(1);

/* The cause on one line and the remedy on the next. Prints nothing if the cause is empty, which
 * is how a command that has reported its own errors sets only the exit status. */
void sv_report(const struct sv_error *err);

/* Whether standard error is a terminal that can move its cursor; and that may be coloured. */
bool sv_print_is_live(void);
bool sv_print_has_colour(void);

/* The width of the terminal on standard error, or 80. */
unsigned sv_print_columns(void);
unsigned sv_print_rows(void); /* or 24 */

/* Draws `lines`, each begun by a newline, below all that has been said, and over the footer that
 * was there. Saying anything hides it. Only for a live terminal; `lines` is not escaped. */
void sv_print_show_footer(const char *lines);
void sv_print_hide_footer(void);
