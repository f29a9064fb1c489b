/* Copying the files in which a process's runtime lists the code that it generated. */
#pragma once

#include "base/diag.h"
#include "record/roots.h"
#include "record/store.h"

struct pf_jit_process {
	uint32_t pid;
	uint32_t inner_pid;	     /* The one that it knows itself by; 0 if that is not known. */
	uint64_t started;	     /* In nanoseconds since the epoch. */
	bool is_launched;	     /* It writes the files only because we asked it to. */
	struct pf_strings announced; /* The paths of those that it has mapped. */
};

/* Seeks them in @root, and names the copies by the process's outer pid. Warns of what fails. */
void pf_gather_jit_files(const struct pf_store *folder, const struct pf_root *root,
			 const struct pf_jit_process *process, struct pf_diag *diag);
