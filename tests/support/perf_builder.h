/*
 * Builds perf.data files, for the forms that cannot be recorded here. It takes its constants from
 * the kernel's header and not from the reader. Zero a builder, set its form, add the events, then
 * the records, and finish it.
 */
#pragma once

#include "base/buf.h"

#include <linux/perf_event.h>

#define PF_TEST_MAX_EVENTS 8
#define PF_TEST_DEFAULT_FIELDS                                                      \
	(PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | \
	 PERF_SAMPLE_CALLCHAIN)

struct pf_test_words {
	const uint64_t *items;
	size_t count;
};

#define PF_TEST_WORDS(...)                                                           \
	{                                                                            \
		(const uint64_t[]){ __VA_ARGS__ },                                   \
			sizeof((const uint64_t[]){ __VA_ARGS__ }) / sizeof(uint64_t) \
	}

/* Event i has the id pf_test_perf_id(i). All set sample_id_all. */
struct pf_test_event {
	const char *name;
	uint32_t type;
	uint64_t config, period;
	uint64_t fields; /* PERF_SAMPLE_ bits; 0 for the default ones. */
	uint64_t read_format, branch_type, regs_user;
	uint64_t flags; /* Further one-bit flags of the attr, by bit number as on x86. */
	uint32_t stack_user;
	uint16_t max_stack;
};

/* Who and when. A tid of 0 stands for the pid. */
struct pf_test_origin {
	uint64_t time;
	uint32_t pid, tid, cpu, event;
};

struct pf_test_sample {
	struct pf_test_origin at;
	uint64_t ip, period;
	bool in_kernel;
	struct pf_test_words values, chain, branches, regs; /* Without counts, except in values. */
	uint64_t regs_abi;
	const void *raw, *stack;
	size_t raw_size, stack_size;
};

struct pf_test_perf {
	bool big_endian, pipe;
	bool is_directory;  /* It has the mark of the main file of a --threads folder. */
	int compression;    /* 0 for none, else the record type: 81 or 83. */
	uint32_t attr_size; /* 0 for 128. */
	const char *arch, *os_release, *hostname;
	uint64_t wall_time, clock_time; /* Clock data, if wall_time is set. */

	struct pf_test_event events[PF_TEST_MAX_EVENTS];
	size_t event_count;
	struct pf_buf records, tracing_data;
	size_t open_record;
};

static inline uint64_t pf_test_perf_id(uint32_t event)
{
	return 100 + event;
}

void pf_test_perf_event(struct pf_test_perf *perf, struct pf_test_event event);

void pf_test_perf_sample(struct pf_test_perf *perf, const struct pf_test_sample *sample);
/* A pid of -1 maps into the kernel. */
void pf_test_perf_mmap(struct pf_test_perf *perf, struct pf_test_origin at, uint64_t start,
		       uint64_t len, uint64_t offset, const char *path);
void pf_test_perf_comm(struct pf_test_perf *perf, struct pf_test_origin at, const char *name,
		       bool exec);
/* @type is PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void pf_test_perf_task(struct pf_test_perf *perf, uint32_t type, struct pf_test_origin at,
		       uint32_t parent_pid, uint32_t parent_tid);
void pf_test_perf_round(struct pf_test_perf *perf);

/* Any other record: begin it, add its fields, and end it. A NULL @at adds no trailer. */
void pf_test_perf_begin(struct pf_test_perf *perf, uint32_t type, uint16_t misc);
void pf_test_perf_add(struct pf_test_perf *perf, uint64_t value, size_t size);
void pf_test_perf_end(struct pf_test_perf *perf, const struct pf_test_origin *at);

/* Appends the whole file to @file, and releases the builder's memory. */
void pf_test_perf_finish(struct pf_test_perf *perf, struct pf_buf *file);

/* Appends @value as @size bytes in the builder's byte order. */
void pf_test_perf_put(const struct pf_test_perf *perf, struct pf_buf *buf, uint64_t value,
		      size_t size);
