/* A perf.data as the recorder follows it, correcting each mapping that it can. */
#include "record/tail.h"

#include "fuzz/fuzz.h"

static struct pf_error *correct(void *tail, const struct pf_record *record, uint64_t offset)
{
	if (record->type == PF_RECORD_MMAP && offset)
		pf_tail_correct(tail, offset, &record->mapping);
	return NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	PF_CLEANUP(pf_tail_cleanup) struct pf_tail *tail = NULL;
	pf_error_destroy(pf_tail_create(pf_fuzz_file(data, size), &tail) ?:
				 pf_tail_read(tail, correct, tail)	 ?:
				 pf_tail_finish(tail, correct, tail));
	return 0;
}
