/*
 * Counts a recording's samples by the kind of their leaf, and draws it.
 *
 *	cc draw.c $(pkg-config --cflags --libs perfflame) -o draw
 *	./draw perf.data out.svg
 */
#include <perfflame.h>
#include <stdio.h>

struct counts {
	unsigned long all, jit;
};

static bool count(void *context, const struct pf_sample *sample)
{
	struct counts *counts = (struct counts *)context;
	enum pf_kind leaf = pf_sample_frame_kind(sample, pf_sample_depth(sample) - 1);
	counts->all++;
	counts->jit += leaf == PF_KIND_COMPILED || leaf == PF_KIND_C1;
	return true;
}

static struct pf_error *visit(const char *input, struct counts *counts)
{
	struct pf_reader *reader = NULL;
	struct pf_error *err = pf_reader_create(input, NULL, &reader);
	if (!err)
		err = pf_reader_visit(reader, count, counts);
	pf_reader_destroy(reader);
	return err;
}

static struct pf_error *draw(const char *input, const char *output)
{
	struct pf_reader_opts opts = { .size = sizeof(opts), .flags = PF_READ_NO_COMM };
	struct pf_reader *reader = NULL;
	struct pf_profile *profile = NULL;
	struct pf_output *out = NULL;
	struct pf_error *err = pf_reader_create(input, &opts, &reader);
	if (!err)
		err = pf_reader_read(reader, &profile);
	if (!err)
		err = pf_output_create(output, &out);
	if (!err)
		err = pf_profile_write_svg(profile, NULL, out);
	if (!err)
		err = pf_output_commit(out);
	pf_output_destroy(out);
	pf_profile_destroy(profile);
	pf_reader_destroy(reader);
	return err;
}

int main(int argc, char **argv)
{
	struct counts counts = { 0, 0 };
	if (argc != 3) {
		fputs("usage: draw INPUT OUTPUT.svg\n", stderr);
		return 2;
	}
	struct pf_error *err = visit(argv[1], &counts);
	if (!err)
		err = draw(argv[1], argv[2]);
	if (err) {
		fprintf(stderr, "draw: %s\n", pf_error_message(err));
		pf_error_destroy(err);
		return 1;
	}
	printf("%lu samples, %lu in JIT-compiled code\n", counts.all, counts.jit);
	return 0;
}
