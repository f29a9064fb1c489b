/* Unwinding generated code by what its runtime has told of it. */
#pragma once

#include "jit/jit.h"
#include "unwind/cfi.h"

/*
 * The rule for an address in generated code on @arch, of which @code is known. As for
 * pf_cfi_find(), it is never NULL, and should be kept.
 */
const struct pf_cfi_rule *pf_cfi_find_generated(struct pf_cfi_cache *cache, enum pf_arch arch,
						const struct pf_jit_code *code,
						struct pf_diag *diag);
