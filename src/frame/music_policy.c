#include "frame/music_policy.h"

#include <stdlib.h>

#define DROPOUT_COST (3 * SV_MS) /* the delay worth paying for one fewer spell with a dropout */
#define MARGIN (750 * SV_US)
#define REPEAT_MARGIN (500 * SV_US)
#define WAIT_MAX (200 * SV_MS)

/* In a spell: slowly enough for the playout to follow unheard, unless that would take a minute. */
#define WAIT_FALL (32 * SV_US)
#define WAIT_EXCESS_MAX (25 * SV_MS)

enum {
	SPELL_FRAMES = 32,
	FLOOR_SPELLS = 5, /* beside the one in question */
	LOSS_SPELLS = 25,
	JITTER_PACKETS = 256,

	/* Among the spells kept, those with a gap that a second repeat would have narrowed. */
	GAPS_FOR_TWO_REPEATS = 4,
	GAPS_FOR_ONE_REPEAT = 1,
};

void sv_music_policy_init(struct sv_music_policy *policy)
{
	*policy = (struct sv_music_policy){ .first = -1, .newest = -1, .scheme = SV_SCHEME_COPY_1 };
	for (size_t i = 0; i < SV_MUSIC_SPELLS; i++)
		policy->spells[i].index = -1;
}

static const struct sv_music_spell *find(const struct sv_music_policy *policy, int64_t index)
{
	bool is_kept = index >= 0 && policy->spells[index % SV_MUSIC_SPELLS].index == index;

	return is_kept ? &policy->spells[index % SV_MUSIC_SPELLS] : NULL;
}

static sv_time least_transit(const struct sv_music_policy *policy, int64_t from, int64_t to)
{
	sv_time least = SV_NEVER;

	for (int64_t index = from; index <= to; index++) {
		const struct sv_music_spell *spell = find(policy, index);

		if (spell)
			least = SV_MIN(least, spell->least);
	}
	return least;
}

/* With hindsight, a longer route or a growing queue raises the floor and is not taken for jitter.
 */
static void judge(const struct sv_music_policy *policy, struct sv_music_spell *spell)
{
	sv_time before = least_transit(policy, spell->index - FLOOR_SPELLS, spell->index);
	sv_time after = least_transit(policy, spell->index, spell->index + FLOOR_SPELLS);

	if (spell->index > policy->excused && spell->least != SV_NEVER)
		spell->lateness = SV_CLAMP(spell->worst - SV_MAX(before, after), 0, SV_SECOND);
	spell->is_judged = true;
}

static int latest_first(const void *a, const void *b)
{
	return (*(const sv_time *)a < *(const sv_time *)b) -
	       (*(const sv_time *)a > *(const sv_time *)b);
}

static sv_time cheapest_wait(sv_time *latenesses, size_t count)
{
	sv_time wait = 0, least_cost = SV_NEVER;

	qsort(latenesses, count, sizeof *latenesses, latest_first);
	for (size_t dropouts = 0; dropouts < count; dropouts++) {
		sv_time cost = latenesses[dropouts] + (sv_time)dropouts * DROPOUT_COST;

		if (cost < least_cost) {
			least_cost = cost;
			wait = latenesses[dropouts];
		}
	}
	return SV_MIN(wait, WAIT_MAX);
}

static unsigned missing(uint32_t frames)
{
	return SPELL_FRAMES - (unsigned)__builtin_popcount(frames);
}

/* Leaves out the first spell, which may have begun before the stream, and the last two, whose
 * packets may yet come. */
static double recent_loss(const struct sv_music_policy *policy)
{
	int64_t end = policy->newest - 1, start = SV_MAX(end - LOSS_SPELLS, policy->first + 1);
	double lost = 0;

	for (int64_t index = start; index < end; index++) {
		const struct sv_music_spell *spell = find(policy, index);

		lost += missing(spell ? spell->own : 0);
	}
	return lost / SPELL_FRAMES / (double)SV_MAX(end - start, 1);
}

