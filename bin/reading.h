/* The options of every command that reads profiles. */
#pragma once

#include "cli.h"

struct pf_reading {
	struct pf_reader_opts opts;
	enum pf_annotate annotate;
	const char *count_name;
	bool list_events, print_maps, stats;

	struct pf_filter *filter;
	const char **debug_dirs;
	bool kernel, jit, all, plain, inline_asked;
};

extern const struct pf_cli_option pf_input_options[], pf_frame_options[], pf_symbol_options[],
	pf_filter_options[];

/* The entries for a command's list of struct pf_cli_group. */
/* clang-format off */
#define PF_READING_GROUPS(reading)                       \
	{ "Input", pf_input_options, NULL, reading },    \
	{ "Frames", pf_frame_options, NULL, reading },   \
	{ "Symbols", pf_symbol_options, NULL, reading }, \
	{ "Filters", pf_filter_options, NULL, reading }
/* clang-format on */

/* Completes a zeroed @reading after the options have been parsed into it. */
void pf_reading_finish(struct pf_reading *reading);
void pf_reading_deinit(struct pf_reading *reading);
/* The @operands; or with none, standard input if it is a pipe or a file, else ./perf.data. */
const char *const *pf_reading_inputs(char **operands);
/* Does --list-events or --print-maps for each of @inputs, which end in NULL. */
struct pf_error *pf_reading_list(const struct pf_reading *reading, const char *const *inputs,
				 struct pf_output *out);
