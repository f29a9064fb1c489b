/*
 * One recording of many batches gives what it was built from, and the same ids and messages, for
 * any number of threads. It has kernel frames, remaps, reused JIT addresses and stack copies.
 */
#include "input/reader.h"
#include "resolve/stacks.h"
#include "support/cfi_file.h"
#include "support/perf_scene.h"

#include <dwarf.h>
#include <stdio.h>

enum { SAMPLES = 60000, PROCESSES = 7, FUNCTIONS = 40, CALLERS = 12, ROOM = 48 };
/* So many samples lie between two remaps, and between two compilations. No batch is as short. */
enum { REMAP_EVERY = 701, COMPILE_EVERY = 53 };
/* One more process has a perf map of so many functions, with gaps between some of them. */
enum { MAPPED = 300, MAPPED_SPACING = 96 };
enum { LIBRARY = 0x1000, CODE = 0x10000, JIT = 0x200000, TOP = 0x8000, FUNCTION_SIZE = 0x100 };
/* Above the kernel's largest, so they are no process's. */
enum { FIRST_PID = 5000000 };

#define KERNEL UINT64_C(0xffffffff81000000)
#define ROOT (CODE + PF_TEST_CODE + 1)

struct process {
	unsigned int library;		 /* Which one is mapped. */
	unsigned int version[FUNCTIONS]; /* Of each generated function. */
	struct pf_buf dump;
};

static struct pf_test_perf perf;
static struct process processes[PROCESSES];
static struct pf_intern lines; /* What the samples read as. */
static struct pf_ids counts;
static uint64_t now;
static unsigned int seed;

static unsigned int draw(unsigned int count)
{
	return rand_r(&seed) % count;
}

static struct pf_test_origin in(size_t process, uint32_t event)
{
	return (struct pf_test_origin){ ++now, FIRST_PID + process, .event = event };
}

static const char *dump_name(size_t process)
{
	static char name[32];
	snprintf(name, sizeof(name), "jit-%zu.dump", FIRST_PID + process);
	return name;
}

static void put(size_t process, uint64_t value, size_t size)
{
	pf_test_perf_put(&perf, &processes[process].dump, value, size);
}

/* A JIT_CODE_LOAD record, which replaces what was at the function's address. */
static void compile(size_t process, unsigned int function)
{
	char name[32];
	size_t len = snprintf(name, sizeof(name), "py::f%u_v%u:x", function,
			      ++processes[process].version[function]);
	const uint32_t head[] = { 0, 56 + len + 1 + FUNCTION_SIZE };
	const uint64_t address = JIT + function * FUNCTION_SIZE;
	const uint64_t body[] = { ++now, 0, address, address, FUNCTION_SIZE, now };
	for (size_t i = 0; i < PF_ARRAY_SIZE(head); i++)
		put(process, head[i], sizeof(*head));
	for (size_t i = 0; i < PF_ARRAY_SIZE(body); i++)
		put(process, body[i], sizeof(*body));
	pf_buf_add(&processes[process].dump, name, len + 1);
	pf_buf_add(&processes[process].dump, (char[FUNCTION_SIZE]){ 0 }, FUNCTION_SIZE);
}

static void remap(size_t process)
{
	char path[32];
	snprintf(path, sizeof(path), "/absent/lib%u.so", processes[process].library = draw(5));
	pf_test_perf_mmap(&perf, in(process, 0), LIBRARY, 0x1000, 0, path);
}

static void start_process(size_t process, const char *code)
{
	const uint32_t header[] = { 0x4a695444, 1, 40, 62, 0, FIRST_PID + process, 0, 0, 0, 0 };
	for (size_t i = 0; i < PF_ARRAY_SIZE(header); i++)
		put(process, header[i], sizeof(*header));
	pf_test_perf_comm(&perf, in(process, 0), process % 2 ? "odd" : "even", true);
	pf_test_perf_mmap(&perf, in(process, 0), CODE, 0x2000, 0, code);
	pf_test_perf_mmap(&perf, in(process, 0), JIT, 0x10000, JIT, "//anon");
	pf_test_perf_mmap(&perf, in(process, 0), 0x400000, 0x1000, 0,
			  pf_test_path(dump_name(process)));
	remap(process);
	for (unsigned int function = 0; function < FUNCTIONS; function++)
		compile(process, function);
}

static void expect(const struct pf_buf *line)
{
	uint32_t id = pf_intern_add(&lines, line->data, line->len);
	ck_assert(id && pf_array_extend(&counts, (size_t)id + 1));
	counts.items[id]++;
}

