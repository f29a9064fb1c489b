/* One read, with all that it said. */
#include "support/perf_reading.h"

#include "input/reader.h"

struct pf_test_result pf_test_read_path(const char *path, struct pf_reader_opts opts)
{
	static struct pf_buf messages;
	PF_CLEANUP(pf_reader_cleanup) struct pf_reader *reader = NULL;
	PF_CLEANUP(pf_profile_cleanup) struct pf_profile *profile = NULL;
	pf_buf_truncate(&messages, 0);
	opts.size = sizeof(opts);
	opts.log = pf_test_log;
	opts.context = &messages;
	PF_CLEANUP(pf_error_cleanup) struct pf_error *err = pf_reader_create(path, &opts, &reader);
	if (!err)
		err = pf_reader_read(reader, &profile);
	if (err)
		pf_buf_printf(&messages, "error: %s\n", pf_error_message(err));
	return (struct pf_test_result){ err ? "" : pf_test_folded(profile, PF_ANNOTATE_KERNEL),
					pf_buf_text(&messages) };
}

struct pf_test_result pf_test_read_perf(struct pf_test_perf *perf, struct pf_reader_opts opts)
{
	PF_AUTO_BUF struct pf_buf file = { 0 };
	pf_test_perf_finish(perf, &file);
	return pf_test_read_path(pf_test_file("perf.data", file.data, file.len), opts);
}
