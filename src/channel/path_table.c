#include "channel/path_table.h"

#include <limits.h>

#include "channel/shared.h"

#define PROBES_OF_NEW_PATH 24 /* about 12 s of them */
#define ENDLESS UINT_MAX

/* When the peer turns up on a new path, it has probably left the old one. */
#define HURRY SV_SECOND
#define SILENCE_IN_A_HURRY (100 * SV_MS)

static struct sv_known_path *find(struct sv_path_table *table, const struct sv_path *path)
{
	for (size_t i = 0; i < table->count; i++)
		if (sv_path_equal(&table->paths[i].path, path))
			return &table->paths[i];
	return NULL;
}

/* Anyone who sees our packets can make up paths, so those push out only their own kind first. */
static bool is_worth_less(const struct sv_known_path *a, const struct sv_known_path *b)
{
	bool a_counts = a->is_given || a->proved_at, b_counts = b->is_given || b->proved_at;

	if (a_counts != b_counts)
		return b_counts;
	return a->is_given != b->is_given ? b->is_given : a->heard_at < b->heard_at;
}

static struct sv_known_path *insert(struct sv_path_table *table, const struct sv_path *path)
{
	struct sv_known_path *entry = &table->paths[1];

	if (table->count < SV_CONNECTION_PATHS_MAX)
		entry = &table->paths[table->count++];
	else
		for (size_t i = 2; i < table->count; i++)
			if (is_worth_less(&table->paths[i], entry))
				entry = &table->paths[i];
	*entry = (struct sv_known_path){ .path = *path };
	randombytes_buf(entry->challenge, sizeof entry->challenge);
	return entry;
}

static void remove_entry(struct sv_path_table *table, struct sv_known_path *entry)
{
	*entry = table->paths[--table->count];
}

static void probe_afresh(struct sv_known_path *entry, sv_time now)
{
	entry->probes_left = entry->proved_at ? ENDLESS : PROBES_OF_NEW_PATH;
	entry->resend = (struct sv_resend){ .due = now };
}

void sv_path_table_start(struct sv_path_table *table, const struct sv_path *proved, sv_time now)
{
	*table = (struct sv_path_table){ .doubted_at = SV_NEVER };
	struct sv_known_path *entry = insert(table, proved);

	entry->heard_at = entry->proved_at = now;
	entry->probes_left = ENDLESS;
}

void sv_path_table_add(struct sv_path_table *table, const struct sv_path *path, sv_time now)
{
	struct sv_known_path *entry = find(table, path);

	if (!entry)
		entry = insert(table, path);
	entry->path.kind = path->kind;
	entry->is_given = true;
	entry->is_dropped = false;
	probe_afresh(entry, now);
}

void sv_path_table_drop(struct sv_path_table *table, const struct sv_path *path)
{
	struct sv_known_path *entry = find(table, path);

	if (entry == table->paths)
		entry->is_dropped = true;
	else if (entry)
		remove_entry(table, entry);
}

/* Packets of the peer's */

/* An address that has proved nothing gets no more probes than it sends packets. */
static struct sv_known_path *learn(struct sv_path_table *table, const struct sv_path *from,
                                   sv_time now)
{
	struct sv_known_path *entry = find(table, from);

	if (!entry) {
		entry = insert(table, from);
		if (sv_path_is_multicast(from, &from->local))
			entry->path.local = (struct sv_address){ 0 };
		entry->heard_at = now;
		table->hurries_until = now + HURRY;
	}
	entry->probes_left = SV_MAX(entry->probes_left, 1);
	return entry;
}

void sv_path_table_learn(struct sv_path_table *table, const struct sv_path *from, sv_time now)
{
	learn(table, from, now);
}

static void mark_alive(struct sv_path_table *table, struct sv_known_path *entry,
                       const struct sv_path *from, sv_time now)
{
	static const struct sv_address any;

	/* We answer from the address that the peer uses, unless the system was left to choose. */
	if (!sv_address_equal(&entry->path.local, &any))
		entry->path.local = from->local;
	entry->heard_at = now;
	if (entry == table->paths && !entry->is_dropped)
		table->doubted_at = SV_NEVER;
}

void sv_path_table_hear(struct sv_path_table *table, const struct sv_path *from, sv_time now)
{
	mark_alive(table, learn(table, from, now), from, now);
}

