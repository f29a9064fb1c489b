/* The schemes that need more than a call of libiberty. They append to @name. */
#pragma once

#include "base/buf.h"

/* Back references let a short name stand for an exponentially long one. */
#define PF_MAX_DEMANGLED ((size_t)1 << 20)

/* False if @symbol is not valid, or would grow too long. */
bool pf_demangle_d(const char *symbol, bool with_parameters, struct pf_buf *name);
void pf_demangle_ocaml(const char *symbol, struct pf_buf *name);
/*
 * libiberty leaves the rest of a legacy Rust identifier as it is from the first letter outside
 * ASCII on. This decodes what it left in @name, from byte @start on.
 */
void pf_demangle_rust_letters(struct pf_buf *name, size_t start);
