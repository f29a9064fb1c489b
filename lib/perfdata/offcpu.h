/*
 * The samples of perf record --off-cpu. perf adds up the waits of each stack in the kernel, and
 * writes the sums at the end. Newer versions also write each long wait as it ends, and wrap both
 * kinds in raw data.
 */
#pragma once

#include "base/diag.h"
#include "perfdata/record.h"

/* Whether the samples of @attr are such waits. */
static inline bool pf_offcpu_is_perfs(const struct pf_attr *attr)
{
	return pf_attr_is_software(attr, PF_SOFTWARE_BPF_OUTPUT) && attr->name &&
	       pf_string_starts(attr->name, "offcpu-time");
}

/*
 * Makes one of those an ordinary sample: @ret, whose attr is then @attr, with its time at the start
 * of the wait, and without a time or CPU that perf made up. Both borrow from @record. False, with
 * the damage reported, if it cannot be read.
 */
bool pf_offcpu_decode(const struct pf_record *record, struct pf_diag *diag, struct pf_attr *attr,
		      struct pf_record *ret);
