/*
 * Reads the input as tracing data, and then as the raw data of a sample of the tracepoint with id
 * 1.
 */
#include "perfdata/tracing.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	PF_CLEANUP(pf_tracepoint_cleanup) struct pf_tracepoint *tracepoint = NULL;
	PF_AUTO_BUF struct pf_buf text = { 0 };
	pf_error_destroy(pf_tracepoint_create((struct pf_cursor){ data, size }, 1, &tracepoint));
	for (char name[] = "a"; tracepoint && *name <= 'h'; ++*name) {
		struct pf_field field;
		uint64_t number;
		struct pf_error *err = pf_tracepoint_field(tracepoint, name, &field);
		if (!err) {
			pf_field_number(&field, data, size, &number);
			pf_field_format(&field, data, size, &text);
		}
		pf_error_destroy(err);
	}
	return 0;
}
