/* From the names that linkers see to the names that people read. */
#pragma once

#include "base/buf.h"
#include "profile/detail.h"

enum pf_spelling {
	PF_SPELL_NAME,
	PF_SPELL_SIGNATURE, /* With the parameter list and any return type. */
	PF_SPELL_SCOPE,	    /* With the parameter list alone, as the scope of a local name. */
};

/* Appends @symbol without its version, demangled if it is C++, Rust, D, OCaml or GCJ's Java. */
void pf_demangle(const char *symbol, enum pf_spelling spelling, struct pf_buf *name);
/* The length of @symbol without "@VERSION" or "@@VERSION". */
size_t pf_symbol_unversioned_len(const char *symbol);

/* Whether @symbol starts as the names of one of those schemes do. */
bool pf_symbol_is_mangled(const char *symbol);

/*
 * GNAT's names, such as shop__total, could as well be C's. Only what is known to be Ada is given to
 * pf_demangle_ada(), which appends the name.
 */
bool pf_symbol_may_be_ada(const char *symbol);
void pf_demangle_ada(const char *symbol, struct pf_buf *name);

/* The spelling that @details ask for. */
static inline enum pf_spelling pf_spelling_of(uint32_t details)
{
	return details & PF_DETAIL_SIGNATURES ? PF_SPELL_SIGNATURE : PF_SPELL_NAME;
}
