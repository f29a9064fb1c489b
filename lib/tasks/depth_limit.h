/*
 * How long a call chain may get, kernel.perf_event_max_stack, which perf.data mostly does not say.
 * It is 127 unless the recorder noted otherwise or the chains themselves show it.
 */
#pragma once

#include "perfdata/header.h"
#include "perfdata/record.h"

struct pf_depth_limit {
	const char *path; /* Of the recording, if it can be read a second time; else NULL. */
	uint64_t file_size;
	uint32_t limit;	  /* A chain of this many addresses is cut. 0: none is. */
	uint32_t watch;	  /* A chain of this many words may tell more. */
	uint32_t setting; /* The running kernel's, if it is the recorded one; else 0. */
	uint32_t longest;
};

/* @path is borrowed, and may be NULL. @noted is the limit in the folder's manifest, or 0. */
void pf_depth_limit_init(struct pf_depth_limit *depth, const char *path,
			 const struct pf_header *header, uint32_t noted);
/* The limit in the light of the sample @record, whose chain is at least depth->watch long. */
uint32_t pf_depth_limit_review(struct pf_depth_limit *depth, const struct pf_record *record);
