/* The records of a built perf.data, laid out as the kernel's header describes them. */
#include "support/perf_builder.h"

#define FINISHED_ROUND 68
#define BRANCH_COUNTERS (1 << 19)

void pf_test_perf_put(const struct pf_test_perf *perf, struct pf_buf *buf, uint64_t value,
		      size_t size)
{
	for (size_t i = 0; i < size; i++) {
		size_t byte = perf->big_endian ? size - 1 - i : i;
		pf_buf_add_char(buf, (char)(byte < 8 ? value >> 8 * byte : 0));
	}
}

void pf_test_perf_add(struct pf_test_perf *perf, uint64_t value, size_t size)
{
	pf_test_perf_put(perf, &perf->records, value, size);
}

void pf_test_perf_event(struct pf_test_perf *perf, struct pf_test_event event)
{
	if (!event.fields)
		event.fields = PF_TEST_DEFAULT_FIELDS;
	perf->events[perf->event_count++] = event;
}

void pf_test_perf_begin(struct pf_test_perf *perf, uint32_t type, uint16_t misc)
{
	perf->open_record = perf->records.len;
	pf_test_perf_add(perf, type, 4);
	pf_test_perf_add(perf, misc, 2);
	pf_test_perf_add(perf, 0, 2);
}

static void add_task(struct pf_test_perf *perf, const struct pf_test_origin *at)
{
	pf_test_perf_add(perf, at->pid, 4);
	pf_test_perf_add(perf, at->tid ? at->tid : at->pid, 4);
}

static void add_if(struct pf_test_perf *perf, uint64_t present, uint64_t value)
{
	if (present)
		pf_test_perf_add(perf, value, 8);
}

static void add_origin(struct pf_test_perf *perf, const struct pf_test_origin *at, uint64_t fields)
{
	if (fields & PERF_SAMPLE_TID)
		add_task(perf, at);
	add_if(perf, fields & PERF_SAMPLE_TIME, at->time);
	add_if(perf, fields & PERF_SAMPLE_ADDR, 0xadd);
	add_if(perf, fields & PERF_SAMPLE_ID, pf_test_perf_id(at->event));
	add_if(perf, fields & PERF_SAMPLE_STREAM_ID, pf_test_perf_id(at->event));
	if (fields & PERF_SAMPLE_CPU) {
		pf_test_perf_add(perf, at->cpu, 4);
		pf_test_perf_add(perf, 0, 4);
	}
}

void pf_test_perf_end(struct pf_test_perf *perf, const struct pf_test_origin *at)
{
	if (at) {
		uint64_t fields = perf->events[at->event].fields;
		add_origin(perf, at, fields & ~(uint64_t)PERF_SAMPLE_ADDR);
		add_if(perf, fields & PERF_SAMPLE_IDENTIFIER, pf_test_perf_id(at->event));
	}
	size_t size = perf->records.len - perf->open_record;
	char *field = perf->records.data + perf->open_record + 6;
	field[perf->big_endian] = (char)size;
	field[!perf->big_endian] = (char)(size >> 8);
}

static void add_words(struct pf_test_perf *perf, struct pf_test_words words)
{
	for (size_t i = 0; i < words.count; i++)
		pf_test_perf_add(perf, words.items[i], 8);
}

static void add_padded(struct pf_test_perf *perf, const void *bytes, size_t len, size_t size)
{
	pf_buf_add(&perf->records, bytes, len);
	pf_test_perf_add(perf, 0, size - len);
}

static void add_string(struct pf_test_perf *perf, const char *text)
{
	add_padded(perf, text, strlen(text), (strlen(text) + 8) / 8 * 8);
}

