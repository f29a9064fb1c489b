/*
 * The JVMs of a recording that our agent was loaded into. Those that run at its start get it at
 * once. One that starts later, out of reach of our environment, gets it from a second thread, as
 * attaching takes longer than the recorder can look away.
 */
#pragma once

#include "base/array.h"
#include "record/jvm_agent.h"

/* Zero it, and set the plan. */
struct pf_attachments {
	struct pf_jvm_plan plan;
	PF_ARRAY(struct pf_jvm_attachment *) jvms;
	PF_ARRAY(struct pf_late_jvm) late; /* Waiting their turn, from the one at next. */
	size_t next;
	pthread_t thread;
	bool has_thread;
	uint32_t pid; /* That the thread attaches to. */
	struct pf_jvm_attachment *result;
	atomic_bool busy;
};

/* Attaches to @pid now, if it is a JVM. False if it is one and did not take the agent. */
bool pf_attachments_add(struct pf_attachments *attachments, uint32_t pid);
/* Queues the new JVMs in @pids, which it empties, and attaches to the next one that is due. */
void pf_attachments_poll(struct pf_attachments *attachments, struct pf_ids *pids);
/* Detaches from them all, and leaves @attachments empty. */
void pf_attachments_end(struct pf_attachments *attachments);
