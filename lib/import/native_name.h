/* Names of native functions as another tool printed them, brought to our spelling. */
#pragma once

#include "base/buf.h"
#include "base/span.h"

/*
 * Appends @symbol, which may be mangled or not, without its version or Rust hash, and unless
 * @signatures without its parameter list and return type. All the rest stays whole.
 */
void pf_native_name_add(struct pf_buf *name, struct pf_span symbol, bool signatures);
