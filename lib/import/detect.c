/*
 * Telling inputs apart by content. Text is judged by many lines, not by its first, so that a stray
 * message or a damaged line does not decide.
 */
#include "import/import.h"

#include "import/jfr_chunk.h"

#define HEAD_SIZE 64
#define EXPECTED                                                                                \
	"give perf.data, a saved profile, perf script text, folded stacks, JFR, pprof, or the " \
	"stacks of bpftrace, BCC or DTrace"
#define GO_TEXT "the text form of a Go profile; fetch it without debug=1"

struct pf_span pf_preview_head(struct pf_preview *preview, size_t want)
{
	const uint8_t *bytes = NULL;
	size_t len = 0;
	if (!preview->failure)
		preview->failure = pf_stream_peek(preview->stream, want, &bytes, &len);
	return preview->failure ? pf_span_of("") : (struct pf_span){ (const char *)bytes, len };
}

const struct pf_survey *pf_preview_survey(struct pf_preview *preview)
{
	if (!preview->surveyed && !preview->failure)
		preview->failure = pf_survey_take(preview->stream, &preview->survey);
	preview->surveyed = true;
	return &preview->survey;
}

/* What people give us by mistake. */
static const char *recognise(struct pf_preview *preview)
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
		{ "heap profile: ", GO_TEXT },
		{ "goroutine profile: ", GO_TEXT },
		{ "threadcreate profile: ", GO_TEXT },
		{ "--- contention:", GO_TEXT },
		{ "--- mutex:", GO_TEXT },
		{ "PK\003\004", "a zip archive" },
		{ "\3757zXZ", "compressed with xz; only gzip and zstd are read" },
		{ "BZh", "compressed with bzip2; only gzip and zstd are read" },
	};
	struct pf_span head = pf_preview_head(preview, HEAD_SIZE);
	for (size_t i = 0; i < PF_ARRAY_SIZE(files); i++)
		if (pf_span_starts(head, files[i].magic))
			return files[i].what;
	return NULL;
}

static bool is_text(const struct pf_survey *survey)
{
	return survey->binary <= survey->headers + survey->frames + survey->folded;
}

bool pf_jfr_detect(struct pf_preview *preview)
{
	struct pf_span head = pf_preview_head(preview, HEAD_SIZE);
	return pf_jfr_has_magic((const uint8_t *)head.text, head.len);
}

bool pf_script_detect(struct pf_preview *preview)
{
	const struct pf_survey *survey = pf_preview_survey(preview);
	size_t script = survey->headers + survey->frames;
	/* "comm tid" reads as a folded line, but then each has a frame line after it. */
	return is_text(survey) && survey->folded < survey->lines && script * 2 > survey->folded &&
	       script * 4 >= survey->lines && !pf_survey_has_counts_first(survey) &&
	       !recognise(preview);
}

bool pf_folded_detect(struct pf_preview *preview)
{
	const struct pf_survey *survey = pf_preview_survey(preview);
	/* Nothing to judge by but one line that is longer than the preview. */
	if (!survey->lines)
		return survey->partial && !recognise(preview);
	/* A stack may start with "{" too, but no line of JSON has frames and a weight. */
	if (recognise(preview) && survey->folded < survey->lines && !survey->chains)
		return false;
	return is_text(survey) &&
	       (survey->folded * 4 >= survey->lines || pf_survey_has_counts_first(survey));
}

struct pf_error *pf_preview_refuse(struct pf_preview *preview)
{
	const struct pf_survey *survey = pf_preview_survey(preview);
	const char *what = recognise(preview);
	PF_TRY(PF_TAKE(preview->failure));
	if (!survey->lines && !survey->partial)
		return pf_error_empty("no samples: it has only blank lines and comments");
	if (what)
		return pf_error_create("not a profile: it is %s", what);
	if (!survey->binary && 2 * survey->weightless >= survey->lines && survey->weightless)
		return pf_error_create(
			"not a profile: its lines look like stacks, but do not end in a blank and "
			"a plain number, as 'main;parse 12' does; take out any quotes, commas and "
			"units, or count bare stacks with 'sort | uniq -c'");
	return pf_error_create("not a profile: it is %s; " EXPECTED,
			       survey->binary ? "binary data, or UTF-16 without a byte-order mark" :
						"text without samples or stacks");
}
