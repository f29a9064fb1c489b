/* From UTF-16, as Windows shells and Java write it, to UTF-8. */
#pragma once

#include "base/buf.h"

/* Appends the character @code. */
void pf_utf8_add(struct pf_buf *text, uint32_t code);
/*
 * Appends one code unit. A low surrogate joins the high one that @text ends in, so a character may
 * arrive in two calls; a lone surrogate stays as its own three bytes.
 */
void pf_utf16_add(struct pf_buf *text, uint16_t unit);
/* Appends Java's modified UTF-8, which spells the surrogates of a pair one by one. */
void pf_utf16_add_modified(struct pf_buf *text, const uint8_t *bytes, size_t len);
