/*
 * Draws any input with any options: lines of "option value", a NUL, --nameattr, a NUL, the input.
 */
#include "base/output.h"
#include "export/svg/style.h"
#include "fuzz/fuzz.h"
#include "profile/profile.h"

static void set_options(struct pf_style *style, char *lines)
{
	for (char *value; (value = strsep(&lines, "\n"));) {
		const char *name = strsep(&value, " ");
		/* These two would touch files of the fuzzer's choosing. */
		if (strcmp(name, "cp") != 0 && strcmp(name, "nameattr") != 0)
			pf_error_destroy(pf_style_set(style, name, value));
	}
}

static struct pf_error *draw(const struct pf_style *style, const char *path)
{
	struct pf_reader_opts opts = { sizeof(opts),
				       .flags = PF_READ_KEEP_ORDER | PF_READ_KEEP_SAMPLES,
				       .jobs = 1 };
	PF_CLEANUP(pf_profile_cleanup) struct pf_profile *profile = NULL;
	PF_CLEANUP(pf_output_cleanup) struct pf_output *out = NULL;
	struct pf_reader *reader = NULL;
	PF_TRY(pf_reader_create(path, &opts, &reader));
	struct pf_error *err = pf_reader_read(reader, &profile);
	pf_reader_destroy(reader);
	PF_TRY(err);
	PF_TRY(pf_output_create("/dev/null", &out));
	return pf_profile_write_svg(profile, style, out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const uint8_t *end = data + size, *attributes = size ? memchr(data, 0, size) : NULL;
	const uint8_t *input = attributes ? memchr(attributes + 1, 0, end - attributes - 1) : NULL;
	if (!input)
		return 0;
	PF_CLEANUP(pf_style_cleanup) struct pf_style *style = NULL;
	PF_AUTO_FREE char *options = strdup((const char *)data);
	if (!options || pf_style_create(&style))
		abort();
	set_options(style, options);
	pf_error_destroy(pf_style_set(style, "nameattr",
				      pf_fuzz_file(attributes + 1, input - attributes - 1)));
	pf_error_destroy(draw(style, pf_fuzz_file(input + 1, end - input - 1)));
	return 0;
}
