/*
 * What workers have to say. Which of them first meets a bad file is a matter of timing, so their
 * messages are collected, and told in the order of their text when the recording has been read.
 */
#pragma once

#include "base/diag.h"
#include "base/intern.h"

struct pf_notes {
	struct pf_diag diag;
	struct pf_intern messages; /* Each is its level, its topic, a NUL and its text. */
};

void pf_notes_init(struct pf_notes *notes);
void pf_notes_deinit(struct pf_notes *notes);
/* A warning that is one example of many: only the first of those with one @topic is told. */
PF_PRINTF(3, 4)
void pf_notes_warn_once(struct pf_notes *notes, const char *topic, const char *fmt, ...);
/* Passes all on to @diag. No worker may be running. */
void pf_notes_tell(struct pf_notes *notes, struct pf_diag *diag);