/* A probe is no sign of life: the peer sends them when our packets do not arrive. */
bool sv_path_table_take_probe(struct sv_path_table *table, const struct sv_path *from,
                              uint32_t counter, bool is_fresh, sv_time now)
{
	struct sv_known_path *entry = is_fresh ? learn(table, from, now) : find(table, from);

	if (!entry || (!is_fresh && counter < entry->probes_answered))
		return false;
	entry->probes_answered = SV_MAX(entry->probes_answered, (uint64_t)counter + 1);
	return true;
}

static void move_to(struct sv_path_table *table, struct sv_known_path *entry, sv_time now)
{
	struct sv_known_path former = table->paths[0];

	table->paths[0] = *entry;
	table->paths[0].heard_at = now;
	table->doubted_at = SV_NEVER;
	table->hurries_until = 0;
	*entry = former;
	if (former.is_dropped)
		remove_entry(table, entry);
}

void sv_path_table_take_proof(struct sv_path_table *table, const struct sv_path *from,
                              const uint8_t challenge[static SV_PROBE_BYTES], sv_time now)
{
	struct sv_known_path *entry = find(table, from);

	if (!entry || sodium_memcmp(entry->challenge, challenge, SV_PROBE_BYTES) != 0)
		return;
	randombytes_buf(entry->challenge, sizeof entry->challenge);
	entry->proved_at = now;
	entry->probes_left = ENDLESS;
	mark_alive(table, entry, from, now);
	if (entry->path.kind < table->paths[0].path.kind)
		move_to(table, entry, now);
}

/* Timers */

static bool is_in_doubt(const struct sv_path_table *table)
{
	return table->doubted_at != SV_NEVER;
}

static sv_time probe_due(const struct sv_path_table *table, const struct sv_known_path *entry)
{
	/* The peer can fall back on a server or a host only if it has had a packet by it. */
	bool is_news = entry->is_given && !entry->proved_at && !sv_path_is_udp(&entry->path);
	bool is_wanted = is_in_doubt(table)
	                         ? !entry->is_dropped && entry->proved_at < table->doubted_at
	                         : is_news || entry->path.kind < table->paths[0].path.kind;
	bool has_probes = entry->probes_left > 0 || (is_in_doubt(table) && entry->is_given);

	return is_wanted && has_probes && table->count > 1 ? entry->resend.due : SV_NEVER;
}

const struct sv_known_path *sv_path_table_next_probe(struct sv_path_table *table, sv_time now)
{
	for (struct sv_known_path *entry = table->paths; entry < table->paths + table->count;
	     entry++) {
		if (now < probe_due(table, entry) || !sv_resend_is_due(&entry->resend, now))
			continue;
		entry->probes_left -= entry->probes_left > 0 && entry->probes_left != ENDLESS;
		return entry;
	}
	return NULL;
}

static void begin_doubt(struct sv_path_table *table, sv_time now)
{
	table->doubted_at = now;
	for (size_t i = 0; i < table->count; i++)
		if (table->paths[i].is_given || table->paths[i].proved_at)
			probe_afresh(&table->paths[i], now);
}

/* The best of those that have proved themselves since the doubt began, or NULL. */
static struct sv_known_path *find_fallback(struct sv_path_table *table)
{
	struct sv_known_path *best = NULL;

	for (struct sv_known_path *entry = table->paths + 1; entry < table->paths + table->count;
	     entry++)
		if (entry->proved_at >= table->doubted_at &&
		    (!best || entry->path.kind < best->path.kind))
			best = entry;
	return best;
}

sv_time sv_path_table_tick(struct sv_path_table *table, sv_time silence, sv_time round_trip,
                           sv_time now)
{
	const struct sv_known_path *current = &table->paths[0];
	sv_time due = SV_NEVER;

	if (table->count == 1)
		return SV_NEVER;
	struct sv_known_path *fallback = is_in_doubt(table) ? find_fallback(table) : NULL;

	if (fallback) {
		due = table->doubted_at +
		      (current->is_dropped ? 0 : SV_RESEND_MIN + 2 * round_trip);
		if (now >= due)
			move_to(table, fallback, now);
	}
	if (!is_in_doubt(table)) {
		due = current->heard_at +
		      (now < table->hurries_until ? SILENCE_IN_A_HURRY : silence);
		if (now >= due || current->is_dropped) {
			begin_doubt(table, now);
			due = SV_NEVER;
		}
	}
	for (size_t i = 0; i < table->count; i++)
		due = SV_MIN(due, probe_due(table, &table->paths[i]));
	return due;
}