/* Few lists of callers, so that they recur across every remap and compilation. */
static void add_chain(size_t process, uint32_t event)
{
	const struct process *state = &processes[process];
	unsigned int caller = draw(CALLERS), leaf = draw(FUNCTIONS), call = draw(3);
	uint64_t chain[8] = { PERF_CONTEXT_KERNEL,
			      KERNEL + 0x100 + call * 0x100 + draw(0x100),
			      KERNEL + 0x410,
			      PERF_CONTEXT_USER,
			      JIT + leaf * FUNCTION_SIZE + (call ? 8 : draw(FUNCTION_SIZE)),
			      JIT + caller * FUNCTION_SIZE + 16,
			      LIBRARY + 32 };
	size_t skipped = call ? 0 : 3;
	PF_AUTO_BUF struct pf_buf line = { 0 };
	pf_test_perf_sample(
		&perf, &(struct pf_test_sample){ in(process, event), chain[skipped + 1], 1, call,
						 .chain = { chain + skipped, 7 - skipped } });
	pf_buf_printf(&line, "%s;[lib%u.so];py::f%u_v%u:x_[j];py::f%u_v%u:x_[j]",
		      process % 2 ? "odd" : "even", state->library, caller, state->version[caller],
		      leaf, state->version[leaf]);
	if (call)
		pf_buf_printf(&line, ";entry_[k];call%u_[k]", call);
	expect(&line);
}

static unsigned int mapped_size(unsigned int function)
{
	return MAPPED_SPACING - function % 4 * 29;
}

static void start_mapped_process(void)
{
	PF_AUTO_BUF struct pf_buf map = { 0 };
	PF_AUTO_FREE char *name = pf_string_format("perf-%d.map", FIRST_PID + PROCESSES);
	for (unsigned int i = 0; i < MAPPED; i++)
		pf_buf_printf(&map, "%x %x m%u\n", JIT + i * MAPPED_SPACING, mapped_size(i), i);
	pf_test_file(name, map.data, map.len);
	pf_test_perf_comm(&perf, in(PROCESSES, 0), "mapped", true);
	pf_test_perf_mmap(&perf, in(PROCESSES, 0), CODE, 0x1000, 0, "/absent/program");
	pf_test_perf_mmap(&perf, in(PROCESSES, 0), JIT, 0x10000, JIT, "//anon");
}

/* Nearly every address is new, so most get their names from a neighbour. */
static void add_mapped_chain(void)
{
	unsigned int offsets[] = { draw(MAPPED * MAPPED_SPACING), draw(MAPPED * MAPPED_SPACING) };
	const uint64_t chain[] = { PERF_CONTEXT_USER, JIT + offsets[1], JIT + offsets[0] + 1 };
	PF_AUTO_BUF struct pf_buf line = { 0 };
	pf_test_perf_sample(&perf, &(struct pf_test_sample){ in(PROCESSES, 0), chain[1], 1,
							     .chain = { chain, 3 } });
	pf_buf_add_string(&line, "mapped");
	for (size_t i = 0; i < PF_ARRAY_SIZE(offsets); i++) {
		unsigned int function = offsets[i] / MAPPED_SPACING;
		if (offsets[i] % MAPPED_SPACING < mapped_size(function))
			pf_buf_printf(&line, ";m%u_[j]", function);
		else
			pf_buf_add_string(&line, ";[anon]");
	}
	expect(&line);
}

/*
 * The code's functions each have one return address for a frame. A copy holds ROOM bytes of them.
 */
static void add_copy(size_t process, uint32_t event)
{
	uint64_t stack[ROOM / sizeof(uint64_t)];
	size_t depth = 2 + draw(10), held = pf_min(depth, PF_ARRAY_SIZE(stack) + 1);
	PF_AUTO_BUF struct pf_buf line = { 0 };
	for (size_t i = 0; i < PF_ARRAY_SIZE(stack); i++)
		stack[i] = i + 2 == depth ? ROOT : ROOT + 1;
	pf_test_perf_sample(
		&perf, &(struct pf_test_sample){ in(process, event), .period = 1,
						 .regs = PF_TEST_WORDS(0, TOP - 8 * depth, ROOT),
						 .regs_abi = PERF_SAMPLE_REGS_ABI_64,
						 .stack = stack, .stack_size = ROOM });
	pf_buf_printf(&line, "%s%s", process % 2 ? "odd" : "even",
		      held < depth ? ";[truncated]" : "");
	for (size_t i = 0; i < held; i++)
		pf_buf_add_string(&line, ";[code]");
	expect(&line);
}

static const char *make_code(void)
{
	static const uint8_t instructions[] = { DW_CFA_def_cfa,
						PF_X86_64_RSP,
						8,
						DW_CFA_undefined,
						PF_X86_64_RIP,
						DW_CFA_advance_loc | 1,
						DW_CFA_offset | PF_X86_64_RIP,
						1 };
	static const uint8_t code[2 * PF_TEST_DESCRIBED];
	PF_AUTO_BUF struct pf_buf file = { 0 };
	pf_test_cfi_file(&(struct pf_test_cfi){ PF_ARCH_X86_64, false, instructions,
						sizeof(instructions), code, sizeof(code) },
			 &file);
	return pf_test_file("code", file.data, file.len);
}

