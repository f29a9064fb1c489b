/* The numbers that a report gives for one profile. The page, JSON and Markdown all show these. */
#pragma once

#include "query/groups.h"

#define PF_MOST_FUNCTIONS 20
#define PF_MOST_MODULES 10
#define PF_MOST_CAUSES 8

/* The weight of the samples that ended in one module, or in one kind of frame. */
struct pf_digest_part {
	uint64_t weight;
	const char *module; /* Held by the profile. Empty outside any module. */
	enum pf_category category;
};

/* Lists start with the heaviest. */
struct pf_digest {
	const struct pf_profile *profile;
	struct pf_groups functions;
	struct pf_ids top; /* Of functions. */
	struct pf_digest_part kinds[PF_CATEGORY_COUNT], modules[PF_MOST_MODULES];
	size_t kind_count, module_count; /* No modules if the input names none. */
	uint64_t other_modules;		 /* The weight of those that are not listed. */
	const struct pf_cause *causes[PF_MOST_CAUSES];
	size_t cause_count;
	struct pf_activity activity;
	size_t bin_count; /* 0 if the input has no times. */
};

/* @digest must be zeroed, and needs its deinit even after an error. @profile must outlive it. */
struct pf_error *pf_digest_init(struct pf_digest *digest, const struct pf_profile *profile);
void pf_digest_deinit(struct pf_digest *digest);

static inline const struct pf_group *pf_digest_function(const struct pf_digest *digest, size_t row)
{
	return &digest->functions.list.items[digest->top.items[row]];
}

static inline const struct pf_cell *pf_digest_cell(const struct pf_digest *digest, size_t row)
{
	return pf_groups_cells(&digest->functions, digest->top.items[row]);
}

/* Whether the input can tell how many samples have @flaw. */
static inline bool pf_profile_tells(const struct pf_profile *profile, enum pf_flaw flaw)
{
	return profile->unit && (flaw != PF_FLAW_LOST || profile->quality.tells_losses);
}

/* "lost", "truncated" or "unnamed". */
const char *pf_flaw_name(enum pf_flaw flaw);
