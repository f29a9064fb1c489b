/*
 * Builds a profile from a program's own stacks, as an interpreter might. Saves it, and reads it
 *back through a filter.
 *
 *	cc own_stacks.c $(pkg-config --cflags --libs perfflame) -o own_stacks
 *	./own_stacks out.flame
 */
#include <inttypes.h>
#include <perfflame.h>
#include <stdio.h>

/* Records that serve() called the function @name, which allocated @bytes. */
static struct pf_error *allocate(struct pf_saved *saved, const char *name, const char *file,
				 uint32_t line, uint64_t bytes)
{
	const struct pf_frame_opts frames[] = {
		{ .size = sizeof(*frames), .name = "serve", .file = "app.lua", .line = 12 },
		{ .size = sizeof(*frames), .name = name, .file = file, .line = line },
	};
	uint32_t ids[2];
	const struct pf_sample_opts sample = { .size = sizeof(sample),
					       .event = "alloc",
					       .unit = "bytes",
					       .thread = "worker",
					       .frames = ids,
					       .depth = 2,
					       .weight = bytes };
	struct pf_error *err = NULL;
	for (size_t i = 0; i < 2 && !err; i++)
		err = pf_saved_add_frame(saved, &frames[i], &ids[i]);
	return err ? err : pf_saved_add_sample(saved, &sample);
}

static struct pf_error *write_file(struct pf_saved *saved, const char *path)
{
	struct pf_output *out = NULL;
	struct pf_error *err = pf_output_create(path, &out);
	if (!err)
		err = pf_saved_write(saved, out);
	if (!err)
		err = pf_output_commit(out);
	pf_output_destroy(out);
	return err;
}

static bool print_leaf(void *context, const struct pf_sample *sample)
{
	size_t leaf = pf_sample_depth(sample) - 1;
	(void)context;
	printf("%s at %s:%" PRIu32 ": %" PRIu64 " bytes in %" PRIu64 " samples\n",
	       pf_sample_frame_name(sample, leaf), pf_sample_frame_file(sample, leaf),
	       pf_sample_frame_line(sample, leaf), pf_sample_weight(sample),
	       pf_sample_count(sample));
	return true;
}

/* Prints the stacks that have a frame that matches @pattern. */
static struct pf_error *print_matches(struct pf_saved *saved, const char *pattern)
{
	struct pf_reader_opts opts = { .size = sizeof(opts), .flags = PF_READ_SRCLINE };
	struct pf_filter *filter = NULL;
	struct pf_reader *reader = NULL;
	struct pf_profile *profile = NULL;
	struct pf_error *err = pf_filter_create(&filter);
	opts.filter = filter;
	if (!err)
		err = pf_filter_add(filter, PF_RULE_INCLUDE, pattern);
	if (!err)
		err = pf_reader_create_saved(saved, "allocations", &opts, &reader);
	if (!err)
		err = pf_reader_read(reader, &profile);
	if (!err)
		pf_profile_visit(profile, print_leaf, NULL);
	pf_profile_destroy(profile);
	pf_reader_destroy(reader);
	pf_filter_destroy(filter);
	return err;
}

int main(int argc, char **argv)
{
	struct pf_saved *saved = NULL;
	if (argc != 2) {
		fputs("usage: own_stacks OUTPUT.flame\n", stderr);
		return 2;
	}
	struct pf_error *err = pf_saved_create(&saved);
	for (uint64_t request = 1; request <= 3 && !err; request++) {
		err = allocate(saved, "parse", "query.lua", 40, 1024 * request);
		if (!err)
			err = allocate(saved, "render", "page.lua", 7, 100);
	}
	if (!err)
		err = write_file(saved, argv[1]);
	if (!err)
		err = print_matches(saved, "^parse$");
	pf_saved_destroy(saved);
	if (!err)
		return 0;
	fprintf(stderr, "own_stacks: %s\n", pf_error_message(err));
	pf_error_destroy(err);
	return 1;
}
