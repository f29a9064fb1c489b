/* What jit.c needs of each kind of side file. To add one, define this and list it there. */
#pragma once

#include "jit/code_name.h"
#include "jit/side_file.h"

struct pf_jit_format {
	struct pf_side_name name;
	size_t state_size; /* The state starts zeroed. */
	/*
	 * Reads what @file has gained since the last call, which is all of it the first time. After
	 * an error it is not called again, but what it has read is still used.
	 */
	struct pf_error *(*read)(void *state, struct pf_side_file *file);
	/* Tells when the process mapped a file that has been read already. May be NULL. */
	void (*announce)(void *state, uint64_t time);
	/*
	 * Emits the frames at @address as of @time through @namer, whose module and flags are set.
	 * An answer with neither a name nor a reason leaves the address to the next format. Unless
	 * the recording is live, @file has been closed by now.
	 */
	struct pf_jit_answer (*describe)(void *state, struct pf_side_file *file, uint64_t address,
					 uint64_t time, struct pf_code_namer *namer);
	void (*deinit)(void *state);
};

extern const struct pf_jit_format pf_jvm_log_format, pf_jitdump_format, pf_perf_map_format;

/* The state of the process's file of @format, or NULL if it has none. It lasts as long as @jit. */
void *pf_jit_state(struct pf_jit *jit, const struct pf_jit_format *format);
