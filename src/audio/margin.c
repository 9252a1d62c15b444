#include "audio/margin.h"

#define PATIENCE_MIN (3 * SV_SECOND)
#define PATIENCE_MAX (60 * SV_SECOND)

/* Xruns further apart than this are accidents, not a sign that the margin is too small. */
#define RELATED (15 * SV_SECOND)

static void begin_spell(struct sv_margin *margin, sv_time now)
{
	margin->spell_start = now;
	margin->most_used = 0;
}

void sv_margin_init(struct sv_margin *margin, sv_time least, sv_time now)
{
	*margin = (struct sv_margin){
		.value = least,
		.least = least,
		.patience = PATIENCE_MIN,
		.spell_start = now,
		.last_xrun = now - 2 * RELATED,
	};
}

void sv_margin_held(struct sv_margin *margin, sv_time used, sv_time now)
{
	margin->most_used = SV_MAX(margin->most_used, used);
	/* A margin this thin grows on a near miss, and does not wait for the xrun. */
	margin->value = SV_MAX(margin->value, SV_MIN(used * 5 / 4, SV_MARGIN_VOICE));
	if (now - margin->spell_start < margin->patience)
		return;

	sv_time enough = SV_MAX(margin->most_used * 5 / 4, margin->value * 2 / 3);

	enough = SV_MAX(enough, margin->least);
	if (enough < margin->value) {
		margin->value = enough;
		margin->has_shrunk = true;
	}
	begin_spell(margin, now);
}

void sv_margin_failed(struct sv_margin *margin, sv_time used, sv_time now)
{
	/* No margin would have helped: the process was stopped, or the machine asleep. */
	if (used > SV_MARGIN_MAX)
		return;

	bool is_related = now - margin->last_xrun < RELATED + 2 * margin->patience;

	if (margin->has_shrunk && is_related)
		margin->patience = SV_MIN(2 * margin->patience, PATIENCE_MAX);
	else if (!is_related)
		margin->patience = PATIENCE_MIN;
	margin->value += is_related ? margin->value / 2 : SV_MS;
	margin->value = SV_MIN(margin->value, SV_MARGIN_MAX);
	margin->last_xrun = now;
	margin->has_shrunk = false;
	begin_spell(margin, now);
}
