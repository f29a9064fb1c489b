/*
 * Samples that wait for the kernel's symbols. Reading those takes as long as a small recording
 * does, so another thread does it while we go on. Meanwhile a kernel address gets a placeholder,
 * and its sample is put aside. This is only for sums in which the order of samples does not matter.
 */
#pragma once

#include "profile/sink.h"

struct pf_resolver;

/* A zeroed one is closed. */
struct pf_backlog {
	struct pf_site *placeholder; /* NULL while it is closed. */
	PF_ARRAY(struct pf_sample) samples;
	struct pf_ids frames;	      /* Of each sample in turn, root first. */
	PF_ARRAY(uint64_t) addresses; /* For the placeholders of each sample in turn, leaf first. */
	size_t claimed;		      /* How many of those belong to samples that are put aside. */

	atomic_bool loaded;
	struct pf_worker loader;
	struct pf_kernel *kernel;
};

/* Starts to load the kernel's symbols, if threads are allowed and that has not happened yet. */
void pf_backlog_open(struct pf_resolver *resolver);
/* Waits for the symbols and adds the samples. Call it before the kernel's mappings change. */
struct pf_error *pf_backlog_close(struct pf_resolver *resolver);
void pf_backlog_deinit(struct pf_backlog *backlog);

/* The placeholder for the next kernel address of the current trace. The backlog must be open. */
struct pf_site *pf_backlog_defer(struct pf_resolver *resolver, uint64_t address);
/* Takes the place of pf_sink_add() while the backlog is open. */
struct pf_error *pf_backlog_add(struct pf_resolver *resolver, const struct pf_sample *sample);
