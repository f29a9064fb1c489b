/*
 * What a read has to say without failing: notes, warnings, damage and progress. Messages get the
 * input's name in front. Any thread may call these, and every call accepts a NULL @diag.
 */
#pragma once

#include "base/error.h"

#include <pthread.h>
#include <stdatomic.h>

struct pf_diag {
	const char *input; /* May be NULL. */
	pf_log_fn *log;
	pf_progress_fn *progress;
	void *context;
	pthread_mutex_t lock;
	struct pf_error *damage; /* The first fault found in the input. */
	uint64_t damage_count;
	bool is_unordered; /* Faults come in no fixed order, so the first is the first by its text.
			    */
	atomic_bool nomem;
};

void pf_diag_init(struct pf_diag *diag, const char *input, pf_log_fn *log, void *context);
void pf_diag_deinit(struct pf_diag *diag);

PF_PRINTF(2, 3) void pf_diag_note(struct pf_diag *diag, const char *fmt, ...);
PF_PRINTF(2, 3) void pf_diag_warn(struct pf_diag *diag, const char *fmt, ...);
void pf_diag_progress(struct pf_diag *diag, uint64_t done, uint64_t total);

/*
 * Records that part of the input cannot be read, and consumes @fault, which says where and why.
 * The first fault becomes the read's one warning, or under --strict its error; others are counted.
 */
void pf_diag_damage(struct pf_diag *diag, struct pf_error *fault);

/* For code that cannot return an error: makes the whole read fail when it ends. */
void pf_diag_nomem(struct pf_diag *diag);

/* Ends a read: reports the damage, and returns an error if memory ran out or @strict asks. */
struct pf_error *pf_diag_finish(struct pf_diag *diag, bool strict);
