/*
 * Counts, weights and shares as people read them, in any locale. share/flamegraph/format.js gives
 * the same texts in the viewer. The text is plain: escape it for markup.
 */
#pragma once

#include "profile/profile.h"

/* How a profile's tallies read. */
struct pf_measure {
	const char *unit; /* Borrowed. */
	double factor;
	unsigned int decimals;
	bool has_samples; /* Counts mean something, and say more than weights do. */
	bool is_label;	  /* The unit is only a word to print: it is never scaled or inflected. */
};

/* @count_name, which may be NULL, replaces the unit. Weights are shown times @factor. */
struct pf_measure pf_measure_make(const struct pf_profile *profile, const char *count_name,
				  double factor);

/* @value / 10^@decimals: "1,234.5" */
void pf_amount_add_number(struct pf_buf *buf, uint64_t value, unsigned int decimals);
/* "10.1 ms", "12,300 bytes" */
void pf_amount_add_weight(struct pf_buf *buf, const struct pf_measure *measure, uint64_t weight);
/* "1 sample, 10.1 ms", or the weight alone where that is all there is. */
void pf_amount_add_tally(struct pf_buf *buf, const struct pf_measure *measure,
			 struct pf_tally tally);
/* "5.67%" */
void pf_amount_add_percent(struct pf_buf *buf, double percent);
/* "+5.67%", "-5.67%", "0.00%" */
void pf_amount_add_change(struct pf_buf *buf, double points);
