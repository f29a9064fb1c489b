/* flamegraph: any profile in, an SVG flame graph out. */
#include "convert.h"

enum { PLAIN, CHART, NO_TIMELINE, COLORS, BACKGROUND };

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

static const char *const palettes[] = { "kind", "hot",	  "mem",    "io",     "wakeup", "chain",
					"java", "js",	  "perl",   "red",    "green",	"blue",
					"aqua", "yellow", "purple", "orange", NULL };
static const char *const backgrounds[] = { "yellow", "blue", "green", "grey", "white", NULL };

static const struct pf_cli_option options[] = {
	{ "title", "TEXT", "the heading" },
	{ "subtitle", "TEXT", "the line under it" },
	{ "notes", "TEXT", "text for the viewer's help panel" },
	{ "width", "PIXELS", "the picture's width (default 1200)" },
	{ "height", "PIXELS", "a frame's height (default 16)" },
	{ "minwidth", "PIXELS|N%", "leave narrower frames to the viewer (default 0.1)" },
	{ "fonttype", "NAME", "the font" },
	{ "fontsize", "PIXELS", "its size (default 12)" },
	{ "fontwidth", "RATIO", "its average width over its size (default 0.59)" },
	{ "nametype", "TEXT", "what the status line calls a frame" },
	{ "colors", "PALETTE", "the frames' colours (default: kind)", .choices = palettes },
	{ "color", "PALETTE", NULL, COLORS, .choices = palettes },
	{ "bgcolors", "COLOR", "the background, by name or as #rrggbb", .choices = backgrounds },
	{ "bgcolor", "COLOR", NULL, BACKGROUND, .choices = backgrounds },
	{ "hash", NULL, "give similar names similar colours" },
	{ "random", NULL, "colour frames regardless of their names" },
	{ "cp", NULL, "keep colours in ./palette.map" },
	{ "sort", "ORDER", "the order of siblings (default: name)",
	  .choices = PF_CLI_CHOICES("name", "width") },
	{ "reverse", NULL, "merge stacks from the leaf" },
	{ "inverted", NULL, "put the root at the top" },
	{ "flamechart", NULL, "put each thread's samples on an axis of time", CHART },
	{ "split-tiers", NULL, "draw a frame for each tier of a method" },
	{ "no-timeline", NULL, "leave the times out", NO_TIMELINE },
	{ "negate", NULL, "swap the colours of a diff" },
	{ "factor", "NUMBER", "scale the weights that are shown" },
	{ "total", "NUMBER", "the weight of the full width" },
	{ "nameattr", "FILE", "links and attributes for frames" },
	{ "encoding", "NAME", "the encoding in the XML declaration" },
	{ 0 },
};

static void take_style(void *context, const struct pf_cli_option *option, const char *argument)
{
	struct command *command = context;
	const char *name = option->key == COLORS     ? "colors" :
			   option->key == BACKGROUND ? "bgcolors" :
						       option->name;
	command->no_timeline |= option->key == NO_TIMELINE;
	if (option->key == CHART)
		command->convert.reading.opts.flags |= PF_READ_KEEP_ORDER;
	pf_cli_check(pf_style_set(command->style, name, option->argument ? argument : NULL));
}

static struct pf_error *draw(void *style, const struct pf_profile *profile, struct pf_output *out)
{
	return pf_profile_write_svg(profile, style, out);
}

int main(int argc, char **argv)
{
	struct command command = { 0 };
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
	return status;
}
