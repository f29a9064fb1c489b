#include "tasks/first_waits.h"

#include "base/file.h"
#include "folder/folder.h"
#include "folder/waits.h"

#define MAX_FILE ((size_t)1 << 30)
/* perf's numbers for the stack pointer and the program counter, which follows it on both. */
#define X86_REGISTERS (UINT64_C(3) << 7)
#define AARCH64_REGISTERS (UINT64_C(3) << 31)
#define ABI_32 1
#define ABI_64 2

/* The layout of a sample that has a kernel chain, two registers and a stack copy. */
static struct pf_attr make_attr(const struct pf_header *header, const struct pf_attr *switches,
				uint32_t stack_room)
{
	struct pf_attr attr = *switches;
	bool is_arm = header->arch && strcmp(header->arch, "aarch64") == 0;
	attr.sample_type = PF_FIELD_TID | PF_FIELD_TIME | PF_FIELD_CALLCHAIN | PF_FIELD_REGS_USER |
			   PF_FIELD_STACK_USER;
	attr.flags |= UINT64_C(1) << PF_ATTR_EXCLUDE_CALLCHAIN_USER;
	attr.regs_user = is_arm ? AARCH64_REGISTERS : X86_REGISTERS;
	attr.stack_user = stack_room;
	return attr;
}

static struct pf_error *replay_wait(const struct pf_first_wait *wait, struct pf_record record,
				    pf_record_fn *emit, void *context)
{
	uint64_t registers[] = { wait->sp, wait->pc };
	for (size_t i = 0; record.swap && i < PF_ARRAY_SIZE(registers); i++)
		registers[i] = __builtin_bswap64(registers[i]);
	record.pid = wait->pid;
	record.tid = wait->tid;
	record.sample = (struct pf_perf_sample){
		.period = 1,
		.chain = { wait->kernel, wait->kernel_depth },
		.regs = { (const uint8_t *)registers, wait->pc ? PF_ARRAY_SIZE(registers) : 0 },
		.regs_abi = wait->sp > UINT32_MAX ? ABI_64 : ABI_32,
		.stack = wait->stack,
		.stack_size = wait->stack_size,
		.stack_room = record.attr->stack_user,
	};
	PF_TRY(emit(context, &record));
	record.type = PF_RECORD_SWITCH;
	record.misc = PF_MISC_SWITCH_OUT;
	return emit(context, &record);
}

struct pf_error *pf_first_waits_replay(const char *folder, const struct pf_header *header,
				       const struct pf_attr *switches, uint64_t limit,
				       struct pf_diag *diag, pf_record_fn *emit, void *context)
{
	PF_AUTO_BUF struct pf_buf file = { 0 };
	struct pf_first_waits waits = { 0 };
	struct pf_first_wait wait;
	if (!pf_folder_holds(folder, PF_FOLDER_WAITS))
		return NULL;
	PF_AUTO_FREE char *path = pf_string_format("%s/" PF_FOLDER_WAITS, folder);
	if (!path)
		return pf_error_nomem();
	struct pf_error *fault = pf_file_read(path, MAX_FILE, &file);
	if (fault) {
		pf_diag_damage(diag, fault);
		return NULL;
	}
	fault = pf_first_waits_open(pf_buf_text(&file), file.len, &waits);
	const struct pf_attr attr = make_attr(header, switches, waits.stack_room);
	const struct pf_record sample = { PF_RECORD_SAMPLE,
					  PF_MODE_KERNEL,
					  PF_HOST_BIG_ENDIAN,
					  .attr = &attr,
					  .time = pf_min(waits.from, limit),
					  .cpu = PF_NO_ID };
	while (!fault && pf_cursor_left(&waits.rest) &&
	       !(fault = pf_first_waits_next(&waits, &wait)))
		PF_TRY(replay_wait(&wait, sample, emit, context));
	if (fault)
		pf_diag_damage(diag, pf_error_prefix(fault, PF_FOLDER_WAITS));
	return NULL;
}
