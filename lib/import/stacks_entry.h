/*
 * One entry of a tracer's output, gathered line by line and then made a sample. Frames are named as
 * those of perf script text are.
 */
#pragma once

#include "import/script_stack.h"
#include "import/stacks_line.h"

struct pf_stacks_entry {
	struct pf_sink *sink;
	enum pf_tracer tracer;
	struct pf_sample sample; /* The reader sets the event, the tally and the thread. */
	uint32_t leaf;		 /* A label to end the stack with, or 0. */
	bool saw_pid;		 /* In any entry. */

	PF_ARRAY(struct pf_stacks_item) items; /* Its frames, as printed. */
	struct pf_buf text;		       /* Their lines. */
	struct pf_ids keys;		       /* Labels. */
	size_t waker_items;		       /* How many of the items are of a waker's stack. */
	bool has_waker;			       /* Its stack has ended, and may be empty. */
	struct pf_script_stack names;
	struct pf_ids frames;
};

void pf_stacks_entry_init(struct pf_stacks_entry *entry, struct pf_sink *sink,
			  enum pf_tracer tracer);
void pf_stacks_entry_deinit(struct pf_stacks_entry *entry);
/* Forgets what was gathered. */
void pf_stacks_entry_clear(struct pf_stacks_entry *entry);

struct pf_error *pf_stacks_entry_add_frame(struct pf_stacks_entry *entry, struct pf_span line);
/* The first key that is no number names the thread. The others are labels after that. */
struct pf_error *pf_stacks_entry_add_key(struct pf_stacks_entry *entry, struct pf_span key);
/* The next frame starts another stack. With @is_kernel, this one is known to be the kernel's. */
void pf_stacks_entry_end_stack(struct pf_stacks_entry *entry, bool is_kernel);
/* The frames so far, which came root first, are of the thread that woke this one. */
void pf_stacks_entry_end_waker(struct pf_stacks_entry *entry);

/* Sets the stack and the flaws of the sample. */
struct pf_error *pf_stacks_entry_build(struct pf_stacks_entry *entry);
/* Builds the sample, delivers it and clears the entry. */
struct pf_error *pf_stacks_entry_deliver(struct pf_stacks_entry *entry);

static inline bool pf_stacks_entry_is_empty(const struct pf_stacks_entry *entry)
{
	return !entry->items.len && !entry->keys.len && !entry->sample.comm;
}
