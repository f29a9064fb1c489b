/* Samples as the text of perf script, which other viewers read. */
#pragma once

#include "base/output.h"
#include "profile/profile.h"

/* Zero it and set the first three. It serves the samples of one profile. */
struct pf_script_writer {
	struct pf_output *out;
	enum pf_annotate annotate;
	bool positions; /* Follow each frame by its file and line. */
	bool saw_untimed;
	struct pf_intern texts; /* What follows a frame's address. */
	struct pf_ids text_ids; /* By frame id. */
	struct pf_buf text, scratch;
};

void pf_script_writer_deinit(struct pf_script_writer *writer);
/* @sample is one that a visitor was given. Its only label, if any, is its thread. */
struct pf_error *pf_script_write(struct pf_script_writer *writer, const struct pf_sample *sample);
