/* The command line of "perf record". */
#pragma once

#include "base/string_list.h"
#include "record/targets.h"

/* What an installed perf, its kernel or the user's rights may lack. */
enum pf_perf_feature {
	PF_PERF_CONTROL = 1 << 0,   /* perf 5.9 */
	PF_PERF_BUILD_IDS = 1 << 1, /* Linux 5.12 */
	PF_PERF_COMPRESS = 1 << 2,  /* A perf built with zstd. */
	PF_PERF_BUFFER = 1 << 3,    /* Needs locked memory. */
	PF_PERF_OPTIONAL = (1 << 4) - 1,
	PF_PERF_KERNEL = 1 << 4, /* Its frames, which newer kernels deny the unprivileged. */
	/* The locked memory that a user's perfs share, which another one may have taken. */
	PF_PERF_ALLOWANCE = 1 << 5,
	PF_PERF_RIGHTS = PF_PERF_KERNEL | PF_PERF_ALLOWANCE, /* perf says which it is denied. */
};

/* What perf is to record. All of it is borrowed. */
struct pf_perf_plan {
	const struct pf_recorder_opts *opts;
	const struct pf_targets *targets;
	const struct pf_ids *pids; /* Unless all CPUs are the target. */
	const char *folder;
	bool copies_stacks;
};

/* Refuses options for perf that would leave a recording which the recorder cannot follow. */
struct pf_error *pf_perf_check_options(const char *const *words);
/* Samples a second; 0 if the events or the user's options for perf decide. */
uint32_t pf_perf_frequency(const struct pf_perf_plan *plan);
/* The size of a copy of the stack. */
uint32_t pf_perf_stack_size(const struct pf_recorder_opts *opts);
/* @control is the descriptor of perf's end of the control socket. */
void pf_perf_add_words(const struct pf_perf_plan *plan, unsigned int features, int control,
		       struct pf_strings *argv);