static void plan(struct sv_music_policy *policy)
{
	sv_time latenesses[SV_MUSIC_SPELLS];
	size_t count = 0, gaps = 0;

	for (size_t i = 0; i < SV_MUSIC_SPELLS; i++) {
		struct sv_music_spell *spell = &policy->spells[i];
		int64_t age = policy->newest - spell->index;

		if (spell->index <= policy->first || age <= FLOOR_SPELLS || age >= SV_MUSIC_SPELLS)
			continue;
		if (!spell->is_judged)
			judge(policy, spell);
		latenesses[count++] = spell->lateness;
		gaps += missing(spell->once) && missing(spell->once) <= 2 * spell->frames;
	}

	sv_time wait = cheapest_wait(latenesses, count);

	policy->needed = policy->needed - wait > WAIT_EXCESS_MAX
	                         ? wait
	                         : SV_MAX(wait, policy->needed - WAIT_FALL);
	policy->loss = recent_loss(policy);
	if (gaps >= GAPS_FOR_TWO_REPEATS)
		policy->scheme = SV_SCHEME_TWO_COPIES;
	else if (gaps <= GAPS_FOR_ONE_REPEAT)
		policy->scheme = SV_SCHEME_COPY_1;
}

/* The block that begins at `number` came `back` packets after its own. */
static void note_block(struct sv_music_policy *policy, int64_t number, unsigned frames,
                       unsigned back, sv_time arrival)
{
	int64_t index = number / SPELL_FRAMES;
	struct sv_music_spell *spell = &policy->spells[index % SV_MUSIC_SPELLS];
	uint32_t bits = ((1U << frames) - 1) << number % SPELL_FRAMES;
	sv_time transit = arrival - (number + frames) * SV_MUSIC_FRAME_NS;

	if (spell->index > index)
		return;
	if (spell->index < index)
		*spell = (struct sv_music_spell){ .index = index,
			                          .least = SV_NEVER,
			                          .worst = transit };
	if (!(spell->any & bits))
		spell->worst = SV_MAX(spell->worst, transit);
	if (back == 0)
		spell->least = SV_MIN(spell->least, transit);
	spell->frames = frames;
	spell->own |= back == 0 ? bits : 0;
	spell->once |= back <= 1 ? bits : 0;
	spell->any |= bits;
}

/* The least transit of late, unless none of the latest packets would be in time by it. */
static sv_time present_floor(const struct sv_music_policy *policy)
{
	sv_time floor = least_transit(policy, policy->newest - FLOOR_SPELLS, policy->newest);
	sv_time latest = least_transit(policy, policy->newest - 1, policy->newest);

	return latest - floor > policy->wait ? latest : floor;
}

void sv_music_policy_note(struct sv_music_policy *policy, int64_t number,
                          const struct sv_layout *layout, sv_time arrival)
{
	unsigned repeats = sv_schemes[layout->scheme].parity_count;
	int64_t index = number / SPELL_FRAMES, frames = layout->frames;

	for (unsigned back = 0; back <= repeats && back * frames <= number; back++)
		note_block(policy, number - back * frames, layout->frames, back, arrival);
	if (policy->first < 0)
		policy->first = index;
	if (index > policy->newest) {
		policy->newest = index;
		plan(policy);
	}
	if (index < policy->newest - FLOOR_SPELLS)
		return;

	sv_time floor = present_floor(policy), tick = frames * SV_MUSIC_FRAME_NS;
	sv_time lateness = arrival - number * SV_MUSIC_FRAME_NS - tick - floor;

	policy->jitter += (lateness - policy->jitter) / JITTER_PACKETS;
	/* Always long enough for a repeat, so that even the first loss is mended. */
	policy->wait = SV_MAX(policy->needed + MARGIN, repeats ? tick + REPEAT_MARGIN : 0);
	policy->lag = floor + tick + policy->wait;
}

void sv_music_policy_excuse(struct sv_music_policy *policy)
{
	policy->excused = policy->newest + FLOOR_SPELLS;
}