/* Two events of one name, so that --event takes both: one has call chains, and one stack copies. */
static void add_events(void)
{
	const uint64_t fields = PF_TEST_DEFAULT_FIELDS | PERF_SAMPLE_IDENTIFIER;
	const uint64_t use_clockid = UINT64_C(1) << 25;
	pf_test_perf_event(&perf, CYCLES(.fields = fields, .flags = use_clockid));
	pf_test_perf_event(&perf,
			   CYCLES(.fields = fields | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
				  .regs_user = 0x1c0, .stack_user = ROOM));
}

static const char *build(bool pipe, int compression)
{
	const char *code = make_code();
	PF_AUTO_BUF struct pf_buf file = { 0 };
	perf = (struct pf_test_perf){ .pipe = pipe,
				      .compression = compression,
				      .arch = "x86_64",
				      .os_release = "0.0.0-other" };
	pf_intern_deinit(&lines);
	pf_ids_deinit(&counts);
	seed = now = 1;
	add_events();
	pf_test_perf_mmap(&perf, (struct pf_test_origin){ .pid = UINT32_MAX }, KERNEL, 0x1000,
			  KERNEL, "[kernel.kallsyms]_text");
	for (size_t process = 0; process < PROCESSES; process++)
		start_process(process, code);
	start_mapped_process();
	for (size_t i = 0; i < SAMPLES; i++) {
		if (i % REMAP_EVERY == 0)
			remap(draw(PROCESSES));
		/* The last processes compile nothing more, so their stacks can be remembered. */
		if (i % COMPILE_EVERY == 0)
			compile(draw(PROCESSES - 3), draw(FUNCTIONS));
		if (i % 1000 == 0)
			pf_test_perf_round(&perf);
		if (i % 8 == 0)
			add_mapped_chain();
		else if (draw(4))
			add_chain(draw(PROCESSES), 0);
		else
			add_copy(draw(PROCESSES), 1);
	}
	for (size_t i = 0; i < PROCESSES; i++) {
		pf_test_file(dump_name(i), processes[i].dump.data, processes[i].dump.len);
		pf_buf_deinit(&processes[i].dump);
		processes[i] = (struct process){ 0 };
	}
	pf_test_perf_finish(&perf, &file);
	return pf_test_file("perf.data", file.data, file.len);
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

static char *expected_text(void)
{
	size_t count = pf_intern_count(&lines) - 1;
	PF_AUTO_FREE char **sorted = calloc(count, sizeof(*sorted));
	struct pf_buf text = { 0 };
	for (size_t i = 0; i < count; i++)
		sorted[i] =
			pf_string_format("%s %u\n", (const char *)pf_intern_bytes(&lines, i + 1),
					 counts.items[i + 1]);
	qsort(sorted, count, sizeof(*sorted), compare_texts);
	for (size_t i = 0; i < count; i++) {
		pf_buf_add_string(&text, sorted[i]);
		free(sorted[i]);
	}
	return pf_buf_take(&text);
}

/* Spells all that depends on the order of the work: the messages, the ids, and the samples. */
static void describe(const struct pf_profile *profile, struct pf_buf *text)
{
	for (uint32_t id = 0; id < pf_intern_count(&profile->frames); id++)
		pf_buf_printf(text, "%s\n",
			      pf_profile_string(profile, pf_profile_frame(profile, id)->name));
	for (uint32_t id = 0; id < profile->now.len; id++)
		pf_buf_printf(text, "%u %d\n", pf_profile_stack(profile, id).depth,
			      (int)profile->now.items[id].count);
	for (size_t row = 0; row < profile->samples.len; row++) {
		struct pf_sample sample = pf_samples_get(&profile->samples, row);
		pf_buf_printf(text, "%d %u %u %u\n", (int)sample.time, sample.stack,
			      sample.truncated, sample.unnamed);
	}
}

/* Reads @path with 1, 2 and 16 threads, and returns the folded text that they agree on. */
static const char *read_alike(const char *path, uint32_t flags)
{
	static const char symbols[] = "ffffffff81000000 T _text\nffffffff81000200 T call1\n"
				      "ffffffff81000300 T call2\nffffffff81000400 T entry\n"
				      "ffffffff81000500 T _etext\n";
	static const uint32_t jobs[] = { 1, 2, 16 };
	PF_AUTO_BUF struct pf_buf first = { 0 };
	const char *folded = NULL;
	for (size_t i = 0; i < PF_ARRAY_SIZE(jobs); i++) {
		PF_AUTO_BUF struct pf_buf text = { 0 };
		PF_CLEANUP(pf_reader_cleanup) struct pf_reader *reader = NULL;
		PF_CLEANUP(pf_profile_cleanup) struct pf_profile *profile = NULL;
		struct pf_reader_opts opts = { sizeof(opts),
					       .event = "cycles",
					       .kallsyms = pf_test_file("symbols", symbols,
									strlen(symbols)),
					       .log = pf_test_log,
					       .context = &text,
					       .flags = flags,
					       .jobs = jobs[i] };
		assert_ok(pf_reader_create(path, &opts, &reader));
		assert_ok(pf_reader_read(reader, &profile));
		ck_assert_uint_eq(profile->samples.len, flags & PF_READ_KEEP_SAMPLES ? SAMPLES : 0);
		folded = pf_test_folded(profile, PF_ANNOTATE_KERNEL);
		pf_buf_add_string(&text, folded);
		describe(profile, &text);
		if (!i)
			pf_buf_add(&first, text.data, text.len);
		ck_assert_msg(strcmp(first.data, text.data) == 0, "%u threads differ from one",
			      jobs[i]);
	}
	return folded;
}

static void assert_as_built(const char *path, uint32_t flags)
{
	PF_AUTO_FREE char *expected = expected_text();
	const char *folded = read_alike(path, flags);
	size_t same = 0;
	while (expected[same] && expected[same] == folded[same])
		same++;
	same -= pf_min(same, 60);
	ck_assert_msg(strcmp(folded, expected) == 0, "got %.200s\nfor %.200s", folded + same,
		      expected + same);
}

START_TEST(a_file_gives_the_stacks_that_it_was_built_from)
{
	assert_as_built(build(false, 0), PF_READ_KEEP_SAMPLES);
}

/* Samples with kernel frames are then postponed. */
START_TEST(so_it_does_if_only_sums_are_wanted)
{
	assert_as_built(build(false, 0), 0);
}

START_TEST(so_does_a_compressed_pipe)
{
	assert_as_built(build(true, 81), PF_READ_KEEP_SAMPLES);
}

START_TEST(stitching_completes_every_copy)
{
	const char *folded = read_alike(build(false, 0), PF_READ_STITCH | PF_READ_KEEP_SAMPLES);
	ck_assert(!strstr(folded, "[truncated]"));
	ck_assert(strstr(folded, "odd;[code];[code];[code];[code];[code];[code];[code];[code];["
				 "code];[code];[code] "));
}

/* Commits the stack 7 with a leaf in @state, and asks the cache for a leaf of the same id. */
static uint32_t recalled_after(enum pf_site_state state)
{
	PF_CLEANUP(pf_profile_cleanup) struct pf_profile *profile = NULL;
	PF_CLEANUP(pf_catalog_deinit) struct pf_catalog catalog = { 0 };
	PF_CLEANUP(pf_chain_cache_deinit) struct pf_chain_cache chains = { 0 };
	const struct pf_chain_digest callers = { 1, 2 };
	struct pf_site leaf = { .state = state, .depth = 1, .frame = 3 };
	struct pf_site other = { .state = PF_SITE_COMMITTED, .depth = 1, .frame = 3 };
	struct pf_found_stack found = { .id = 7 };
	struct pf_traced_stack traced = { .recall = { &leaf, callers } };
	struct pf_batch_stacks stacks = { .found = { &found, 1 }, .traced = { &traced, 1 } };
	struct pf_stage stage = { .type = &(const struct pf_stage_type){ 0 } };
	assert_ok(pf_profile_create(&profile));
	assert_ok(pf_catalog_init(&catalog, profile, 0));
	assert_ok(pf_batch_commit(&stacks, &(struct pf_batch){ 0 },
				  &(struct pf_commit){ &catalog, &chains, &(struct pf_ids){ 0 },
						       &(struct pf_sink){ .first = &stage } }));
	const struct pf_chain_table *table = chains.table;
	return table ? pf_chain_table_find(table, pf_chain_digest_leaf(callers, &other), 0) : 0;
}

/* The catalog's frame 3 and the profile's frame 3 may be different functions. */
START_TEST(a_chain_is_remembered_only_by_the_profiles_ids)
{
	ck_assert_uint_eq(recalled_after(PF_SITE_COMMITTED), 7);
	ck_assert_uint_eq(recalled_after(PF_SITE_NAMED), 0);
}

PF_TEST_SUITE("parallel", a_file_gives_the_stacks_that_it_was_built_from,
	      so_it_does_if_only_sums_are_wanted, so_does_a_compressed_pipe,
	      stitching_completes_every_copy, a_chain_is_remembered_only_by_the_profiles_ids)
