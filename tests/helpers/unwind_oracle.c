/*
 * usage: unwind_oracle PERF.DATA [-v]
 *
 * Unwinds each sample of an x86-64 recording's first process twice, with our cached rules and with
 * libdwfl, and counts how the lists of addresses compare. -v shows where they part.
 */
#include "perfdata/perfdata.h"
#include "unwind/cfi.h"

#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum { MAX_FRAMES = 4096 };

enum verdict { SAME, OURS_LONGER, THEIRS_LONGER, DIFFERENT, VERDICT_COUNT };
static const char *const verdicts[] = { "same", "ours-longer", "theirs-longer", "different" };

struct mapping {
	uint64_t start, end, bias;
	struct pf_binary *binary;
};

struct walk {
	uint64_t pcs[MAX_FRAMES];
	size_t depth;
};

struct oracle {
	Dwfl *dwfl;
	struct pf_binary_cache *binaries;
	struct pf_cfi_cache cfi;
	struct pf_map rules; /* By address. */
	PF_ARRAY(struct mapping) mappings;
	uint32_t pid;
	bool attached, verbose;
	struct pf_regs regs;
	struct pf_stack_copy stack;
	struct walk ours, theirs;
	uint64_t counts[VERDICT_COUNT], frames;
};

static pid_t next_thread(Dwfl *dwfl, void *context, void **thread_context)
{
	(void)dwfl;
	bool first = !*thread_context;
	*thread_context = context;
	return first;
}

static bool read_memory(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *ret, void *context)
{
	(void)dwfl;
	return pf_stack_copy_read(&((struct oracle *)context)->stack, address, sizeof(*ret), ret);
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
	const struct pf_regs *regs = &((struct oracle *)context)->regs;
	return dwfl_thread_state_registers(thread, 0, PF_X86_64_RIP, regs->value) &&
	       dwfl_thread_state_registers(thread, PF_X86_64_RIP, 1, &regs->pc);
}

static int take_frame(Dwfl_Frame *frame, void *context)
{
	struct walk *walk = context;
	if (walk->depth == MAX_FRAMES || !dwfl_frame_pc(frame, &walk->pcs[walk->depth], NULL))
		return DWARF_CB_ABORT;
	walk->depth++;
	return DWARF_CB_OK;
}

static void walk_theirs(struct oracle *oracle)
{
	static const Dwfl_Thread_Callbacks callbacks = { .next_thread = next_thread,
							 .memory_read = read_memory,
							 .set_initial_registers = set_registers };
	if (!oracle->attached)
		oracle->attached = dwfl_attach_state(oracle->dwfl, NULL, 1, &callbacks, oracle);
	oracle->theirs.depth = 0;
	dwfl_getthread_frames(oracle->dwfl, 1, take_frame, &oracle->theirs);
}

static const struct pf_cfi_rule *rule_at(struct oracle *oracle, uint64_t address)
{
	const struct pf_cfi_rule *rule = pf_map_get_pointer(&oracle->rules, address);
	for (size_t i = oracle->mappings.len; !rule && i--;) {
		const struct mapping *mapping = &oracle->mappings.items[i];
		if (address < mapping->start || address >= mapping->end)
			continue;
		rule = pf_cfi_find(&oracle->cfi, mapping->binary, address - mapping->bias, NULL);
		pf_map_set_pointer(&oracle->rules, address, rule);
	}
	return rule;
}

static void walk_ours(struct oracle *oracle)
{
	struct pf_regs regs = oracle->regs;
	struct walk *walk = &oracle->ours;
	const struct pf_cfi_rule *rule;
	walk->depth = 0;
	do {
		walk->pcs[walk->depth++] = regs.pc;
		rule = rule_at(oracle, pf_regs_site(&regs));
	} while (rule && walk->depth < MAX_FRAMES &&
		 pf_cfi_step(rule, &regs, &oracle->stack) == PF_STEP_OK);
}

static void show(struct oracle *oracle, enum verdict verdict, uint64_t pc)
{
	Dwarf_Addr start = 0;
	Dwfl_Module *module = dwfl_addrmodule(oracle->dwfl, pc);
	const char *path = dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
	const char *name = module ? dwfl_module_addrname(module, pc) : NULL;
	printf("# %s after %s+%#" PRIx64 " %s\n", verdicts[verdict], path ? path : "?", pc - start,
	       name ? name : "?");
}

