/* flamegraph-top: any profile in, a table of functions, callers, lines or changes out. */
#include "convert.h"
#include "terminal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct command {
	struct pf_convert convert;
	struct pf_table_opts table;
	const struct pf_cli_option *query; /* The option that chose it. */
	const char **source_dirs;
	uint32_t format;
};

/* The sums of the inputs so far, one for each event. */
struct events {
	struct pf_profile **profiles;
	size_t count;
};

static const char usage[] =
	"Usage: flamegraph-top [OPTION]... [INPUT]...\n"
	"       flamegraph-top [OPTION]... --diff BEFORE AFTER\n"
	"Print the heaviest functions of a profile, or their callers, callees or source lines.\n"
	"An INPUT is anything that collapse-stacks reads. Several events stand side by side.\n"
	"The default is standard input if that is a pipe or a file, else ./perf.data.\n";

static void take_query(void *target, const struct pf_cli_option *option, const char *argument)
{
	struct command *command = target;
	if (command->query && command->query != option)
		pf_cli_usage_error("--%s and --%s exclude each other", command->query->name,
				   option->name);
	command->query = option;
	command->table.query =
		option->choices ? pf_cli_choice(option, argument) : (uint32_t)option->key;
	command->table.pattern = option->choices ? NULL : argument;
}

static void take_order(void *target, const struct pf_cli_option *option, const char *argument)
{
	struct command *command = target;
	command->table.sort = PF_SORT_SELF + pf_cli_choice(option, argument);
}

static void take_limit(void *target, const struct pf_cli_option *option, const char *argument)
{
	struct command *command = target;
	command->table.limit = strcmp(argument, "0") == 0 ?
				       UINT32_MAX :
				       pf_cli_count(option, argument, UINT32_MAX);
}

/* clang-format off */
static const struct pf_cli_option options[] = {
	{ "by", "WHAT", "what the rows are (default: function)", .take = take_query,
	  .choices = PF_CLI_CHOICES("function", "module", "thread", "kind") },
	{ "callers", "RE", "the tree above the matching functions", PF_QUERY_CALLERS, .take = take_query },
	{ "callees", "RE", "the tree below them", PF_QUERY_CALLEES, .take = take_query },
	{ "lines", "RE", "their source lines", PF_QUERY_LINES, .take = take_query },
	{ "source-dir", "DIR", "also look for source files in DIR", PF_CLI_LIST(struct command, source_dirs) },
	{ "sort", "ORDER", "the order (default: self; in a tree, total)", .take = take_order,
	  .choices = PF_CLI_CHOICES("self", "total") },
	{ "rows", "N", "at most N rows (default: 20; in a tree, 40); 0 is all", .letter = 'n', .take = take_limit },
	{ "format", "FORMAT", "what to write (default: text)", PF_CLI_CHOICE(struct command, format),
	  .choices = PF_CLI_CHOICES("text", "tsv", "json") },
	{ 0 },
};
/* clang-format on */

static struct pf_error *write_table(struct command *command,
				    const struct pf_profile *const *profiles, size_t count,
				    struct pf_output *out)
{
	struct pf_table *table = NULL;
	pf_terminal_fit(&command->table, command->convert.output ? -1 : STDOUT_FILENO);
	struct pf_error *err = pf_table_create(profiles, count, &command->table, &table);
	if (!err)
		err = pf_table_write(table, command->format, out);
	pf_table_destroy(table);
	return err;
}

static struct pf_error *write_one(void *command, const struct pf_profile *profile,
				  struct pf_output *out)
{
	return write_table(command, &profile, 1, out);
}