static void add_payloads(struct pf_test_perf *perf, const struct pf_test_event *event,
			 const struct pf_test_sample *sample)
{
	if (event->fields & PERF_SAMPLE_RAW) {
		size_t size = (sample->raw_size + 4 + 7) / 8 * 8 - 4;
		pf_test_perf_add(perf, size, 4);
		add_padded(perf, sample->raw, sample->raw_size, size);
	}
	if (event->fields & PERF_SAMPLE_BRANCH_STACK) {
		pf_test_perf_add(perf, sample->branches.count / 3, 8);
		add_if(perf, event->branch_type & PERF_SAMPLE_BRANCH_HW_INDEX, 7);
		add_words(perf, sample->branches);
		if (event->branch_type & BRANCH_COUNTERS)
			pf_test_perf_add(perf, 0, sample->branches.count / 3 * 8);
	}
	if (event->fields & PERF_SAMPLE_REGS_USER) {
		pf_test_perf_add(perf, sample->regs_abi, 8);
		add_words(perf, sample->regs);
	}
	if (event->fields & PERF_SAMPLE_STACK_USER) {
		size_t room = sample->stack ? event->stack_user : 0,
		       used = pf_min(sample->stack_size, room);
		pf_test_perf_add(perf, room, 8);
		add_padded(perf, sample->stack, used, room);
		add_if(perf, room, used);
	}
}

void pf_test_perf_sample(struct pf_test_perf *perf, const struct pf_test_sample *sample)
{
	const struct pf_test_event *event = &perf->events[sample->at.event];
	pf_test_perf_begin(perf, PERF_RECORD_SAMPLE,
			   sample->in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	add_if(perf, event->fields & PERF_SAMPLE_IDENTIFIER, pf_test_perf_id(sample->at.event));
	add_if(perf, event->fields & PERF_SAMPLE_IP, sample->ip);
	add_origin(perf, &sample->at, event->fields);
	add_if(perf, event->fields & PERF_SAMPLE_PERIOD, sample->period);
	add_words(perf, sample->values);
	add_if(perf, event->fields & PERF_SAMPLE_CALLCHAIN, sample->chain.count);
	if (event->fields & PERF_SAMPLE_CALLCHAIN)
		add_words(perf, sample->chain);
	add_payloads(perf, event, sample);
	pf_test_perf_end(perf, NULL);
}

void pf_test_perf_mmap(struct pf_test_perf *perf, struct pf_test_origin at, uint64_t start,
		       uint64_t len, uint64_t offset, const char *path)
{
	bool kernel = at.pid == UINT32_MAX;
	pf_test_perf_begin(perf, kernel ? PERF_RECORD_MMAP : PERF_RECORD_MMAP2,
			   kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	add_task(perf, &at);
	add_words(perf, (struct pf_test_words)PF_TEST_WORDS(start, len, offset));
	if (!kernel) {
		pf_test_perf_add(perf, 0, 24); /* Device, inode and generation. */
		pf_test_perf_add(perf, 5, 4);  /* Readable and executable. */
		pf_test_perf_add(perf, 2, 4);  /* Private. */
	}
	add_string(perf, path);
	pf_test_perf_end(perf, &at);
}

void pf_test_perf_comm(struct pf_test_perf *perf, struct pf_test_origin at, const char *name,
		       bool exec)
{
	pf_test_perf_begin(perf, PERF_RECORD_COMM, exec ? PERF_RECORD_MISC_COMM_EXEC : 0);
	add_task(perf, &at);
	add_string(perf, name);
	pf_test_perf_end(perf, &at);
}

void pf_test_perf_task(struct pf_test_perf *perf, uint32_t type, struct pf_test_origin at,
		       uint32_t parent_pid, uint32_t parent_tid)
{
	pf_test_perf_begin(perf, type, 0);
	pf_test_perf_add(perf, at.pid, 4);
	pf_test_perf_add(perf, parent_pid, 4);
	pf_test_perf_add(perf, at.tid ? at.tid : at.pid, 4);
	pf_test_perf_add(perf, parent_tid, 4);
	pf_test_perf_add(perf, at.time, 8);
	pf_test_perf_end(perf, &at);
}

void pf_test_perf_round(struct pf_test_perf *perf)
{
	pf_test_perf_begin(perf, FINISHED_ROUND, 0);
	pf_test_perf_end(perf, NULL);
}
