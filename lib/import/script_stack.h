/*
 * From the frame lines of one sample of perf script text to its stack. Each distinct line is
 * parsed and named only once.
 */
#pragma once

#include "import/script_line.h"
#include "jit/code_name.h"
#include "stages/sink.h"

/* The words for flaws, which depend on who printed the frames. */
struct pf_script_causes {
	const char *unnamed, *unnamed_remedy;
	const char *depth_remedy;
};

/* Zero it, and set sink and causes. */
struct pf_script_stack {
	struct pf_sink *sink;
	const struct pf_script_causes *causes;
	PF_ARRAY(struct pf_script_step) steps; /* The sample's frame lines, leaf first. */
	size_t max_depth; /* The recorder's limit on a chain, if the text tells it. */
	bool saw_position;

	struct pf_intern lines;
	PF_ARRAY(struct pf_script_site) sites;	   /* By line id. */
	struct pf_intern positions;		   /* Of struct position. */
	PF_ARRAY(uint8_t) jvm_modules;		   /* By string id: a JVM wrote this map. */
	struct pf_intern keys;			   /* Of struct naming_key. */
	PF_ARRAY(struct pf_script_naming) namings; /* By key id. */
	struct pf_ids named;			   /* The frames of all namings. */
	struct pf_ids frames;
	struct pf_code_namer namer;
	struct pf_buf scratch;
	bool failed;
};

void pf_script_stack_deinit(struct pf_script_stack *stack);
/* The id of a line that was pushed before, else 0. */
uint32_t pf_script_stack_recall(const struct pf_script_stack *stack, struct pf_span line);
/* Gives @line, which parses as @frame, an id. */
struct pf_error *pf_script_stack_learn(struct pf_script_stack *stack, struct pf_span line,
				       const struct pf_script_frame *frame, uint32_t *id);
/* Adds the caller of the frame pushed last. */
struct pf_error *pf_script_stack_push(struct pf_script_stack *stack, uint32_t id);
/* Gives the frame pushed last its position. */
void pf_script_stack_place(struct pf_script_stack *stack,
			   const struct pf_script_position *position);
/* Sets the stack of @sample, valid until the next call, and its flaws. */
struct pf_error *pf_script_stack_build(struct pf_script_stack *stack, struct pf_sample *sample);
