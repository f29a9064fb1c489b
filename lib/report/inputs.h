/* A report's inputs: the user's arguments, with each folder of inputs replaced by what it holds. */
#pragma once

#include "base/array.h"
#include "base/diag.h"

struct pf_input {
	char *path;
	struct pf_error *failure; /* Of a folder that cannot be listed or holds no input. */
};

struct pf_inputs {
	struct pf_input *items;
	size_t len, cap;
};

void pf_inputs_deinit(struct pf_inputs *inputs);
/*
 * Adds @path, or else the inputs in the folder @path, in byte order. Those in @report_dir are never
 * added. Files that are left out get a note, unless they are known to belong with a recording.
 */
struct pf_error *pf_inputs_add(struct pf_inputs *inputs, const char *path, const char *report_dir,
			       struct pf_diag *diag);
/* The length of @name without the extensions, such as ".data.gz", that inputs commonly have. */
size_t pf_input_stem_len(const char *name);
