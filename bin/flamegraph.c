/* flamegraph: any profile in, an SVG flame graph out. */
#include "convert.h"

#include <stdlib.h>
#include <string.h>

struct command {
	struct pf_convert convert;
	struct pf_style *style;
	bool no_timeline;
};

static const char usage[] =
	"Usage: flamegraph [OPTION]... [INPUT]... > out.svg\n"
	"       flamegraph [OPTION]... --diff BEFORE AFTER > out.svg\n"
	"Draw a profile as an interactive SVG flame graph.\n"
	"An INPUT is perf.data, a recording folder, a saved profile, JFR, pprof or text.\n"
	"The default is standard input if that is a pipe or a file, else ./perf.data.\n";

/* The library's drawing options, as a table that the caller frees. */
static struct pf_cli_option *list_options(void)
{
	uint32_t count = 0;
	while (pf_style_get_option(count))
		count++;
	struct pf_cli_option *options = pf_cli_need(calloc(count + 1, sizeof(*options)));
	for (uint32_t i = 0, len = 0; i < count; i++) {
		const struct pf_style_option *option = pf_style_get_option(i);
		/* Every command has this one, among the options for reading. */
		if (strcmp(option->name, "countname") != 0)
			options[len++] =
				(struct pf_cli_option){ option->name, option->argument,
							option->help, .choice = option->choice };
	}
	return options;
}

static void take_style(void *context, const struct pf_cli_option *option, const char *argument)
{
	struct command *command = context;
	command->no_timeline |= strcmp(option->name, "no-timeline") == 0;
	if (strcmp(option->name, "flamechart") == 0)
		command->convert.reading.opts.flags |= PF_READ_KEEP_ORDER;
	pf_cli_check(
		pf_style_set(command->style, option->name, option->argument ? argument : NULL));
}

static struct pf_error *draw(void *style, const struct pf_profile *profile, struct pf_output *out)
{
	return pf_profile_write_svg(profile, style, out);
}

int main(int argc, char **argv)
{
	struct command command = { 0 };
	struct pf_cli_option *options = list_options();
	const struct pf_cli_group groups[] = {
		{ "Output", pf_convert_options, pf_convert_take, &command.convert },
		{ "Picture", options, take_style, &command },
		PF_READING_GROUPS(&command.convert.reading),
		{ 0 },
	};
	pf_cli_check(pf_style_create(&command.style));
	pf_style_set_log(command.style, pf_cli_log, NULL);
	char **operands = pf_cli_parse(&(struct pf_cli){ "flamegraph", usage, groups }, argc, argv);
	/* A sum or a difference of several inputs has no one course in time. */
	if (!command.no_timeline && !(operands[0] && operands[1]))
		command.convert.reading.opts.flags |= PF_READ_KEEP_SAMPLES;
	if (command.convert.reading.count_name)
		pf_cli_check(pf_style_set(command.style, "countname",
					  command.convert.reading.count_name));
	int status = pf_convert_run(&command.convert, operands, draw, command.style);
	pf_style_destroy(command.style);
	free(options);
	return status;
}
