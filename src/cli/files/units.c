#include "cli/files/units.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct sv_short_text sv_size_text(uint64_t bytes)
{
	static const char prefixes[] = "kMGTPE";
	struct sv_short_text size;
	double value = (double)bytes / 1000;
	size_t prefix = 0;

	for (; value >= 999.95; prefix++)
		value /= 1000;
	if (bytes < 1000)
		snprintf(size.text, sizeof size.text, "%u byte%s", (unsigned)bytes,
		         bytes == 1 ? "" : "s");
	else
		snprintf(size.text, sizeof size.text, "%.1f %cB", value, prefixes[prefix]);
	return size;
}

/* `seconds` is already rounded to `decimals`, so that it cannot show as 60. */
static struct sv_short_text clock_text(double seconds, int decimals)
{
	struct sv_short_text clock;
	double minutes = floor(seconds / 60), rest = fmod(seconds, 60);
	int width = decimals ? 3 + decimals : 2;

	if (minutes < 60)
		snprintf(clock.text, sizeof clock.text, "%.0f:%0*.*f", minutes, width, decimals,
		         rest);
	else
		snprintf(clock.text, sizeof clock.text, "%.0f:%02.0f:%0*.*f", floor(minutes / 60),
		         fmod(minutes, 60), width, decimals, rest);
	return clock;
}

struct sv_short_text sv_duration_text(double seconds)
{
	struct sv_short_text duration;

	if (seconds >= 59.95)
		return clock_text(round(seconds), 0);
	snprintf(duration.text, sizeof duration.text, "%.1f s", seconds);
	return duration;
}

struct sv_short_text sv_instant_text(double seconds)
{
	return clock_text(round(seconds * 100) / 100, 2);
}

struct sv_short_text sv_clock_text(double seconds)
{
	return clock_text(floor(seconds), 0);
}

bool sv_parse_instant(const char *text, double *seconds)
{
	*seconds = 0;
	for (int part = 0; part < 3; part++) {
		size_t len = strspn(text, "0123456789.");
		char *end;
		double value = strtod(text, &end);

		if (len == 0 || len > 16 || end != text + len || (part > 0 && value >= 60))
			return false;
		*seconds = *seconds * 60 + value;
		if (*end != ':')
			return *end == '\0';
		if (memchr(text, '.', len))
			return false;
		text = end + 1;
	}
	return false;
}

struct sv_short_text sv_date_text(int64_t date)
{
	struct sv_short_text text = { "an impossible date" };
	struct tm parts;

	if (localtime_r(&(time_t){ (time_t)date }, &parts))
		strftime(text.text, sizeof text.text, "%Y-%m-%d %H:%M", &parts);
	return text;
}

struct sv_short_text sv_utc_date_text(int64_t date)
{
	struct sv_short_text text = { "" };
	struct tm parts;

	if (gmtime_r(&(time_t){ (time_t)date }, &parts))
		strftime(text.text, sizeof text.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
	return text;
}
