/* From the headers and comments of perf script text to events and samples. */
#pragma once

#include "base/map.h"
#include "import/script_stack.h"
#include "profile/values.h"

/* Zero it, and set sink here and in stack. */
struct pf_script_samples {
	struct pf_script_stack stack; /* Of the open sample. */
	bool in_sideband;	      /* The last header was of a record that is no sample. */
	bool has_names;		      /* The text prints the names of threads. */

	struct pf_sink *sink;
	struct pf_sample sample;
	uint32_t leaf;	      /* The frame of --field-frame. */
	struct pf_map events; /* From a name's string id and its kind of weight to its index + 1. */
	uint64_t lost;	      /* Not yet blamed on an event. */
	uint64_t negatives;   /* Of --weight FIELD. */
	struct pf_field_values values;
	const char *lacking_event, *lacking_field;
	size_t listed_events;
	uint32_t listed_event; /* The string id of the only event that --header lists, or 0. */
	bool any, saw_pid, saw_cpu;
};

void pf_script_samples_deinit(struct pf_script_samples *samples);

/* Takes what it can use from a line of perf script --header. */
void pf_script_samples_comment(struct pf_script_samples *samples, struct pf_span line);
/*
 * Starts a sample. Sets *@wanted if its frames should be pushed and the sample closed, or *@fault
 * if the header is damaged.
 */
struct pf_error *pf_script_samples_open(struct pf_script_samples *samples,
					const struct pf_script_header *header, bool *wanted,
					const char **fault);
/* With @is_cut, the rest of its frames is lost. */
struct pf_error *pf_script_samples_close(struct pf_script_samples *samples, bool is_cut);
/* Says which options asked for a field that the text lacks, or fails if that left no sample. */
struct pf_error *pf_script_samples_finish(struct pf_script_samples *samples);
