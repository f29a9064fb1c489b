/* From the constants of a JFR chunk to threads and stacks. Each constant is named only once. */
#pragma once

#include "import/jfr_chunk.h"
#include "stages/sink.h"

struct pf_jfr_stack {
	uint32_t frames;	     /* An id in stacks. */
	uint32_t truncated, unnamed; /* Causes. */
	int32_t cpu;		     /* PF_ABSENT unless a CPU-n frame told it. */
};

/* From bytes to frame ids. */
struct pf_jfr_memo {
	struct pf_intern keys;
	struct pf_ids frames;
};

/* Zero it and set sink. Running out of memory is sticky: check failed once. */
struct pf_jfr_names {
	struct pf_sink *sink;
	struct pf_intern stacks; /* Of frame ids, root first. They outlive the chunks. */
	bool failed;

	bool is_async;
	/* Constants are known by their offsets in the chunk. */
	struct pf_map known_stacks; /* To an index in resolved, plus 1. */
	struct pf_map known_threads, known_classes;
	PF_ARRAY(struct pf_jfr_stack) resolved;
	struct pf_jfr_memo records; /* By the bytes of a frame in a stack. */
	struct pf_jfr_memo sites;   /* By struct site. */
	struct pf_jfr_memo lines;   /* By the text of a frame in a thread dump. */
	struct pf_ids frames;
	struct pf_buf parts, name;
};

void pf_jfr_names_deinit(struct pf_jfr_names *names);
/* Forgets the constants of the chunk before. */
void pf_jfr_names_start(struct pf_jfr_names *names, const struct pf_jfr_chunk *chunk);

/* Where the frame of @key is kept; it is 0 at first. NULL when memory runs out. */
uint32_t *pf_jfr_memo_find(struct pf_jfr_names *names, struct pf_jfr_memo *memo, const void *key,
			   size_t len);
/* Turns frames, which is leaf first, into an id in stacks. */
uint32_t pf_jfr_names_keep_frames(struct pf_jfr_names *names);

struct pf_jfr_stack pf_jfr_names_stack(struct pf_jfr_names *names, struct pf_jfr_value trace);
/* The string id of a thread's name. */
uint32_t pf_jfr_names_thread(struct pf_jfr_names *names, struct pf_jfr_value thread);
/* A label that names a class, or 0 for none. */
uint32_t pf_jfr_names_class(struct pf_jfr_names *names, struct pf_jfr_value holder);
