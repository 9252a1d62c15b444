#include "net/impairment.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

static bool parse_setting(struct sv_impairment *link, double *seed, char *text,
                          struct sv_error *err)
{
	const struct {
		const char *name;
		double *value, low, high;
	} settings[] = {
		{ "loss", &link->loss_percent, 0, 100 }, { "burst", &link->burst, 1, 1000 },
		{ "delay", &link->delay_ms, 0, 2000 },   { "jitter", &link->jitter_ms, 0, 1000 },
		{ "seed", seed, 0, UINT32_MAX },
	};
	const char *name = strsep(&text, "=");

	for (size_t i = 0; text && i < SV_COUNT(settings); i++) {
		if (strcmp(name, settings[i].name) != 0)
			continue;
		if (sv_parse_number(text, settings[i].low, settings[i].high, settings[i].value))
			return true;
		sv_error_set(err, SV_EXIT_USAGE, "", "a simulated %s cannot be \"%s\"", name, text);
		sv_error_advise(err, "give a plain number from %.0f to %.0f", settings[i].low,
		                settings[i].high);
		return false;
	}
	return sv_fail(err, SV_EXIT_USAGE, "write some of loss=5,burst=2,delay=40,jitter=20,seed=1",
	               "cannot simulate \"%s\"", name);
}

bool sv_impairment_parse(struct sv_impairment *link, const char *text, struct sv_error *err)
{
	char copy[256], *rest = copy;
	double seed = 1;

	*link = (struct sv_impairment){ .burst = 1 };
	if (snprintf(copy, sizeof copy, "%s", text) >= (int)sizeof copy)
		return sv_fail(err, SV_EXIT_USAGE, "give each setting once",
		               "--simulate is too long");
	while (rest)
		if (!parse_setting(link, &seed, strsep(&rest, ","), err))
			return false;
	link->prng.state = (uint64_t)seed;
	return true;
}

/* Gilbert's two-state chain, with rates that give the asked share of loss and length of burst. */
static bool is_lost(struct sv_impairment *link)
{
	double draw = sv_prng_unit(&link->prng), loss = link->loss_percent / 100;

	/* At so high a loss, independent drops already come in longer runs than were asked for. */
	if (link->burst * (1 - loss) <= 1)
		return draw < loss;
	link->in_burst =
		link->in_burst ? draw >= 1 / link->burst : draw < loss / (1 - loss) / link->burst;
	return link->in_burst;
}

sv_time sv_impairment_next(struct sv_impairment *link)
{
	if (is_lost(link))
		return SV_NEVER;
	double jitter_ms = -link->jitter_ms * log(1 - sv_prng_unit(&link->prng));
	return (sv_time)((link->delay_ms + jitter_ms) * (double)SV_MS);
}
