/* What encrypt has put into a folder, and from what, so that a later run can skip it. The maker of
 * a folder may be unable to open its manifest, and must not sign whatever someone has put there
 * since: so this is a file of its own, sealed with the maker's secret. Records are appended as the
 * work goes on; a run that ends writes them afresh. */
#pragma once

#include "cli/files/recipients.h"
#include "cli/files/tree.h"

struct sv_journal_record {
	struct sv_member member;
	size_t number; /* its place in the file; not stored */
	uint64_t source_size;
	uint64_t source_id;     /* tells a file that was edited from another of the same name */
	int64_t source_changed; /* its ctime, in nanoseconds */
	/* The output's size and time, once it has been synced; else 0. */
	uint64_t output_size;
	int64_t output_modified;
};

struct sv_journal {
	int fd;
	const struct sv_tree *tree;
	struct sv_tree_path place;
	uint8_t *key; /* in guarded memory */
	uint8_t head[104];
	struct sv_journal_record *records; /* as it was opened: by path, the latest of each */
	size_t count;
};

/* Reads or makes it, and locks the folder against other runs. One that was made with another
 * secret, other recipients or another kind is refused, or with `force` replaced; a damaged one is
 * refused, or with `force` read as far as it goes. Close it whatever the result. */
SV_MUST_USE bool sv_journal_open(struct sv_journal *journal, const struct sv_tree *tree,
                                 const struct sv_recipients *recipients,
                                 const struct sv_file_kind *kind, bool force, struct sv_error *err);

/* From any thread, before the output gets its name. */
SV_MUST_USE bool sv_journal_append(const struct sv_journal *journal,
                                   const struct sv_journal_record *record, struct sv_error *err);

/* Replaces the file with those of `records` that have a path. */
SV_MUST_USE bool sv_journal_rewrite(const struct sv_journal *journal,
                                    const struct sv_journal_record *records, size_t count,
                                    struct sv_error *err);

/* Harmless on a zeroed one. */
void sv_journal_close(struct sv_journal *journal);
