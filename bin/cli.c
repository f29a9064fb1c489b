/* Parsing a command line from tables of options. */
#include "bus_error.h"
#include "help.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FIRST_VALUE 256

const char *const pf_cli_unwind_modes[] = { "auto", "fp", "dwarf", "vm", "vmx", NULL };

/* The tables in getopt's form. */
struct tables {
	struct option *longs;
	char *shorts;
	struct entry {
		const struct pf_cli_option *option;
		const struct pf_cli_group *group;
	} * entries;
	int count;
};

static void add_group(struct tables *tables, const struct pf_cli_group *group)
{
	for (const struct pf_cli_option *option = group->options; option->name; option++) {
		int index = tables->count++;
		tables->entries[index] = (struct entry){ option, group };
		tables->longs[index] =
			(struct option){ option->name,
					 option->argument ? required_argument : no_argument, NULL,
					 option->letter ? option->letter : FIRST_VALUE + index };
		char *end = strchr(tables->shorts, 0);
		end[0] = option->letter;
		end[1] = option->letter && option->argument ? ':' : 0;
	}
}

static size_t count_options(const struct pf_cli_group *group)
{
	size_t count = 0;
	while (group->options[count].name)
		count++;
	return count;
}

static void tables_init(struct tables *tables, const struct pf_cli *cli,
			const struct pf_cli_group *general)
{
	size_t count = count_options(general);
	for (const struct pf_cli_group *group = cli->groups; group->title; group++)
		count += count_options(group);
	*tables = (struct tables){ pf_cli_need(calloc(count + 1, sizeof(*tables->longs))),
				   pf_cli_need(calloc(count + 2, 2)),
				   pf_cli_need(calloc(count + 1, sizeof(*tables->entries))) };
	/* The colon keeps getopt quiet, which would quote control characters as they are. */
	tables->shorts[0] = cli->stops_at_operand ? '+' : ':';
	tables->shorts[1] = cli->stops_at_operand ? ':' : 0;
	for (const struct pf_cli_group *group = cli->groups; group->title; group++)
		add_group(tables, group);
	add_group(tables, general);
}

static const struct entry *find_entry(const struct tables *tables, int value)
{
	for (int i = 0; i < tables->count; i++)
		if (tables->longs[i].val == value)
			return &tables->entries[i];
	return NULL;
}

/* Says why getopt has refused an option. A long one is @word. */
__attribute__((noreturn)) static void refuse(const struct tables *tables, const char *word)
{
	const struct entry *known = find_entry(tables, optopt);
	if (known)
		pf_cli_usage_error("option '--%s' %s argument", known->option->name,
				   known->option->argument ? "requires an" : "takes no");
	if (optopt)
		pf_cli_usage_error("unrecognized option '-%c'", optopt);
	char candidates[512] = "";
	size_t len = strcspn(word + 2, "="), used = 0;
	for (int i = 0; i < tables->count && used < sizeof(candidates); i++)
		if (len && strncmp(tables->longs[i].name, word + 2, len) == 0)
			used += snprintf(candidates + used, sizeof(candidates) - used, " --%s",
					 tables->longs[i].name);
	if (used)
		pf_cli_usage_error("option '%s' is ambiguous; it may be%s", word, candidates);
	pf_cli_usage_error("unrecognized option '%s'", word);
}

/*
 * A file must not get the number of a closed standard stream, or warnings would land in it. Reading
 * such an input and writing such an output still fail.
 */
static void reserve_standard_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", fd == STDOUT_FILENO ? O_RDONLY : O_WRONLY) != fd)
			exit(PF_EXIT_FAILED);
}

/* A handler, unlike SIG_IGN, is not inherited by a command that we start. */
static void ignore_signal(int signo)
{
	(void)signo;
}

char **pf_cli_parse(const struct pf_cli *cli, int argc, char **argv)
{
	const struct pf_cli_group general = { "General", pf_cli_general_options, NULL,
					      (void *)cli };
	struct tables tables;
	reserve_standard_streams();
	setvbuf(stderr, NULL, _IOLBF, 0);
#ifdef M_MMAP_THRESHOLD
	/* glibc would raise it, and then keep the memory of every table that has been outgrown. */
	mallopt(M_MMAP_THRESHOLD, 128 << 10);
#endif
	/* A write past the limit on file size then fails, and is reported like any other. */
	signal(SIGXFSZ, ignore_signal);
	pf_cli_catch_bus_errors();
	/* It is no option to getopt, for which "--comp" is short for --compat. */
	if (argc > 2 && strcmp(argv[1], "--complete") == 0)
		pf_cli_complete(cli, argv + 2);
	tables_init(&tables, cli, &general);
	for (int value;
	     (value = getopt_long(argc, argv, tables.shorts, tables.longs, NULL)) != -1;) {
		const struct entry *entry = find_entry(&tables, value);
		if (!entry)
			refuse(&tables, argv[optind - 1]);
		const struct pf_cli_option *option = entry->option;
		const struct pf_cli_group *group = entry->group;
		/* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): one of the two is set. */
		(option->take ?: group->take)((char *)group->context + option->offset, option,
					      optarg);
	}
	free(tables.longs);
	free(tables.shorts);
	free(tables.entries);
	return argv + optind;
}

uint32_t pf_cli_choice(const struct pf_cli_option *option, const char *argument)
{
	const char *choice;
	for (uint32_t i = 0; (choice = pf_cli_choice_at(option, i)); i++)
		if (*choice && strcmp(argument, choice) == 0)
			return i;
	char *list = pf_cli_list_choices(option);
	pf_cli_say("--%s: '%s' is not one of %s", option->name, argument, list);
	free(list);
	pf_cli_exit_with_hint();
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

void pf_cli_take_text(void *target, const struct pf_cli_option *option, const char *argument)
{
	(void)option;
	*(const char **)target = argument;
}

void pf_cli_take_switch(void *target, const struct pf_cli_option *option, const char *argument)
{
	(void)option;
	(void)argument;
	*(bool *)target = true;
}

void pf_cli_take_flag(void *target, const struct pf_cli_option *option, const char *argument)
{
	(void)argument;
	*(uint32_t *)target |= option->key;
}

void pf_cli_take_list(void *target, const struct pf_cli_option *option, const char *argument)
{
	(void)option;
	pf_cli_append(target, argument);
}

void pf_cli_take_choice(void *target, const struct pf_cli_option *option, const char *argument)
{
	*(uint32_t *)target = pf_cli_choice(option, argument);
}

void pf_cli_take_count(void *target, const struct pf_cli_option *option, const char *argument)
{
	*(uint32_t *)target = pf_cli_count(option, argument, option->key);
}
