/*
 * The JDK's recorder samples only threads that run. Its thread dumps, which are jstack's text, have
 * them all, and so serve as samples of wall-clock time.
 */
#pragma once

#include "import/jfr_names.h"

struct pf_jfr_dumped_thread {
	uint32_t name; /* A string id. */
	int64_t tid;
	struct pf_jfr_stack stack;
};

/* Takes the next thread that has Java frames off @text. False at the end. */
bool pf_jfr_dump_next(struct pf_jfr_names *names, struct pf_span *text,
		      struct pf_jfr_dumped_thread *ret);
