/*
 * The one table of formats. It drives detection, reading, writing, and the values of
 * --input-format and --format. A new format is a value of enum pf_format and a row in formats.c.
 */
#pragma once

#include "import/import.h"
#include "resolve/resolve.h"

struct pf_format_ops {
	enum pf_format id;
	const char *name; /* On the command line. */
	const char *noun; /* In a sentence: "folded text". */
	/* Whether the input is of this format. NULL if only the user can say so. */
	bool (*detect)(struct pf_preview *preview);
	/*
	 * Reads an input whose frames have their names. The reader itself takes a saved profile
	 * apart.
	 */
	struct pf_error *(*read)(struct pf_stream *stream, struct pf_sink *sink);
	/* In place of read, for text: it takes the survey that detection has made. */
	struct pf_error *(*read_text)(struct pf_stream *stream, const struct pf_survey *survey,
				      struct pf_sink *sink);
	/* In place of read, for an input of addresses: it takes the options that find symbols. */
	struct pf_error *(*resolve)(struct pf_stream *stream, struct pf_sink *sink,
				    const struct pf_resolve_opts *where);
	/* NULL if it is not written. @opts is whole. */
	struct pf_error *(*write)(const struct pf_profile *profile,
				  const struct pf_write_opts *opts, struct pf_output *out);
	/*
	 * In place of write, for a format of single samples: the call that writes it from a reader.
	 */
	const char *sample_writer;
};

/* NULL for PF_FORMAT_AUTO and for a value that this version does not know. */
const struct pf_format_ops *pf_format_find(uint32_t id);
/*
 * Tells the format from the start of a stream, which stays unread. If none fits, the error says
 * what the input looks like.
 */
struct pf_error *pf_format_detect(struct pf_preview *preview, enum pf_format *ret);
/* Reads the stream of @preview, and notes the options that cannot apply to its format. */
struct pf_error *pf_format_read(const struct pf_format_ops *format, struct pf_preview *preview,
				struct pf_sink *sink, const struct pf_resolve_opts *where);
