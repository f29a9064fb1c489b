/* An event of a recording: what was counted, and which fields its records have. */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"
#include "perfdata/format.h"

#define PF_ATTR_MIN_SIZE 64

struct pf_attr {
	uint32_t index;	  /* In the recording's list of events. */
	const char *name; /* NULL unless the recording gave one; see pf_attr_name(). */
	uint32_t type, size;
	uint64_t config;
	uint64_t sample_period; /* The weight of a sample that has no period of its own. */
	uint64_t sample_type, read_format, branch_type;
	uint64_t flags;
	uint64_t regs_user; /* The mask of the registers in a sample. */
	uint32_t stack_user;
	int32_t clockid;
	uint16_t max_stack;
	/*
	 * Byte offsets: from the start of a sample, and from the end of other records. 0: absent.
	 */
	uint8_t id_at, time_at, id_from_end, time_from_end;
	uint8_t trailer_size;
};

/* Reads an attr of any size from all of @cur. */
void pf_attr_parse(struct pf_cursor *cur, struct pf_attr *ret);
/* Appends its name: the recorded one, or else the one that perf would make up. */
void pf_attr_name(const struct pf_attr *attr, struct pf_buf *name);

static inline bool pf_attr_flag(const struct pf_attr *attr, enum pf_attr_flag flag)
{
	return attr->flags >> flag & 1;
}

static inline bool pf_attr_is_software(const struct pf_attr *attr, enum pf_software_event event)
{
	return attr->type == PF_TYPE_SOFTWARE && attr->config == event;
}

/* Whether its periods are nanoseconds of running time. */
static inline bool pf_attr_is_clock(const struct pf_attr *attr)
{
	return pf_attr_is_software(attr, PF_SOFTWARE_CPU_CLOCK) ||
	       pf_attr_is_software(attr, PF_SOFTWARE_TASK_CLOCK);
}

/* Whether its samples have the registers and the stack copy that unwinding needs. */
static inline bool pf_attr_has_copies(const struct pf_attr *attr)
{
	const uint64_t both = PF_FIELD_REGS_USER | PF_FIELD_STACK_USER;
	return (attr->sample_type & both) == both;
}