static bool is_same(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

/* The index among the first @earlier sums of the one that has @profile's event, or @earlier. */
static size_t find_event(const struct events *events, size_t earlier,
			 const struct pf_profile *profile)
{
	size_t at = 0;
	while (at < earlier &&
	       !(is_same(pf_profile_event(events->profiles[at]), pf_profile_event(profile)) &&
		 is_same(pf_profile_unit(events->profiles[at]), pf_profile_unit(profile))))
		at++;
	return at;
}

/* Consumes @profiles. Inputs of one event each are merged, as the other commands merge them. */
static struct pf_error *add_events(struct events *events, struct pf_profile **profiles)
{
	struct pf_error *err = NULL;
	size_t earlier = events->count;
	for (size_t i = 0; profiles[i]; i++) {
		size_t at =
			earlier == 1 && !profiles[1] ? 0 : find_event(events, earlier, profiles[i]);
		if (at < earlier) {
			err = err ? err : pf_profile_merge(events->profiles[at], profiles[i]);
			pf_profile_destroy(profiles[i]);
			continue;
		}
		events->profiles = pf_cli_need(reallocarray(events->profiles, events->count + 1,
							    sizeof(struct pf_profile *)));
		events->profiles[events->count++] = profiles[i];
	}
	free(profiles);
	return err;
}

static int read_events(const struct pf_reading *reading, const char *input, struct events *events)
{
	struct pf_reader *reader = NULL;
	struct pf_profile **profiles = NULL;
	struct pf_error *err = pf_reader_create(input, &reading->opts, &reader);
	if (!err)
		err = pf_reader_read_events(reader, &profiles);
	pf_reader_destroy(reader);
	pf_cli_end_progress();
	if (err)
		return pf_cli_report(err);
	for (size_t i = 0; reading->stats && profiles[i]; i++) {
		char *name = NULL;
		if (asprintf(&name, "%s%s%s", input, profiles[1] ? ", " : "",
			     profiles[1] ? pf_profile_event(profiles[i]) ?: "folded text" : "") < 0)
			pf_cli_need(NULL);
		pf_cli_check(pf_convert_tell_stats(name, profiles[i]));
		free(name);
	}
	err = add_events(events, profiles);
	if (!err)
		return PF_EXIT_DONE;
	pf_cli_say("%s: %s", input, pf_error_message(err));
	pf_error_destroy(err);
	return PF_EXIT_FAILED;
}

static int write_events(void *context, const char *const *inputs, struct pf_output *out)
{
	struct command *command = context;
	struct events events = { 0 };
	int status = PF_EXIT_DONE;
	for (; !status && *inputs; inputs++)
		status = read_events(&command->convert.reading, *inputs, &events);
	if (!status)
		status = pf_cli_report(
			write_table(command, (const struct pf_profile *const *)events.profiles,
				    events.count, out));
	for (size_t i = 0; i < events.count; i++)
		pf_profile_destroy(events.profiles[i]);
	free(events.profiles);
	return status;
}

/* Whether the options leave just one event to show. */
static bool chooses_event(const struct pf_convert *convert)
{
	const struct pf_reader_opts *opts = &convert->reading.opts;
	bool weighs_field = opts->weight && !is_same(opts->weight, "samples") &&
			    !is_same(opts->weight, "period");
	return convert->diff || opts->event || opts->field_frame || weighs_field ||
	       (opts->flags & (PF_READ_OFF_CPU | PF_READ_WALL | PF_READ_COMPAT));
}

static void finish_options(struct command *command)
{
	struct pf_reading *reading = &command->convert.reading;
	struct pf_table_opts *table = &command->table;
	for (const char **dir = command->source_dirs; dir && *dir; dir++) {
		if (access(*dir, X_OK) == 0)
			continue;
		pf_cli_say("--source-dir: %s: %s", *dir, strerror(errno));
		exit(PF_EXIT_FAILED);
	}
	if (table->query == PF_QUERY_THREADS && (reading->opts.flags & PF_READ_NO_COMM))
		pf_cli_usage_error("--by thread and --no-comm exclude each other");
	table->source_dirs = command->source_dirs;
	table->count_name = reading->count_name;
	if (reading->opts.flags & (PF_READ_SRCLINE | PF_READ_CONTEXT))
		table->flags |= PF_TABLE_SRCLINE;
	if (table->query == PF_QUERY_LINES)
		reading->opts.flags |= PF_READ_SRCLINE;
}

int main(int argc, char **argv)
{
	struct command command = { .table = { .size = sizeof(command.table), .log = pf_cli_log } };
	const struct pf_cli_group groups[] = {
		{ "Table", options, NULL, &command },
		{ "Output", pf_convert_options, pf_convert_take, &command.convert },
		PF_READING_GROUPS(&command.convert.reading),
		{ 0 },
	};
	char **operands =
		pf_cli_parse(&(struct pf_cli){ "flamegraph-top", usage, groups }, argc, argv);
	finish_options(&command);
	int status = chooses_event(&command.convert) ?
			     pf_convert_run(&command.convert, operands, write_one, &command) :
			     pf_convert_with(&command.convert, operands, write_events, &command);
	free(command.source_dirs);
	return status;
}
