/*
 * The reader: one input, and the one pass over it. An input is one or more files that go into one
 * sink, or a saved profile, each of whose parts goes into a sink of its own.
 */
#pragma once

#include "base/cursor.h"
#include "base/stream.h"
#include "base/string_list.h"
#include "import/preview.h"
#include "stages/sink.h"

/* The flags that choose the labels in front of a stack. */
#define PF_READ_LABELS                                                              \
	(PF_READ_PID | PF_READ_TID | PF_READ_NO_COMM | PF_READ_CPU | PF_READ_HOST | \
	 PF_READ_CONTAINER)

struct pf_binary_cache;

struct pf_reader {
	struct pf_reader_opts opts;
	char *name;   /* For messages. */
	char *folder; /* Where side files are; NULL for standard input. */
	struct pf_strings files;
	struct pf_stream *stream;  /* Of the file being read. */
	struct pf_preview preview; /* Of that stream. */
	struct pf_binary_cache *binaries, *own_binaries;
	struct pf_diag diag;
	bool is_folder, used;
	enum pf_format format;	/* Of the stream, once it is known. */
	struct pf_output *maps; /* For --print-maps. */
	/*
	 * Of a saved profile: the parts that are still to be read. Its data is NULL for other
	 * inputs.
	 */
	struct pf_cursor parts;
	struct pf_buf saved_file; /* Their bytes, unless those are a struct pf_saved's. */
	size_t part;		  /* How many have been taken. */
	char *part_name;	  /* For messages about the one at hand, if there are several. */
};

/* Like pf_reader_create(). @cache, which may be NULL, must outlive the reader. */
struct pf_error *pf_reader_create_shared(const char *path, const struct pf_reader_opts *opts,
					 struct pf_binary_cache *cache, struct pf_reader **ret);

PF_DEFINE_CLEANUP(pf_reader)

/* Calls pf_reader_feed() and pf_sink_finish() on @sink, and takes what it wants from it. */
typedef struct pf_error *pf_pass_fn(void *context, struct pf_sink *sink);

/* Tells the format, and loads a saved profile. A pass does so itself. Its errors name no input. */
struct pf_error *pf_reader_open(struct pf_reader *reader);
/* Makes the pass. Of several parts, those that have nothing to give are left out. */
struct pf_error *pf_reader_run(struct pf_reader *reader, struct pf_sink_goal goal, pf_pass_fn *pass,
			       void *context);
/* Delivers the files, or the next part, to @sink. */
struct pf_error *pf_reader_feed(struct pf_reader *reader, struct pf_sink *sink);
/* A pf_pass_fn: feeds and finishes @sink, and advises on what could not be named. */
struct pf_error *pf_reader_read_part(void *reader, struct pf_sink *sink);
