/*
 * Prints a line for each sample of a recording: its frames in generated code, root first, one name
 * for each machine frame. Two ways of unwinding can then be compared sample by sample.
 * Usage: java_frames fp|vmx FILE
 */
#include "perfflame.h"

#include <stdio.h>
#include <string.h>

static bool print_sample(void *context, const struct pf_sample *sample)
{
	(void)context;
	for (size_t i = 0; i < pf_sample_depth(sample); i++) {
		enum pf_kind kind = pf_sample_frame_kind(sample, i);
		bool is_generated = kind == PF_KIND_COMPILED || kind == PF_KIND_C1 ||
				    kind == PF_KIND_STUB || kind == PF_KIND_TRUNCATED;
		/* Frame pointers do not tell an interpreted frame's method. */
		if (kind == PF_KIND_INTERPRETED)
			printf("Interpreter;");
		else if (is_generated && !pf_sample_frame_is_inlined(sample, i))
			printf("%s;", pf_sample_frame_name(sample, i));
	}
	printf("\n");
	return true;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	struct pf_reader_opts opts = { sizeof(opts), .unwind = strcmp(argv[1], "fp") == 0 ?
								       PF_UNWIND_FP :
								       PF_UNWIND_VMX };
	struct pf_reader *reader = NULL;
	struct pf_error *err = pf_reader_create(argv[2], &opts, &reader);
	if (!err)
		err = pf_reader_visit(reader, print_sample, NULL);
	int status = err ? 1 : 0;
	if (err)
		fprintf(stderr, "%s\n", pf_error_message(err));
	pf_error_destroy(err);
	pf_reader_destroy(reader);
	return status;
}
