/* Users' patterns: PCRE2, unanchored, over bytes that are UTF-8 where they can be. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/span.h"

/* Any number of threads may match with one pattern at once. */
struct pf_pattern;

/* A bad pattern is a usage error that shows the position of its fault. */
struct pf_error *pf_pattern_create(const char *text, size_t len, struct pf_pattern **ret);
void pf_pattern_destroy(struct pf_pattern *pattern);
PF_DEFINE_CLEANUP(pf_pattern)

/* Fails when the match takes too many steps: that is not taken for "no match". */
struct pf_error *pf_pattern_match(const struct pf_pattern *pattern, struct pf_span subject,
				  bool *matched);
/* Whether the pattern has the group whose number or name is the @len bytes at @name. */
bool pf_pattern_has_group(const struct pf_pattern *pattern, const char *name, size_t len);
/*
 * Sets @result to @subject with every match replaced. $1 and ${name} stand for groups. It is an
 * error if that takes more than @limit bytes.
 */
struct pf_error *pf_pattern_replace(const struct pf_pattern *pattern, struct pf_span subject,
				    const char *replacement, size_t limit, struct pf_buf *result);
