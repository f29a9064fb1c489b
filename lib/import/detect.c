/*
 * Telling inputs apart by content. Text is judged by many lines, not by its first, so that a stray
 * message or a damaged line does not decide.
 */
#include "import/import.h"

#include "base/span.h"
#include "import/jfr_chunk.h"
#include "import/survey.h"

#define HEAD_SIZE 64
#define EXPECTED "give perf.data, perf script text, folded stacks or JFR"

/* What people give us by mistake. */
static const char *recognise(struct pf_span head)
{
	static const struct {
		const char *magic, *what;
	} files[] = {
		{ "\177ELF", "a program or library" },
		{ "<?xml", "XML, perhaps a finished flame graph" },
		{ "<svg", "a finished flame graph" },
		{ "<!DOCTYPE", "a web page" },
		{ "{", "JSON" },
		{ "[{", "JSON" },
		{ "PK\003\004", "a zip archive" },
		{ "\3757zXZ", "compressed with xz; only gzip and zstd are read" },
		{ "BZh", "compressed with bzip2; only gzip and zstd are read" },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(files); i++)
		if (pf_span_starts(head, files[i].magic))
			return files[i].what;
	return NULL;
}

static enum pf_format judge_text(const struct pf_survey *survey)
{
	size_t script = survey->headers + survey->frames;
	/* Nothing to judge by: no samples at all, or one line that is longer than the preview. */
	if (!survey->lines)
		return PF_FORMAT_FOLDED;
	if (survey->binary > script + survey->folded)
		return PF_FORMAT_AUTO;
	/* "comm tid" reads as a folded line, but then each has a frame line after it. */
	if (survey->folded < survey->lines && script * 2 > survey->folded &&
	    script * 4 >= survey->lines)
		return PF_FORMAT_SCRIPT;
	return survey->folded * 4 >= survey->lines ? PF_FORMAT_FOLDED : PF_FORMAT_AUTO;
}

struct pf_error *pf_import_detect(struct pf_stream *stream, enum pf_format *ret)
{
	const uint8_t *bytes;
	size_t len;
	PF_TRY(pf_stream_peek(stream, HEAD_SIZE, &bytes, &len));

	if (pf_jfr_has_magic(bytes, len)) {
		*ret = PF_FORMAT_JFR;
		return NULL;
	}
	const char *what = recognise((struct pf_span){ (const char *)bytes, len });
	struct pf_survey survey;
	PF_TRY(pf_survey_take(stream, &survey));
	if (!survey.lines && !survey.partial)
		return pf_error_empty("no samples: it has only blank lines and comments");
	enum pf_format format = judge_text(&survey);
	/* A stack may start with "{" too, but then every line fits. */
	if (what && (format != PF_FORMAT_FOLDED || !survey.lines || survey.folded < survey.lines))
		return pf_error_create("not a profile: it is %s", what);
	if (format == PF_FORMAT_AUTO)
		return pf_error_create("not a profile: it is %s; " EXPECTED,
				       survey.binary ? "binary data of an unknown format" :
						       "text without samples or stacks");
	*ret = format;
	return NULL;
}
