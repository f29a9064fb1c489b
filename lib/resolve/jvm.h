/* What a JVM's log adds to a recording, besides the names of code and the unwinder in walk.h. */
#pragma once

#include "resolve/walk.h"

#define PF_JAVA_NAME_LINES 256

/* The names that threads had in Java, as last looked up. A zeroed one is empty. */
struct pf_java_names {
	struct pf_java_name_line {
		uint64_t process, from, until;
		uint32_t tid, comm, announcements, name;
	} lines[PF_JAVA_NAME_LINES];
	struct pf_buf text;
};

/* Whether @mapping shows that its process may have a log from now on. */
bool pf_jvm_is_sign(const struct pf_perf_mapping *mapping);
/* For the calling thread: the id in @strings of Java's name for @thread at @time, or 0. */
uint32_t pf_jvm_thread_name(struct pf_java_names *names, struct pf_intern *strings,
			    const struct pf_thread *thread, uint64_t time);
/* Marks the trace, which is of the frame-pointer @chain of a JVM, unless it reaches its root. */
void pf_jvm_check_chain(struct pf_worker *worker, const struct pf_record *record,
			struct pf_words chain);
/*
 * The same after a walk by frame pointers over a stack copy, which has put a site for each frame
 * from the word @first on. @walk must be back at its start. @is_cut: it ran out of the copy.
 */
void pf_jvm_check_walk(struct pf_walk *walk, size_t first, bool is_cut);
