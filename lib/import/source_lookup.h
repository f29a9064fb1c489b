/* What "addr2line -i -f -s -C" says of an address in a file, for --compat --inline. */
#pragma once

#include "base/map.h"
#include "base/span.h"
#include "stages/sink.h"

/* Zero it and set sink. */
struct pf_source_lookup {
	struct pf_sink *sink;
	struct pf_binary_cache *binaries;
	struct pf_map by_path; /* From a string id to its struct pf_binary. */
};

void pf_source_lookup_deinit(struct pf_source_lookup *lookup);
/*
 * Appends the functions at @address, outermost first, each with a ';' after it, and with their
 * positions under --context. False if there is no answer. Running out of memory goes to the diag.
 */
bool pf_source_lookup_spell(struct pf_source_lookup *lookup, struct pf_span path, uint64_t address,
			    struct pf_buf *text);
