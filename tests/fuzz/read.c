/* Drives a whole read with a fuzzer's bytes. */
#include "base/error.h"
#include "fuzz/fuzz.h"

void pf_fuzz_read(const uint8_t *data, size_t size, const struct pf_reader_opts *opts)
{
	struct pf_reader *reader = NULL;
	struct pf_profile *profile = NULL;
	struct pf_output *out = NULL;
	struct pf_error *err = pf_reader_create(pf_fuzz_file(data, size), opts, &reader);
	if (!err)
		err = pf_reader_read(reader, &profile);
	if (!err)
		err = pf_output_create("/dev/null", &out);
	if (!err)
		err = pf_profile_write_folded(profile, PF_ANNOTATE_ALL, out);
	pf_error_destroy(err);
	pf_output_destroy(out);
	pf_profile_destroy(profile);
	pf_reader_destroy(reader);
}
