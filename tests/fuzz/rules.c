/* What users type as filters: each line is a digit for the rule, and then its argument. */
#include "base/buf.h"
#include "fuzz/fuzz.h"

static const char profile[] = "pool-1 7/8 10.0: 3 cycles:\n\t1 parse (/app)\n\t2 main (/app)\n\n"
			      "pool-2 7/9 11.5: 4 cycles:\n\t3 Cart.total (/tmp/perf-7.map)\n\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	PF_AUTO_FREE char *text = strndup((const char *)data, size);
	struct pf_filter *filter;
	if (!text || pf_filter_create(&filter))
		abort();
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (*line)
			pf_error_destroy(pf_filter_add(filter, (uint8_t)*line % 16, line + 1));
	struct pf_reader_opts opts = { sizeof(opts), .filter = filter, .jobs = 1 };
	pf_fuzz_read((const uint8_t *)profile, strlen(profile), &opts);
	pf_filter_destroy(filter);
	return 0;
}
