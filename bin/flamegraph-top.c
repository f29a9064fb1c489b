/* flamegraph-top: any profile in, a table of functions, callers, lines or changes out. */
#include "convert.h"
#include "terminal.h"

#include <errno.h>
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

static struct pf_error *write_table(void *context, const struct pf_profile *profile,
				    struct pf_output *out)
{
	struct command *command = context;
	struct pf_table *table = NULL;
	pf_terminal_fit(&command->table, command->convert.output ? -1 : STDOUT_FILENO);
	struct pf_error *err = pf_table_create(&profile, 1, &command->table, &table);
	if (!err)
		err = pf_table_write(table, command->format, out);
	pf_table_destroy(table);
	return err;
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
	int status = pf_convert_run(&command.convert, operands, write_table, &command);
	free(command.source_dirs);
	return status;
}
