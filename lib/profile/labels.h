/*
 * Frames as outputs show them: "name:file:line_[j]". Frames that read the same share one label, and
 * labels are numbered in byte order, so stacks can be sorted and merged without touching text.
 */
#pragma once

#include "base/span.h"
#include "profile/profile.h"

#define PF_CPU_PREFIX "CPU-"

struct pf_label {
	const char *text; /* Ends in a NUL, but may hold others. Has no ';' and no line break. */
	uint32_t len;
	uint32_t frame; /* One of the frames that read this way. */
};

struct pf_labels {
	uint32_t *ranks;		  /* By frame id: the index of its label. */
	PF_ARRAY(struct pf_label) sorted; /* A label comes before those that it is a prefix of. */
	struct pf_intern texts;
};

/* @labels must be zeroed, and needs its deinit even after an error. */
struct pf_error *pf_labels_init(struct pf_labels *labels, const struct pf_profile *profile,
				enum pf_annotate annotate);
void pf_labels_deinit(struct pf_labels *labels);

/* The number in a frame's name such as "CPU-3", or -1 if it is no such name. */
int32_t pf_label_cpu(struct pf_span name);
