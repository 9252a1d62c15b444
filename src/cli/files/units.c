#include "cli/files/units.h"

#include <math.h>
#include <stdio.h>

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
