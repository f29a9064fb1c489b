/*
 * A profile's weight, summed by function, source line, module, thread or kind of frame.
 *
 * A function is a name, whichever module or JIT tier ran it. Labels such as threads, and marks such
 * as [truncated], are not functions. See query/table.h for the other terms.
 */
#pragma once

#include "base/span.h"
#include "export/category.h"
#include "profile/profile.h"

enum pf_grouping { PF_BY_FUNCTION, PF_BY_LINE, PF_BY_MODULE, PF_BY_THREAD, PF_BY_KIND };

/* The two series of a diff. */
enum { PF_SERIES_AFTER, PF_SERIES_BEFORE };

struct pf_series {
	const struct pf_profile *profile;
	const struct pf_column *column;
	uint32_t *frame_groups; /* By frame id; 0 for a frame that is in no group. */
	/* The samples of equal weight that would give shares as exact. 0 if they are not known. */
	double effective_samples;
};

struct pf_cell {
	struct pf_tally self, total;
};

struct pf_group {
	struct pf_span name;	 /* A line's is "function:file:line". A NUL follows it. */
	struct pf_span function; /* The same without the position. */
	const char *file;	 /* The path of a line's source file, or NULL. */
	uint32_t line;
	/* Of its heaviest frame, in the first series that has one. */
	const char *module; /* Empty if it is not known. */
	enum pf_category category;
	bool has_other_modules;
	bool is_used; /* Some sample is in it. The others are left over from filters. */
};

struct pf_groups {
	enum pf_grouping by;
	bool is_diff, is_absolute;
	bool has_modules; /* Some group's module is known. */
	PF_ARRAY(struct pf_series) series;
	PF_ARRAY(struct pf_group) list; /* By id. Id 0 is no group. */
	struct pf_cell *cells;		/* For each group, one for each series. */
	uint32_t truncated; /* A group without samples: it stands for callers that were lost. */
	struct pf_intern keys;
};

/*
 * Each of @profiles, which must outlive @groups, gives a series. A diff gives two, and must be
 * alone. @groups must be zeroed, and needs its deinit even after an error.
 */
struct pf_error *pf_groups_init(struct pf_groups *groups, const struct pf_profile *const *profiles,
				size_t count, enum pf_grouping by);
void pf_groups_deinit(struct pf_groups *groups);

static inline const char *pf_series_event(const struct pf_series *series)
{
	const struct pf_profile *profile = series->profile;
	return profile->event ? pf_profile_string(profile, profile->event) : "folded text";
}

/* The cells of the group @id, by series. */
static inline struct pf_cell *pf_groups_cells(const struct pf_groups *groups, uint32_t id)
{
	return &groups->cells[id * groups->series.len];
}

/* @weight of a series as a percentage of its total, or in an absolute diff of the total before. */
double pf_groups_percent(const struct pf_groups *groups, size_t series, uint64_t weight);

/* The word for @category in tables and JSON, such as "native-inlined". */
const char *pf_kind_word(enum pf_category category);
