/* What a reader must know before trusting a verdict: damage, flaws, and comparisons that limp. */
#pragma once

#include "profile/profile.h"

/* The gravest first. */
enum pf_caveat_kind {
	PF_CAVEAT_DAMAGED,
	PF_CAVEAT_COMPARISON,
	PF_CAVEAT_THROTTLED,
	PF_CAVEAT_FLAWED, /* Many samples were lost, or are truncated or unnamed. */
	PF_CAVEAT_STITCHED,
	PF_CAVEAT_KINDS,
};

struct pf_caveat {
	enum pf_caveat_kind kind;
	const char *input; /* Borrowed. */
	bool is_baseline;
	char *message;
	size_t number; /* In the order of adding. */
};

/* A zeroed one is empty. Running out of memory is sticky. */
struct pf_caveats {
	PF_ARRAY(struct pf_caveat) list;
	bool failed;
};

void pf_caveats_deinit(struct pf_caveats *caveats);
/* Adds @caveat, with the message that @fmt makes. */
PF_PRINTF(3, 4)
void pf_caveats_add(struct pf_caveats *caveats, struct pf_caveat caveat, const char *fmt, ...);
/* Adds what the quality of @profile calls for. @about gives the input. */
void pf_caveats_find(struct pf_caveats *caveats, struct pf_caveat about,
		     const struct pf_profile *profile);
/* Puts the gravest first. */
void pf_caveats_sort(struct pf_caveats *caveats);
/* Appends the words for beside the verdict, such as "a damaged baseline", if there is damage. */
void pf_caveats_add_damage(const struct pf_caveats *caveats, struct pf_buf *text);
/* One word, such as "throttled". */
const char *pf_caveat_word(enum pf_caveat_kind kind);
