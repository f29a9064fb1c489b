/*
 * What the commands share: options, messages and exit statuses.
 *
 * An option is one row of a table. Parsing, --help and shell completion all read that row:
 *
 *	{ "symfs", "DIR", "look for binaries under DIR", PF_CLI_TEXT(struct command, symfs) },
 *	{ "sort", "ORDER", "how to sort (default: name)", PF_CLI_CHOICE(struct command, sort),
 *	  .choices = PF_CLI_CHOICES("name", "width") },
 *
 * A group is a table with its title in the help and the object that its options fill in.
 */
#pragma once

#include "perfflame.h"

enum pf_exit { PF_EXIT_DONE, PF_EXIT_FAILED, PF_EXIT_USAGE, PF_EXIT_OVER_BUDGET };

struct pf_cli_option;

/* Acts on one use of @option. @target is the group's context plus the option's offset. */
typedef void pf_cli_take_fn(void *target, const struct pf_cli_option *option, const char *argument);

struct pf_cli_option {
	const char *name;     /* NULL ends a table. */
	const char *argument; /* Its name in the help, or NULL if the option takes none. */
	const char *help;     /* NULL leaves the option out of the help and of completion. */
	int key;	      /* For the function that takes it. */
	char letter;	      /* The short form, if it has one. */
	pf_cli_take_fn *take; /* NULL: the group's. */
	size_t offset;
	/* The argument's values, for the help, completion and pf_cli_choice(). They end in NULL. */
	const char *const *choices;
	/* The same for a list that the library keeps. It gives "" for an index to pass over. */
	const char *(*choice)(uint32_t index);
};

#define PF_CLI_CHOICES(...) ((const char *const[]){ __VA_ARGS__, NULL })

pf_cli_take_fn pf_cli_take_text, pf_cli_take_switch, pf_cli_take_flag, pf_cli_take_list,
	pf_cli_take_choice, pf_cli_take_count;

/* These store an option in a field of the group's context. A field of another type is refused. */
#define PF_CLI_FIELD(fn, field_type, type, field) \
	.take = (fn), .offset = _Generic(((type *)0)->field, field_type : offsetof(type, field))
#define PF_CLI_TEXT(type, field) PF_CLI_FIELD(pf_cli_take_text, const char *, type, field)
#define PF_CLI_SWITCH(type, field) PF_CLI_FIELD(pf_cli_take_switch, bool, type, field)
#define PF_CLI_FLAG(type, field, bits) \
	.key = (bits), PF_CLI_FIELD(pf_cli_take_flag, uint32_t, type, field)
/* Each use appends, as pf_cli_append() does. */
#define PF_CLI_LIST(type, field) PF_CLI_FIELD(pf_cli_take_list, const char **, type, field)
/* The index among the choices. */
#define PF_CLI_CHOICE(type, field) PF_CLI_FIELD(pf_cli_take_choice, uint32_t, type, field)
#define PF_CLI_COUNT(type, field, max) \
	.key = (max), PF_CLI_FIELD(pf_cli_take_count, uint32_t, type, field)

struct pf_cli_group {
	const char *title; /* NULL ends a list. */
	const struct pf_cli_option *options;
	pf_cli_take_fn *take; /* For the options that have none of their own. */
	void *context;
};

struct pf_cli {
	const char *name;
	const char *usage; /* What the help says before the options. */
	const struct pf_cli_group *groups;
	bool stops_at_operand; /* The operands are a command, which has options of its own. */
};

/*
 * Takes each option and returns the operands. It answers --help and --version itself, and also
 * "--complete WORD...", with what the last of the words on a command line may become.
 */
char **pf_cli_parse(const struct pf_cli *cli, int argc, char **argv);

/* These say "name: message" on standard error, with control bytes made visible. */
__attribute__((format(printf, 1, 2))) void pf_cli_say(const char *fmt, ...);
__attribute__((format(printf, 1, 2), noreturn)) void pf_cli_usage_error(const char *fmt, ...);
/* The end of a usage error that has been described already. */
__attribute__((noreturn)) void pf_cli_exit_with_hint(void);
/* Says @err, destroys it and returns its exit status. NULL gives 0. */
int pf_cli_report(struct pf_error *err);
/* If there is an error, reports it and exits. */
void pf_cli_check(struct pf_error *err);
/* Returns @pointer, or exits if it is NULL for want of memory. */
void *pf_cli_need(void *pointer);

/* A pf_log_fn. */
void pf_cli_log(void *context, enum pf_log_level level, const char *message);
/* Rewrites a line on standard error, now and then, if that is a terminal and the work is long. */
__attribute__((format(printf, 1, 2))) void pf_cli_show_progress(const char *fmt, ...);
/* A pf_progress_fn that does so. */
void pf_cli_progress(void *context, uint64_t done, uint64_t total);
/* Wipes the progress line, as is needed before results go to the terminal. */
void pf_cli_end_progress(void);

/* The index of @argument among the option's choices; otherwise a usage error. */
uint32_t pf_cli_choice(const struct pf_cli_option *option, const char *argument);
/* A whole number from 1 to @max; otherwise a usage error. */
uint32_t pf_cli_count(const struct pf_cli_option *option, const char *argument, uint32_t max);
/* Appends to a list that ends in NULL, and may itself be NULL. The caller frees the list. */
void pf_cli_append(const char ***list, const char *item);

/* The arguments of --unwind, in the order of enum pf_unwind. */
extern const char *const pf_cli_unwind_modes[];
