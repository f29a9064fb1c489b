/* Parsing a command line from tables of options, and the help that the same tables give. */
#include "cli.h"

#include <errno.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_OPTIONS 128
#define FIRST_VALUE 256
#define HELP_COLUMN 28

enum { HELP, VERSION };

const char *const pf_cli_unwind_modes[] = { "auto", "fp", "dwarf", "vm", "vmx", NULL };

static const struct pf_cli_option general_options[] = {
	{ "help", NULL, "show this help", HELP, 'h' },
	{ "version", NULL, "show the version", VERSION },
	{ 0 },
};

/* The tables in getopt's form. */
struct tables {
	struct option longs[MAX_OPTIONS + 1];
	char shorts[2 * MAX_OPTIONS + 2];
	const struct pf_cli_option *options[MAX_OPTIONS];
	const struct pf_cli_group *groups[MAX_OPTIONS];
	int count;
};

static void print_group(const struct pf_cli_group *group)
{
	printf("\n%s:\n", group->title);
	for (const struct pf_cli_option *option = group->options; option->name; option++) {
		if (!option->help)
			continue;
		int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
		width += printf("--%s%s%s", option->name, option->argument ? " " : "",
				option->argument ? option->argument : "");
		if (width + 2 > HELP_COLUMN) {
			putchar('\n');
			width = 0;
		}
		printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
	}
}

static void take_general(void *context, const struct pf_cli_option *option, const char *argument)
{
	const struct pf_cli *cli = context;
	(void)argument;
	if (option->key == VERSION) {
		printf("%s (perfflame) %s\n", cli->name, pf_version());
	} else {
		fputs(cli->usage, stdout);
		for (const struct pf_cli_group *group = cli->groups; group->title; group++)
			print_group(group);
		print_group(&(struct pf_cli_group){ "General", general_options });
		printf("\nSee %s(1) for more.\n", cli->name);
	}
	if (fflush(stdout) == 0 && !ferror(stdout))
		exit(PF_EXIT_DONE);
	pf_cli_say("cannot write standard output: %s", strerror(errno));
	exit(PF_EXIT_FAILED);
}

static void add_group(struct tables *tables, const struct pf_cli_group *group)
{
	for (const struct pf_cli_option *option = group->options;
	     option->name && tables->count < MAX_OPTIONS; option++) {
		int index = tables->count++;
		tables->options[index] = option;
		tables->groups[index] = group;
		tables->longs[index] =
			(struct option){ option->name,
					 option->argument ? required_argument : no_argument, NULL,
					 option->letter ? option->letter : FIRST_VALUE + index };
		char *end = strchr(tables->shorts, 0);
		end[0] = option->letter;
		end[1] = option->letter && option->argument ? ':' : 0;
	}
}

/* A handler, unlike SIG_IGN, is not inherited by a command that we start. */
static void ignore_signal(int signo)
{
	(void)signo;
}

char **pf_cli_parse(const struct pf_cli *cli, int argc, char **argv)
{
	struct pf_cli_group general = { "", general_options, take_general, (void *)cli };
	struct tables tables = { .shorts = { cli->stops_at_operand ? '+' : 0 } };
	setvbuf(stderr, NULL, _IOLBF, 0);
	/* A write past the limit on file size then fails, and is reported like any other. */
	signal(SIGXFSZ, ignore_signal);
	for (const struct pf_cli_group *group = cli->groups; group->title; group++)
		add_group(&tables, group);
	add_group(&tables, &general);
	argv[0] = program_invocation_short_name;
	for (int value;
	     (value = getopt_long(argc, argv, tables.shorts, tables.longs, NULL)) != -1;) {
		int index = 0;
		while (index < tables.count && tables.longs[index].val != value)
			index++;
		if (index == tables.count)
			pf_cli_exit_with_hint();
		tables.groups[index]->take(tables.groups[index]->context, tables.options[index],
					   optarg);
	}
	return argv + optind;
}

uint32_t pf_cli_choice(const struct pf_cli_option *option, const char *argument,
		       const char *const *choices)
{
	char list[128] = "";
	for (uint32_t i = 0; choices[i]; i++) {
		if (strcmp(argument, choices[i]) == 0)
			return i;
		size_t len = strlen(list);
		snprintf(list + len, sizeof(list) - len, "%s%s", i ? ", " : "", choices[i]);
	}
	pf_cli_usage_error("--%s: '%s' is not one of %s", option->name, argument, list);
}

uint32_t pf_cli_count(const struct pf_cli_option *option, const char *argument, uint32_t max)
{
	char *end;
	unsigned long long value = strtoull(argument, &end, 10);
	if (*argument < '0' || *argument > '9' || *end || !value || value > max)
		pf_cli_usage_error("--%s: '%s' is not a whole number from 1 to %u", option->name,
				   argument, max);
	return value;
}

void pf_cli_append(const char ***list, const char *item)
{
	size_t len = 0;
	while (*list && (*list)[len])
		len++;
	*list = pf_cli_need(reallocarray(*list, len + 2, sizeof(**list)));
	(*list)[len] = item;
	(*list)[len + 1] = NULL;
}
