/* The formats, and the calls that look one up. */
#include "input/formats.h"

#include "base/opts.h"
#include "import/options.h"
#include "perfdata/perfdata.h"
#include "saved/part.h"

static bool detect_perf(struct pf_preview *preview)
{
	struct pf_span head = pf_preview_head(preview, sizeof(uint64_t));
	return pf_perfdata_detect((const uint8_t *)head.text, head.len);
}

static bool detect_saved(struct pf_preview *preview)
{
	return pf_part_detect(pf_preview_head(preview, PF_FLAME_MAGIC_SIZE));
}

static struct pf_error *write_folded(const struct pf_profile *profile,
				     const struct pf_write_opts *opts, struct pf_output *out)
{
	return pf_profile_write_folded(profile, opts->annotate, out);
}

static struct pf_error *write_pprof(const struct pf_profile *profile,
				    const struct pf_write_opts *opts, struct pf_output *out)
{
	return pf_profile_write_pprof(profile, opts->count_name, out);
}

/* In the order of detection: the surer a format's signs, the earlier its row. */
static const struct pf_format_ops formats[] = {
	{ PF_FORMAT_PERF, "perf", "perf.data", detect_perf, .resolve = pf_resolve_read },
	{ PF_FORMAT_PROFILE, "profile", "a saved profile", detect_saved,
	  .sample_writer = "pf_reader_save" },
	{ PF_FORMAT_JFR, "jfr", "JFR", pf_jfr_detect, pf_jfr_read },
	{ PF_FORMAT_PPROF, "pprof", "pprof", pf_pprof_detect, pf_pprof_read, .write = write_pprof },
	{ PF_FORMAT_STACKS, "stacks", "a tracer's stacks", pf_stacks_detect,
	  .read_text = pf_stacks_read },
	{ PF_FORMAT_SCRIPT, "script", "perf script text", pf_script_detect,
	  .read_text = pf_script_read, .sample_writer = "pf_reader_write_script" },
	{ PF_FORMAT_FOLDED, "folded", "folded text", pf_folded_detect, .read_text = pf_folded_read,
	  .write = write_folded },
	{ PF_FORMAT_DIFF, "diff", "folded text", .read_text = pf_folded_read },
};

const struct pf_format_ops *pf_format_find(uint32_t id)
{
	for (size_t i = 0; i < PF_ARRAY_SIZE(formats); i++)
		if (formats[i].id == id)
			return &formats[i];
	return NULL;
}

const char *pf_format_name(enum pf_format format)
{
	const struct pf_format_ops *found = pf_format_find(format);
	return found ? found->name : format == PF_FORMAT_AUTO ? "auto" : NULL;
}

bool pf_format_is_writable(enum pf_format format)
{
	const struct pf_format_ops *found = pf_format_find(format);
	return found && (found->write || found->sample_writer);
}

struct pf_error *pf_format_detect(struct pf_preview *preview, enum pf_format *ret)
{
	for (size_t i = 0; i < PF_ARRAY_SIZE(formats); i++) {
		bool fits = formats[i].detect && formats[i].detect(preview);
		PF_TRY(PF_TAKE(preview->failure));
		if (fits) {
			*ret = formats[i].id;
			return NULL;
		}
	}
	return pf_preview_refuse(preview);
}

struct pf_error *pf_format_read(const struct pf_format_ops *format, struct pf_preview *preview,
				struct pf_sink *sink, const struct pf_resolve_opts *where)
{
	if (format->resolve)
		return format->resolve(preview->stream, sink, where);
	pf_import_note_unresolved(sink, format->noun);
	if (format->read)
		return format->read(preview->stream, sink);
	const struct pf_survey *survey = pf_preview_survey(preview);
	PF_TRY(PF_TAKE(preview->failure));
	return format->read_text(preview->stream, survey, sink);
}

struct pf_error *pf_profile_write(const struct pf_profile *profile,
				  const struct pf_write_opts *opts, struct pf_output *out)
{
	struct pf_write_opts whole;
	PF_TRY(pf_opts_copy(&whole, sizeof(whole), opts));
	const struct pf_format_ops *format = pf_format_find(whole.format ?: PF_FORMAT_FOLDED);
	if (!format || whole.annotate > PF_ANNOTATE_NONE)
		return pf_error_usage("the options need a libperfflame newer than %s",
				      pf_version());
	if (format->sample_writer)
		return pf_error_usage("%s holds samples, not sums; call %s()", format->noun,
				      format->sample_writer);
	if (!format->write)
		return pf_error_usage("the format %s cannot be written", format->name);
	return format->write(profile, &whole, out);
}
