/*
 * Making a folder stand alone. The records that perf writes tell, while it runs, which processes
 * there are, what they map and which are sampled. From that follow the binaries, the lists of
 * generated code and the kernel symbols that the folder needs.
 */
#pragma once

#include "base/diag.h"
#include "base/map.h"
#include "record/store.h"
#include "record/targets.h"

struct pf_gatherer;

/* All three must outlive it. */
struct pf_error *pf_gatherer_create(struct pf_store *folder, const struct pf_targets *targets,
				    struct pf_diag *diag, struct pf_gatherer **ret);
void pf_gatherer_destroy(struct pf_gatherer *gatherer);

/* Looks at processes that are about to be recorded, in case they end soon. */
struct pf_error *pf_gatherer_expect(struct pf_gatherer *gatherer, const struct pf_ids *pids);
/* Begins to follow perf.data, now that perf has begun it, for the first time or again. */
struct pf_error *pf_gatherer_start(struct pf_gatherer *gatherer);
/* Catches up with perf. Call it every few milliseconds. */
struct pf_error *pf_gatherer_poll(struct pf_gatherer *gatherer);
/* Reads the rest, once perf has ended. */
struct pf_error *pf_gatherer_stop(struct pf_gatherer *gatherer);
/* Completes the copies, once the processes have written their side files. */
struct pf_error *pf_gatherer_finish(struct pf_gatherer *gatherer);

/* What the records have shown so far. */
struct pf_findings {
	uint64_t samples, bytes;
	struct pf_map kernel_addresses; /* The keys. */
	struct pf_map first_switches;	/* By tid: the time of its first context switch. */
	struct pf_ids new_jvms; /* Processes that have loaded HotSpot. The user empties it. */
};

struct pf_findings *pf_gatherer_findings(struct pf_gatherer *gatherer);
/* Whether perf has reported @pid, as one that it attached to or saw start. */
bool pf_gatherer_follows(const struct pf_gatherer *gatherer, uint32_t pid);
/* Whether any of the processes that perf has reported still runs. */
bool pf_gatherer_any_runs(const struct pf_gatherer *gatherer);
/* Treats @pid as if it had been sampled. */
struct pf_error *pf_gatherer_need(struct pf_gatherer *gatherer, uint32_t pid);
