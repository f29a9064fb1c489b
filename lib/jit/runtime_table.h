/*
 * The one table of runtimes: how each is known, what makes it tell of its code, and what to say
 * when it has not. The recorder applies the settings, and readers give the advice. To add a
 * runtime, add a row here and in docs/runtimes.md.
 */
#pragma once

#include "base/util.h"

/* An environment variable. */
struct pf_runtime_setting {
	const char *name, *value;
	/*
	 * A list gets the value in front of the user's. Any other variable is set only if the user
	 * has set neither it nor this rival, which may be NULL.
	 */
	bool is_list;
	const char *rival;
};

/* Lists end in NULL, and may be NULL themselves. */
struct pf_runtime {
	const char *name;
	const char *const *modules; /* fnmatch() patterns for the base name of its main binary. */
	bool is_jvm;

	/* The recorder gives these to every command, so that they reach through wrapper scripts. */
	struct pf_runtime_setting settings[2];
	/*
	 * Unless some releases refuse to start with them. Then the command must be one of these,
	 * the first being the runtime's own program, and that must exit with 0 when given the
	 * trial.
	 */
	const char *const *commands, *const *trial;
	/*
	 * If they also change how it runs, the user must have asked for that: by a word of the
	 * command that starts with the option, or by a variable that holds its value.
	 */
	const char *asking_option;
	struct pf_runtime_setting asking_variables[2];
	bool needs_frame_pointers; /* Stack copies are of no use with it. */

	/*
	 * How to run it, as in "record it with ...": for names of generated code, and for callers.
	 */
	const char *naming_advice, *unwinding_advice;
	/* If it interprets, all that is to be said of a profile that shows only the interpreter. */
	const char *interpreter_advice;
};

/* Ends in a row without a name. */
extern const struct pf_runtime pf_runtimes[];

/* The runtime whose main binary is at @path, or NULL. */
const struct pf_runtime *pf_runtime_of_module(const char *path);
/*
 * Of two runtimes in one process, either of which may be NULL, the likelier to generate its code.
 */
const struct pf_runtime *pf_runtime_prefer(const struct pf_runtime *a, const struct pf_runtime *b);
