/* The start of an input, for telling its format. No more is fetched than is asked for. */
#pragma once

#include "base/span.h"
#include "import/survey.h"

/* Zero it and set stream, which stays unread. */
struct pf_preview {
	struct pf_stream *stream;
	struct pf_error *failure; /* For the owner to take. After one, the answers are empty. */
	struct pf_survey survey;
	bool surveyed;
};

/* The first @want bytes, fewer only at the end, until the next call. */
struct pf_span pf_preview_head(struct pf_preview *preview, size_t want);
const struct pf_survey *pf_preview_survey(struct pf_preview *preview);
/* The error for an input of no known format: it says what the input looks like. */
PF_ERROR_FN struct pf_error *pf_preview_refuse(struct pf_preview *preview);
