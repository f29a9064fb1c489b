/*
 * The grammar of the stacks that tracers print: a line for each frame, leaf first, with one value
 * for the whole. An entry is one such stack, or two, with its keys, such as the thread's name.
 *
 *	bpftrace		BCC			DTrace
 *	@name[			    read		  mysqld
 *	    vfs_read+204	    main		      genunix`read+0x2a
 *	,			    -     app (42)	      unix`sys_syscall+0x17a
 *	    main+44		        7		        7
 *	, app]: 7
 */
#pragma once

#include "import/script_line.h"

enum pf_tracer { PF_TRACER_NONE, PF_TRACER_BPFTRACE, PF_TRACER_BCC, PF_TRACER_DTRACE };

/* What the first lines of a text say of its tracer. A zeroed one has seen none. */
struct pf_stacks_signs {
	size_t maps;	/* Entries of bpftrace. */
	size_t quoted;	/* Values that follow a frame of DTrace. */
	size_t threads; /* Entries that only BCC writes. */
	size_t plain;	/* Values that follow some other indented line, or a banner. */
	size_t indent;	/* Of DTrace's frames. */
	bool has_banner;
	bool has_late_keys; /* DTrace prints keys between a stack and its value. */
	bool is_flat;	    /* The indentation was lost. */
	enum { PF_AFTER_OTHER, PF_AFTER_NAME, PF_AFTER_THREAD, PF_AFTER_QUOTED } after;
	bool in_map;
};

struct pf_stacks_frame {
	struct pf_script_frame frame;
	struct pf_script_position position;
};

struct pf_stacks_thread {
	struct pf_span name;
	int64_t id;   /* PF_ABSENT if it is not printed. */
	bool is_role; /* The line starts with "waker:" or "target:". */
};

/* @line is not blank, and has none at its end. */
void pf_stacks_signs_add(struct pf_stacks_signs *signs, struct pf_span line);
/* With @is_doubtful, the text also looks like another format, and only sure signs count. */
enum pf_tracer pf_stacks_signs_judge(const struct pf_stacks_signs *signs, bool is_doubtful);

/* These take a line without blanks around it. */

/* Any line fits. */
void pf_stacks_parse_frame(struct pf_span line, enum pf_tracer tracer, struct pf_stacks_frame *ret);
/* BCC's "-   app (42)", "app [42]", "waker:  app" or "target:  app". */
bool pf_stacks_parse_thread(struct pf_span line, struct pf_stacks_thread *ret);
/* What a tool of BCC says before or after its stacks, such as "Sampling at 49 Hertz". */
bool pf_stacks_is_banner(struct pf_span line);
/* memleak's "80 bytes in 5 allocations from stack". */
bool pf_stacks_parse_leak(struct pf_span line, uint64_t *bytes, uint64_t *count);
/* DTrace's "app     7": keys and then a value, or a row of a table without stacks. */
bool pf_stacks_is_row(struct pf_span line);
/* Splits bpftrace's "@name[keys". */
bool pf_stacks_parse_map(struct pf_span line, struct pf_span *name, struct pf_span *keys);
