/* Printing the help and the completions. */
#include "help.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HELP_COLUMN 28
#define LINE_WIDTH 80

const char *pf_cli_choice_at(const struct pf_cli_option *option, uint32_t index)
{
	if (option->choice)
		return option->choice(index);
	return option->choices ? option->choices[index] : NULL;
}

char *pf_cli_list_choices(const struct pf_cli_option *option)
{
	const char *choice;
	size_t size = 1;
	for (uint32_t i = 0; (choice = pf_cli_choice_at(option, i)); i++)
		size += strlen(choice) + strlen(", ");
	char *list = pf_cli_need(calloc(size, 1)), *end = list;
	for (uint32_t i = 0; (choice = pf_cli_choice_at(option, i)); i++)
		if (*choice)
			end = stpcpy(stpcpy(end, end > list ? ", " : ""), choice);
	return list;
}

__attribute__((noreturn)) static void finish(void)
{
	if (fflush(stdout) == 0 && !ferror(stdout))
		exit(PF_EXIT_DONE);
	pf_cli_say("cannot write standard output: %s", strerror(errno));
	exit(PF_EXIT_FAILED);
}

/* Fills the right column with @text, on a line that has @column characters so far. */
static void print_wrapped(int column, const char *text)
{
	while (*text) {
		int len = (int)strcspn(text, " ");
		if (column >= HELP_COLUMN && column + 1 + len > LINE_WIDTH) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "",
				 len, text);
		text += len + strspn(text + len, " ");
	}
	putchar('\n');
}

static void print_option(const struct pf_cli_option *option)
{
	int column = option->letter ? printf("  -%c, ", option->letter) : printf("  ");
	column += printf("--%s%s%s", option->name, option->argument ? " " : "",
			 option->argument ?: "");
	if (column + 2 > HELP_COLUMN) {
		putchar('\n');
		column = 0;
	}
	print_wrapped(column, option->help);
	if (!pf_cli_choice_at(option, 0))
		return;
	char *list = pf_cli_list_choices(option);
	print_wrapped(printf("%*s%s:", HELP_COLUMN, "", option->argument), list);
	free(list);
}

static void print_group(const char *title, const struct pf_cli_option *option)
{
	printf("\n%s:\n", title);
	for (; option->name; option++)
		if (option->help)
			print_option(option);
}

static void show_help(void *target, const struct pf_cli_option *option, const char *argument)
{
	const struct pf_cli *cli = target;
	(void)option;
	(void)argument;
	fputs(cli->usage, stdout);
	for (const struct pf_cli_group *group = cli->groups; group->title; group++)
		print_group(group->title, group->options);
	print_group("General", pf_cli_general_options);
	printf("\nSee %s(1) for more.\n", cli->name);
	finish();
}

static void show_version(void *target, const struct pf_cli_option *option, const char *argument)
{
	const struct pf_cli *cli = target;
	(void)option;
	(void)argument;
	printf("%s (perfflame) %s\n", cli->name, pf_version());
	finish();
}

const struct pf_cli_option pf_cli_general_options[] = {
	{ "help", NULL, "show this help", .letter = 'h', .take = show_help },
	{ "version", NULL, "show the version", .take = show_version },
	{ 0 },
};

/* The option that @word names, if the next word is its argument. */
static const struct pf_cli_option *find_open_option(const struct pf_cli *cli, const char *word)
{
	if (word[0] != '-' || !word[1])
		return NULL;
	for (const struct pf_cli_group *group = cli->groups; group->title; group++)
		for (const struct pf_cli_option *option = group->options; option->name; option++)
			if (word[1] == '-' ? strcmp(word + 2, option->name) == 0 :
					     word[1] == option->letter && !word[2])
				return option->argument ? option : NULL;
	return NULL;
}

static void offer(const char *typed, const char *dashes, const char *name)
{
	char text[LINE_WIDTH];
	snprintf(text, sizeof(text), "%s%s", dashes, name);
	if (*name && strncmp(text, typed, strlen(typed)) == 0)
		puts(text);
}

static void offer_options(const char *typed, const struct pf_cli_option *option)
{
	for (; option->name; option++)
		if (option->help)
			offer(typed, "--", option->name);
}

void pf_cli_complete(const struct pf_cli *cli, char **words)
{
	const struct pf_cli_option *open = NULL;
	for (; words[1]; words++) {
		/* Bash splits --option=value into three words. */
		if (open && strcmp(*words, "=") == 0)
			continue;
		if (!open &&
		    (strcmp(*words, "--") == 0 || (cli->stops_at_operand && **words != '-')))
			finish();
		open = open ? NULL : find_open_option(cli, *words);
	}
	if (open) {
		const char *choice;
		for (uint32_t i = 0; (choice = pf_cli_choice_at(open, i)); i++)
			offer(strcmp(*words, "=") == 0 ? "" : *words, "", choice);
	} else if (**words == '-') {
		for (const struct pf_cli_group *group = cli->groups; group->title; group++)
			offer_options(*words, group->options);
		offer_options(*words, pf_cli_general_options);
	}
	finish();
}