static void compare(struct oracle *oracle, const struct pf_record *record)
{
	const struct pf_perf_sample *sample = &record->sample;
	if (!sample->regs.count ||
	    !pf_regs_from_perf(&oracle->regs, PF_ARCH_X86_64, sample->regs_abi,
			       record->attr->regs_user, sample->regs.bytes, record->swap))
		return;
	oracle->stack = (struct pf_stack_copy){ sample->stack, pf_regs_sp(&oracle->regs),
						sample->stack_size, record->swap };
	walk_ours(oracle);
	walk_theirs(oracle);

	const struct walk *ours = &oracle->ours, *theirs = &oracle->theirs;
	size_t agreed = 0;
	while (agreed < pf_min(ours->depth, theirs->depth) &&
	       ours->pcs[agreed] == theirs->pcs[agreed])
		agreed++;
	enum verdict verdict = (agreed < ours->depth ? OURS_LONGER : SAME) |
			       (agreed < theirs->depth ? THEIRS_LONGER : SAME);
	oracle->counts[verdict]++;
	oracle->frames += agreed;
	if (verdict != SAME && oracle->verbose)
		show(oracle, verdict, ours->pcs[agreed ? agreed - 1 : 0]);
}

static int open_mapped(const struct pf_perf_mapping *mapped)
{
	if (strcmp(mapped->path, "[vdso]") != 0)
		return open(mapped->path, O_RDONLY);
	int fd = memfd_create("vdso", 0);
	return write(fd, (const void *)getauxval(AT_SYSINFO_EHDR), mapped->len) > 0 ? fd : -1;
}

/* Works out the load bias without our own ELF code. False if the file has no code. */
static bool find_bias(int fd, const struct pf_perf_mapping *mapped, uint64_t *bias)
{
	Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
	GElf_Phdr segment;
	bool found = false;
	for (int i = 0; !found && gelf_getphdr(elf, i, &segment); i++) {
		found = segment.p_type == PT_LOAD && segment.p_flags & PF_X;
		*bias = mapped->start - mapped->offset - (segment.p_vaddr - segment.p_offset);
	}
	elf_end(elf);
	return found;
}

static struct pf_error *add_mapping(struct oracle *oracle, const struct pf_perf_mapping *mapped,
				    const char *os_release)
{
	struct mapping mapping = { mapped->start, mapped->start + mapped->len };
	int fd = open_mapped(mapped);
	if (fd < 0 || !find_bias(fd, mapped, &mapping.bias))
		return NULL;
	dwfl_report_begin_add(oracle->dwfl);
	dwfl_report_elf(oracle->dwfl, mapped->path, mapped->path, fd, mapping.bias, true);
	dwfl_report_end(oracle->dwfl, NULL, NULL);

	struct pf_binary_request request = { .path = mapped->path, .os_release = os_release };
	mapping.binary =
		pf_binary_find(oracle->binaries, &(struct pf_search){ 0 }, &request, NULL).binary;
	return pf_array_push(&oracle->mappings, mapping) ? NULL : pf_error_nomem();
}

struct reading {
	struct oracle oracle;
	struct pf_perfdata *data;
};

static struct pf_error *take_record(void *context, const struct pf_record *record)
{
	struct reading *reading = context;
	struct oracle *oracle = &reading->oracle;
	if (record->type == PF_RECORD_MMAP && record->pid != PF_NO_ID && !oracle->pid)
		oracle->pid = record->pid;
	if (record->pid != oracle->pid)
		return NULL;
	if (record->type == PF_RECORD_MMAP && !(record->misc & PF_MISC_MMAP_DATA))
		return add_mapping(oracle, &record->mapping,
				   pf_perfdata_header(reading->data)->os_release);
	if (record->type == PF_RECORD_SAMPLE && oracle->mappings.len)
		compare(oracle, record);
	return NULL;
}

static struct pf_error *run(struct reading *reading, const char *path)
{
	static struct pf_diag diag;
	static struct pf_stream *stream;
	const bool stop = false;
	pf_diag_init(&diag, path, NULL, NULL);
	PF_TRY(pf_binary_cache_create(&reading->oracle.binaries));
	PF_TRY(pf_stream_create(path, &diag, &stream));
	PF_TRY(pf_perfdata_create(stream, path, NULL, &diag, &reading->data));
	return pf_perfdata_run(reading->data, take_record, reading, &stop);
}

int main(int argc, char **argv)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_standard_find_debuginfo };
	static struct reading reading;
	struct oracle *oracle = &reading.oracle;
	if (argc < 2)
		return 2;
	oracle->dwfl = dwfl_begin(&callbacks);
	oracle->verbose = argc > 2;
	struct pf_error *err = run(&reading, argv[1]);
	if (err) {
		fprintf(stderr, "%s\n", pf_error_message(err));
		return 1;
	}
	for (size_t i = 0; i < VERDICT_COUNT; i++)
		printf("%s %" PRIu64 "\n", verdicts[i], oracle->counts[i]);
	printf("agreed-frames %" PRIu64 "\n", oracle->frames);
	return 0;
}
