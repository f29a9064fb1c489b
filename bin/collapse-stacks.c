/* collapse-stacks: any profile in; folded text, pprof, a saved profile or perf script text out. */
#include "convert.h"

#include <unistd.h>

struct command {
	struct pf_convert convert;
	uint32_t format; /* enum pf_format */
};

static const char usage[] =
	"Usage: collapse-stacks [OPTION]... [INPUT]...\n"
	"       collapse-stacks [OPTION]... --diff BEFORE AFTER\n"
	"Write a profile as folded text: one line for each stack, with its weight.\n"
	"--format profile saves every sample in a file that can be read on any machine.\n"
	"An INPUT is perf.data, a recording folder, a saved profile, JFR, pprof or text.\n"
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

/* Adds each input to @saved; or if that is NULL, writes it as perf script text. */
static int take_samples(const struct pf_reading *reading, const char *const *inputs,
			struct pf_saved *saved, struct pf_output *out)
{
	struct pf_error *err = NULL;
	for (; *inputs && !err; inputs++) {
		struct pf_reader *reader = NULL;
		err = pf_reader_create(*inputs, &reading->opts, &reader);
		if (!err)
			err = saved ? pf_reader_save(reader, saved) :
				      pf_reader_write_script(reader, reading->annotate, out);
		pf_reader_destroy(reader);
		pf_cli_end_progress();
	}
	return pf_cli_report(err);
}

static bool asks_for_a_view(const struct pf_reading *reading)
{
	const uint32_t views = PF_READ_PID | PF_READ_TID | PF_READ_NO_COMM | PF_READ_CPU |
			       PF_READ_HOST | PF_READ_CONTAINER | PF_READ_NO_INLINE |
			       PF_READ_SRCLINE | PF_READ_CONTEXT | PF_READ_SIGNATURES |
			       PF_READ_OFF_CPU | PF_READ_WALL;
	return (reading->opts.flags & views) || reading->opts.weight || reading->opts.field_frame ||
	       reading->annotate != PF_ANNOTATE_JIT;
}

static int write_samples(void *context, const char *const *inputs, struct pf_output *out)
{
	const struct command *command = context;
	const struct pf_reading *reading = &command->convert.reading;
	struct pf_saved *saved = NULL;
	if (command->format == PF_FORMAT_SCRIPT)
		return take_samples(reading, inputs, NULL, out);
	if (asks_for_a_view(reading))
		pf_cli_log(
			NULL, PF_LOG_NOTE,
			"a saved profile keeps every detail; choose what to show when you read it");
	int status = pf_cli_report(pf_saved_create(&saved));
	if (!status)
		status = take_samples(reading, inputs, saved, out);
	if (!status)
		status = pf_cli_report(pf_saved_write(saved, out));
	pf_saved_destroy(saved);
	return status;
}

static void check_sample_format(const struct command *command)
{
	const struct pf_convert *convert = &command->convert;
	bool is_listing = convert->reading.list_events || convert->reading.print_maps;
	if (convert->diff || convert->reading.stats)
		pf_cli_usage_error("%s works on sums, and --format %s writes single samples",
				   convert->diff ? "--diff" : "--stats",
				   pf_format_name(command->format));
	if (command->format == PF_FORMAT_PROFILE && !is_listing && !convert->output &&
	    isatty(STDOUT_FILENO))
		pf_cli_usage_error("a saved profile is not text; give -o NAME.flame");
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
	if (command.format != PF_FORMAT_PROFILE && command.format != PF_FORMAT_SCRIPT)
		return pf_convert_run(&command.convert, operands, write_profile, &command);
	check_sample_format(&command);
	return pf_convert_with(&command.convert, operands, write_samples, &command);
}
