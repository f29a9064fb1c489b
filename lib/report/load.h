/* Reading one input of a report: as the options show it, and whole, to be saved beside it. */
#pragma once

#include "input/reader.h"
#include "saved/saved.h"

struct pf_load {
	const char *path;
	const struct pf_reader_opts *opts;
	struct pf_binary_cache *cache;
};

struct pf_error *pf_load_profile(const struct pf_load *load, struct pf_profile **ret);
/*
 * The same, and sets *@saved to all of the input, whatever the options choose. That stays NULL for
 * folded text, which pf_load_text() can save later, and for what cannot be saved.
 */
struct pf_error *pf_load_and_save(const struct pf_load *load, struct pf_profile **ret,
				  struct pf_saved **saved);
/*
 * Saves @path, which has been read as folded text of one column. If it was a pipe, @copy stands
 * in for it.
 */
struct pf_error *pf_load_text(const char *path, const char *copy, struct pf_saved **saved);
