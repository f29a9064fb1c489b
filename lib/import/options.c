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

void pf_import_note_unused(const struct pf_sink *sink, uint32_t flags, const char *input)
{
	static const struct {
		uint32_t flag;
		const char *name;
	} options[] = {
		{ PF_READ_PID, "--pid" },	  { PF_READ_TID, "--tid" },
		{ PF_READ_CPU, "--cpu" },	  { PF_READ_SRCLINE, "--srcline" },
		{ PF_READ_CONTEXT, "--context" }, { PF_READ_SIGNATURES, "--signatures" },
		{ PF_READ_ADDRS, "--addrs" },	  { PF_READ_STITCH, "--stitch" },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(options); i++)
		if (pf_sink_flag(sink, flags & options[i].flag))
			pf_diag_note(sink->diag, "%s has no effect on %s", options[i].name, input);
}
