/* Records with their fields decoded. Pointers lead into the record's own bytes. */
#pragma once

#include "base/arena.h"
#include "base/build_id.h"
#include "perfdata/attr.h"

/* For a pid, tid or CPU that a record does not have; also the kernel's own pid. */
#define PF_NO_ID UINT32_MAX

/* Unaligned 64-bit words in the recording's byte order. */
struct pf_words {
	const uint8_t *bytes;
	size_t count;
};

struct pf_perf_sample {
	uint64_t ip, period;
	struct pf_words chain;
	struct pf_words deferred; /* The user part of the chain, if it came in a later record. */
	struct pf_words values;	  /* The counters that were read, as the attr's read_format says. */
	struct pf_words branches; /* From, to and flags for each, newest first. */
	/* One for each bit of the attr's regs_user; none in a kernel thread. */
	struct pf_words regs;
	uint64_t regs_abi;	    /* 1 for a 32-bit process, 2 for a 64-bit one. */
	const uint8_t *raw, *stack; /* A tracepoint's fields; the user's stack from sp up. */
	size_t raw_size, stack_size;
	size_t stack_room; /* The size of the copy, had the stack been deep enough to fill it. */
};

struct pf_perf_mapping {
	uint64_t start, len, offset;
	uint64_t device; /* The major number in its upper half, and the minor in its lower. */
	uint64_t inode, generation;
	struct pf_build_id build_id;
	const char *path; /* For a KSYMBOL record, the symbol's name. */
	bool removed;	  /* KSYMBOL only. */
};

struct pf_record {
	uint32_t type; /* enum pf_record_type. MMAP2 is given as MMAP. */
	uint16_t misc;
	bool swap;
	bool is_untimed; /* perf made up its time, so it was given that of the record before. */
	const struct pf_attr *attr;
	/*
	 * What it was decoded from. NULL if it has been changed since, or is held outside its
	 * block.
	 */
	const uint8_t *bytes;
	uint64_t time; /* At most INT64_MAX. A record without one has that of the record before. */
	uint32_t pid, tid, cpu;
	union {
		struct pf_perf_sample sample;
		struct pf_perf_mapping mapping;
		const char *comm;
		struct {
			uint32_t pid, tid;
			uint64_t time; /* FORK, EXIT: the kernel gives it even if samples have none.
					*/
		} other; /* FORK, EXIT: the parent. SWITCH_CPU_WIDE: the next or previous thread. */
		struct {
			uint64_t id, count; /* The id is 0 for LOST_SAMPLES, whose attr tells. */
		} lost;
		struct {
			uint64_t cookie;
			struct pf_words chain;
		} deferred;
	};
};

/* Decodes the record at @bytes, whose header is sound. Returns NULL, or what is wrong with it. */
const char *pf_record_parse(const uint8_t *bytes, const struct pf_attr *attr, bool swap,
			    struct pf_record *ret);

/* Copies a sample into @arena, with its attr and all that gives its stack. NULL without memory. */
const struct pf_record *pf_record_copy(const struct pf_record *record, struct pf_arena *arena);

/* The size that the header at @bytes gives its record. */
static inline uint16_t pf_record_size(const uint8_t *bytes, bool swap)
{
	return pf_load_u16(bytes + sizeof(uint32_t) + sizeof(uint16_t), swap);
}

static inline uint64_t pf_record_word(const struct pf_record *record, struct pf_words words,
				      size_t index)
{
	return pf_load_u64(words.bytes + index * sizeof(uint64_t), record->swap);
}
