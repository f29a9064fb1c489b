/* flamegraph-report: many profiles in, a folder of graphs, tables and verdicts out. */
#include "reading.h"

#include <stdlib.h>

enum { OUTPUT, BASELINE, FAIL_IF, FAIL_IF_GREW };

struct command {
	struct pf_reading reading;
	const char *dir, *baseline;
	const char **fail_if, **fail_if_grew;
};

static const char usage[] =
	"Usage: flamegraph-report -o DIR [OPTION]... INPUT...\n"
	"Write index.html, summary.md and summary.json, and a graph, folded text and a saved\n"
	"profile for each INPUT. An INPUT is anything that collapse-stacks reads, or a folder\n"
	"of such inputs.\n"
	"The exit status is 1 if an input is bad, else 3 if a budget is exceeded.\n";

static const struct pf_cli_option options[] = {
	{ "output", "DIR", "the folder to write to; it is made if need be", OUTPUT, 'o' },
	{ "baseline", "INPUT", "compare each input, and the sum, with this one", BASELINE },
	{ "fail-if", "RE>PERCENT", "exit 3 if a larger share of an input holds RE", FAIL_IF },
	{ "fail-if-grew", "RE>POINTS", "exit 3 if that share grew by more", FAIL_IF_GREW },
	{ 0 },
};

static void take(void *context, const struct pf_cli_option *option, const char *argument)
{
	struct command *command = context;
	if (option->key == OUTPUT)
		command->dir = argument;
	else if (option->key == BASELINE)
		command->baseline = argument;
	else
		pf_cli_append(option->key == FAIL_IF ? &command->fail_if : &command->fail_if_grew,
			      argument);
}

/* --list-events and --print-maps go to standard output, in place of a report. */
static int list(const struct pf_reading *reading, const char *const *inputs)
{
	struct pf_output *out = NULL;
	struct pf_error *err = pf_output_create(NULL, &out);
	if (!err)
		err = pf_reading_list(reading, inputs, out);
	if (!err)
		err = pf_output_commit(out);
	pf_output_destroy(out);
	return pf_cli_report(err);
}

static int report(const struct command *command, const char *const *inputs)
{
	static const int statuses[] = { [PF_VERDICT_PASSED] = PF_EXIT_DONE,
					[PF_VERDICT_BAD_INPUT] = PF_EXIT_FAILED,
					[PF_VERDICT_OVER_BUDGET] = PF_EXIT_OVER_BUDGET };
	const struct pf_report_opts opts = { .size = sizeof(opts),
					     .reader = &command->reading.opts,
					     .baseline = command->baseline,
					     .fail_if = command->fail_if,
					     .fail_if_grew = command->fail_if_grew,
					     .count_name = command->reading.count_name,
					     .annotate = command->reading.annotate,
					     .stats = command->reading.stats };
	enum pf_verdict verdict = PF_VERDICT_PASSED;
	struct pf_error *err = pf_report_write(command->dir, inputs, &opts, &verdict);
	pf_cli_end_progress();
	return err ? pf_cli_report(err) : statuses[verdict];
}

int main(int argc, char **argv)
{
	struct command command = { 0 };
	const struct pf_cli_group groups[] = {
		{ "Report", options, take, &command },
		PF_READING_GROUPS(&command.reading),
		{ 0 },
	};
	const char *const *inputs = pf_reading_inputs(
		pf_cli_parse(&(struct pf_cli){ "flamegraph-report", usage, groups }, argc, argv));
	pf_reading_finish(&command.reading);
	bool listing = command.reading.list_events || command.reading.print_maps;
	if (!listing && !command.dir)
		pf_cli_usage_error("-o DIR is needed: the folder to write the report to");
	int status = listing ? list(&command.reading, inputs) : report(&command, inputs);
	free(command.fail_if);
	free(command.fail_if_grew);
	pf_reading_deinit(&command.reading);
	return status;
}
