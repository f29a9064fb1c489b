/* Choosing the inputs, guarding them against the output, and merging or comparing them. */
#include "convert.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OUTPUT, DIFF };

const struct pf_cli_option pf_convert_options[] = {
	{ "output", "FILE", "write to FILE, whole or not at all", OUTPUT, 'o' },
	{ "diff", NULL, "compare two inputs, BEFORE and AFTER", DIFF },
	{ 0 },
};

void pf_convert_take(void *context, const struct pf_cli_option *option, const char *argument)
{
	struct pf_convert *convert = context;
	if (option->key == OUTPUT)
		convert->output = strcmp(argument, "-") == 0 ? NULL : argument;
	else
		convert->diff = true;
}

struct pf_error *pf_convert_tell_stats(const char *input, const struct pf_profile *profile)
{
	char *stats = NULL;
	struct pf_error *err = pf_profile_stats(profile, &stats);
	if (stats) {
		pf_cli_say("statistics of %s", input);
		fputs(stats, stderr);
	}
	free(stats);
	return err;
}

static int read_input(const struct pf_reading *reading, const char *input, struct pf_profile **ret)
{
	struct pf_reader *reader = NULL;
	struct pf_error *err = pf_reader_create(input, &reading->opts, &reader);
	if (!err)
		err = pf_reader_read(reader, ret);
	pf_reader_destroy(reader);
	pf_cli_end_progress();
	if (!err && reading->stats)
		err = pf_convert_tell_stats(input, *ret);
	return pf_cli_report(err);
}

/* Reads @input into *@profile: as its first part, as one more, or as the "after" of a diff. */
static int add_input(const struct pf_convert *convert, const char *input,
		     struct pf_profile **profile)
{
	struct pf_profile *next = NULL;
	int status = read_input(&convert->reading, input, &next);
	if (!status && (!*profile || convert->diff)) {
		struct pf_profile *before = *profile;
		*profile = next;
		next = before;
	}
	struct pf_error *err = NULL;
	if (!status && next)
		err = convert->diff ? pf_profile_compare(*profile, next) :
				      pf_profile_merge(*profile, next);
	if (err) {
		pf_cli_say("%s: %s", input, pf_error_message(err));
		status = PF_EXIT_FAILED;
	}
	pf_error_destroy(err);
	pf_profile_destroy(next);
	return status;
}

static int check_inputs(const struct pf_convert *convert, const char *const *inputs)
{
	size_t count = 0, standard = 0;
	bool overwritten = false;
	for (; inputs[count]; count++) {
		standard += strcmp(inputs[count], "-") == 0;
		overwritten |=
			pf_input_includes(inputs[count], &convert->reading.opts, convert->output);
	}
	if (convert->diff && count != 2)
		pf_cli_usage_error("--diff needs two inputs, BEFORE and AFTER");
	if (standard > 1)
		pf_cli_usage_error("standard input can be read only once");
	if (!overwritten)
		return PF_EXIT_DONE;
	pf_cli_say("%s is an input, and will not be overwritten",
		   convert->output ? convert->output : "standard output");
	return PF_EXIT_FAILED;
}

int pf_convert_with(struct pf_convert *convert, char **operands, pf_convert_inputs_fn *run,
		    void *context)
{
	const char *const *inputs = pf_reading_inputs(operands);
	struct pf_reading *reading = &convert->reading;
	struct pf_output *out = NULL;
	pf_reading_finish(reading);
	int status = check_inputs(convert, inputs);
	if (!status)
		status = pf_cli_report(pf_output_create(convert->output, &out));
	if (!status && (reading->list_events || reading->print_maps))
		status = pf_cli_report(pf_reading_list(reading, inputs, out));
	else if (!status)
		status = run(context, inputs, out);
	if (!status)
		status = pf_cli_report(pf_output_commit(out));
	pf_output_destroy(out);
	pf_reading_deinit(reading);
	return status;
}

struct summing {
	const struct pf_convert *convert;
	pf_convert_fn *write;
	void *context;
};

static int sum_inputs(void *context, const char *const *inputs, struct pf_output *out)
{
	const struct summing *summing = context;
	struct pf_profile *profile = NULL;
	int status = PF_EXIT_DONE;
	for (; !status && *inputs; inputs++)
		status = add_input(summing->convert, *inputs, &profile);
	if (!status)
		status = pf_cli_report(summing->write(summing->context, profile, out));
	pf_profile_destroy(profile);
	return status;
}

int pf_convert_run(struct pf_convert *convert, char **operands, pf_convert_fn *write, void *context)
{
	return pf_convert_with(convert, operands, sum_inputs,
			       &(struct summing){ convert, write, context });
}
