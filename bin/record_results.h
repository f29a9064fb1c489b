/* What flamegraph-record makes of a recording: its saved profile, its graph and its last words. */
#pragma once

#include "reading.h"

/* Zero it, and set the first three. */
struct pf_results {
	const char *dir; /* The folder, as the user gave it. */
	const struct pf_recorder_opts *recording;
	struct pf_reading reading;
	const char *place;	    /* Where the recording lies while it is drawn. */
	struct pf_profile *profile; /* Once it has been drawn. */
};

/* Writes the saved profile and the graph into @place, as a pf_recorder_finish_fn must. */
struct pf_error *pf_results_draw(struct pf_results *results, const char *place);
/* Tells of the graph, if there is one, once that is in the folder. */
struct pf_error *pf_results_tell(const struct pf_results *results);
void pf_results_deinit(struct pf_results *results);
