/* collapse-stacks: any profile in, folded text or pprof out. */
#include "convert.h"

struct command {
	struct pf_convert convert;
	uint32_t format; /* enum pf_format */
};

static const char usage[] =
	"Usage: collapse-stacks [OPTION]... [INPUT]...\n"
	"       collapse-stacks [OPTION]... --diff BEFORE AFTER\n"
	"Write a profile as folded text: one line for each stack, with its weight.\n"
	"An INPUT is perf.data, a recording folder, perf script text, folded text or JFR.\n"
	"The default is standard input if that is a pipe or a file, else ./perf.data.\n";

static const char *writable_format(uint32_t index)
{
	const char *name = pf_format_name(index);
	return !name || pf_format_is_writable(index) ? name : "";
}

static const struct pf_cli_option options[] = {
	{ "format", "FORMAT", "what to write (default: folded)",
	  PF_CLI_CHOICE(struct command, format), .choice = writable_format },
	{ 0 },
};

static struct pf_error *write_profile(void *context, const struct pf_profile *profile,
				      struct pf_output *out)
{
	const struct command *command = context;
	const struct pf_write_opts opts = { .size = sizeof(opts),
					    .count_name = command->convert.reading.count_name,
					    .format = command->format,
					    .annotate = command->convert.reading.annotate };
	return pf_profile_write(profile, &opts, out);
}

int main(int argc, char **argv)
{
	struct command command = { 0 };
	const struct pf_cli_group groups[] = {
		{ "Output", pf_convert_options, pf_convert_take, &command.convert },
		{ "Format", options, NULL, &command },
		PF_READING_GROUPS(&command.convert.reading),
		{ 0 },
	};
	char **operands =
		pf_cli_parse(&(struct pf_cli){ "collapse-stacks", usage, groups }, argc, argv);
	return pf_convert_run(&command.convert, operands, write_profile, &command);
}
