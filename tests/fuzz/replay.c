/* Stands in for libFuzzer's main(): runs a target over its corpus, whole and cut, in TAP. */
#include "base/file.h"
#include "fuzz/fuzz.h"

#include <glob.h>
#include <stdio.h>

#define CUTS 16

/* Copies the bytes, so that a sanitizer sees any read past their end. */
static void run(const char *data, size_t size)
{
	uint8_t *copy = malloc(size + !size);
	if (!copy)
		abort();
	LLVMFuzzerTestOneInput(memcpy(copy, data, size), size);
	free(copy);
}

int main(int argc, char **argv)
{
	const char *top = getenv("PF_SRCDIR");
	PF_AUTO_FREE char *pattern = pf_string_format("%s/tests/fuzz/corpus/%s/*", top ? top : ".",
						      pf_path_base(argc ? argv[0] : ""));
	glob_t files;
	if (!pattern || glob(pattern, 0, NULL, &files) != 0) {
		puts("Bail out! the corpus is missing");
		return 1;
	}
	for (size_t i = 0; i < files.gl_pathc; i++) {
		PF_AUTO_BUF struct pf_buf input = { 0 };
		if (pf_file_read(files.gl_pathv[i], SIZE_MAX / 2, &input))
			abort();
		for (size_t cut = 0; cut <= CUTS; cut++)
			run(pf_buf_text(&input), input.len * cut / CUTS);
	}
	printf("1..1\nok 1 - %zu inputs, whole and cut, end without a crash\n", files.gl_pathc);
	globfree(&files);
	return 0;
}
