/*
 * The text of a thread dump. A JFR file that holds one is too large for a fuzzer to get this far.
 */
#include "import/jfr_dump.h"

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pf_reader_opts opts = { sizeof(opts), .flags = size % 2 ? PF_READ_SRCLINE : 0 };
	struct pf_diag diag;
	struct pf_sink sink = { 0 };
	pf_diag_init(&diag, NULL, NULL, NULL);
	if (pf_sink_init(&sink, &opts, &diag, (struct pf_sink_goal){ 0 }))
		abort();
	struct pf_jfr_names names = { &sink };
	struct pf_span text = { (const char *)data, size };
	for (struct pf_jfr_dumped_thread thread; pf_jfr_dump_next(&names, &text, &thread);)
		if (thread.tid < 0)
			abort();
	pf_jfr_names_deinit(&names);
	pf_sink_deinit(&sink);
	pf_diag_deinit(&diag);
	return 0;
}
