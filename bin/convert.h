/* The course of collapse-stacks and flamegraph: read the inputs into one profile and write it. */
#pragma once

#include "reading.h"

/* A zeroed one has the defaults. */
struct pf_convert {
	struct pf_reading reading;
	const char *output;
	bool diff;
};

typedef struct pf_error *pf_convert_fn(void *context, const struct pf_profile *profile,
				       struct pf_output *out);

/* -o and --diff, for pf_convert_take(). */
extern const struct pf_cli_option pf_convert_options[];

void pf_convert_take(void *convert, const struct pf_cli_option *option, const char *argument);
/* Runs the command on its @operands, releases @convert and returns the exit status. */
int pf_convert_run(struct pf_convert *convert, char **operands, pf_convert_fn *write,
		   void *context);

/*
 * Takes the @inputs, which end in NULL, to @out. Reports any failure, and returns the exit status.
 */
typedef int pf_convert_inputs_fn(void *context, const char *const *inputs, struct pf_output *out);

/* Like pf_convert_run(), for an output that is not made of one summed profile. */
int pf_convert_with(struct pf_convert *convert, char **operands, pf_convert_inputs_fn *run,
		    void *context);
/* Writes the text of --stats to standard error. */
struct pf_error *pf_convert_tell_stats(const char *input, const struct pf_profile *profile);
