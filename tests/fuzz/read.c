/* Drives a whole read with a fuzzer's bytes. */
#include "fuzz/fuzz.h"
#include "input/reader.h"
#include "symbols/binary.h"

void pf_fuzz_read_path(const char *path, const struct pf_reader_opts *opts,
		       struct pf_binary_cache *cache)
{
	struct pf_reader *reader = NULL;
	struct pf_profile *profile = NULL;
	struct pf_output *out = NULL;
	struct pf_error *err = pf_reader_create_shared(path, opts, cache, &reader);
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

void pf_fuzz_read(const uint8_t *data, size_t size, const struct pf_reader_opts *opts)
{
	/* Shared, so that the kernel's symbols are not read again for each input. */
	static struct pf_binary_cache *cache;
	if (!cache && pf_binary_cache_create(&cache))
		abort();
	pf_fuzz_read_path(pf_fuzz_file(data, size), opts, cache);
}
