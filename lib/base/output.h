/* Writing to a struct pf_output. A failed write is sticky and is reported by the commit. */
#pragma once

#include "base/error.h"

void pf_output_write(struct pf_output *out, const void *bytes, size_t len);
PF_PRINTF(2, 3) void pf_output_printf(struct pf_output *out, const char *fmt, ...);
bool pf_output_has_failed(const struct pf_output *out);

static inline void pf_output_string(struct pf_output *out, const char *text)
{
	pf_output_write(out, text, strlen(text));
}

PF_DEFINE_CLEANUP(pf_output)
