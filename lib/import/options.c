/* The messages for options that an input cannot honour. */
#include "import/options.h"

struct pf_error *pf_import_refuse_waits(const struct pf_sink *sink, uint32_t flags,
					const char *input)
{
	flags &= sink->opts->flags;
	if (!flags)
		return NULL;
	return pf_error_create("%s needs a perf.data file with context switches, and this is %s",
			       flags & PF_READ_OFF_CPU ? "--off-cpu" : "--wall", input);
}

struct pf_error *pf_import_refuse_fields(const struct pf_sink *sink, const char *input)
{
	const char *weight = pf_sink_weight_field(sink), *leaf = sink->opts->field_frame;
	if (!weight && !leaf)
		return NULL;
	return pf_error_create("%s %s needs a tracepoint's fields, and this is %s",
			       weight ? "--weight" : "--field-frame", weight ?: leaf, input);
}

static void note(const struct pf_sink *sink, bool given, const char *option, const char *input)
{
	if (given)
		pf_diag_note(sink->diag, "%s has no effect on %s", option, input);
}

void pf_import_note_unused(const struct pf_sink *sink, uint32_t flags, const char *input)
{
	static const struct {
		uint32_t flag;
		const char *name;
	} options[] = {
		{ PF_READ_PID, "--pid" },	  { PF_READ_TID, "--tid" },
		{ PF_READ_CPU, "--cpu" },	  { PF_READ_SRCLINE, "--srcline" },
		{ PF_READ_CONTEXT, "--context" }, { PF_READ_SIGNATURES, "--signatures" },
		{ PF_READ_ADDRS, "--addrs" },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(options); i++)
		note(sink, pf_sink_flag(sink, flags & options[i].flag), options[i].name, input);
}

void pf_import_note_unresolved(const struct pf_sink *sink, const char *input)
{
	const struct pf_reader_opts *opts = sink->opts;
	note(sink, opts->unwind != PF_UNWIND_AUTO, "--unwind", input);
	note(sink, opts->flags & PF_READ_STITCH, "--stitch", input);
	note(sink, opts->flags & PF_READ_NO_STITCH, "--no-stitch", input);
	note(sink, opts->map_dir, "--map-dir", input);
	note(sink, opts->kallsyms, "--kallsyms", input);
	note(sink, opts->vmlinux, "--vmlinux", input);
	/* That looks the addresses of perf script text up in their binaries. */
	if (opts->flags & PF_READ_COMPAT_INLINE)
		return;
	note(sink, opts->symfs, "--symfs", input);
	note(sink, opts->debug_dirs && *opts->debug_dirs, "--debug-dir", input);
	note(sink, opts->flags & PF_READ_DEBUGINFOD, "--debuginfod", input);
}
