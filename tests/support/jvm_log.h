/*
 * For tests of the JVM log and of the HotSpot walker: opens a log from memory, and walks the
 * snapshots that it carries. A snapshot is a record of a type that readers of logs skip: a time, a
 * pc and the general registers as varints, and then the stack.
 */
#pragma once

#include "unwind/hotspot.h"

#include <sys/mman.h>

#define PF_TEST_JVM_SNAPSHOT 1000

/* Set on_message, context, request and file.announced_at, or leave them 0. */
struct pf_test_jvm {
	pf_log_fn *on_message;
	void *context;
	struct pf_jit_request request;
	struct pf_diag diag;
	struct pf_side_file file;
	struct pf_jvm_log log;
	struct pf_hotspot_walker walker;
	struct pf_code_namer namer;
	struct pf_buf text; /* The frames that were emitted, each with a ';' after it. */
};

struct pf_test_snapshot {
	uint64_t time;
	struct pf_regs regs;
	struct pf_stack_copy stack;
};

static inline void pf_test_jvm_collect(void *text, const struct pf_frame_info *info)
{
	const struct pf_frame frame = { .kind = info->kind, .flags = info->flags };
	pf_buf_add(text, info->name, info->name_len);
	if (info->file)
		pf_buf_printf(text, ":%s:%u", info->file, info->line);
	pf_buf_printf(text, "%s;", pf_frame_suffix(&frame, PF_ANNOTATE_JIT));
}

/* Appends to the log's file, and reads what is new. */
static inline struct pf_error *pf_test_jvm_feed(struct pf_test_jvm *jvm, const void *bytes,
						size_t len)
{
	if (!jvm->file.path) {
		pf_diag_init(&jvm->diag, NULL, jvm->on_message, jvm->context);
		jvm->file =
			(struct pf_side_file){ &jvm->request, &jvm->diag, strdup("perfflame-1.jvm"),
					       .fd = memfd_create("log", MFD_CLOEXEC),
					       .announced_at = jvm->file.announced_at };
		jvm->walker.log = &jvm->log;
		jvm->namer = (struct pf_code_namer){ pf_test_jvm_collect, &jvm->text,
						     .details = jvm->request.details };
	}
	if (!jvm->file.path || !pf_file_write(jvm->file.fd, bytes, len))
		abort();
	jvm->file.size += len;
	return pf_jvm_log_read(&jvm->log, &jvm->file);
}

static inline void pf_test_jvm_deinit(struct pf_test_jvm *jvm)
{
	pf_hotspot_walker_deinit(&jvm->walker);
	pf_jvm_log_deinit(&jvm->log);
	pf_code_namer_deinit(&jvm->namer);
	pf_side_file_deinit(&jvm->file);
	pf_error_destroy(pf_diag_finish(&jvm->diag, false));
	pf_diag_deinit(&jvm->diag);
	pf_buf_deinit(&jvm->text);
}

/* Sets text to the frames at @address, outermost first. */
static inline struct pf_jit_answer pf_test_jvm_describe(struct pf_test_jvm *jvm, uint64_t address,
							uint64_t time)
{
	pf_buf_truncate(&jvm->text, 0);
	return pf_jvm_log_format.describe(&jvm->log, &jvm->file, address, time, &jvm->namer);
}

/* The records of a log, after its header. */
static inline struct pf_cursor pf_test_jvm_records(const void *bytes, size_t len)
{
	struct pf_cursor records = { bytes, len };
	pf_cursor_take(&records, PF_JVM_MAGIC_LEN + 1, 1);
	return records;
}

/* Moves to the next record of @type, and gives its fields. */
static inline bool pf_test_jvm_next(struct pf_cursor *records, uint64_t type, struct pf_cursor *ret)
{
	while (pf_cursor_left(records)) {
		uint64_t its_type = pf_cursor_varint(records);
		*ret = pf_cursor_split(records, pf_cursor_varint(records));
		if (its_type == type && !ret->overrun)
			return true;
	}
	return false;
}

static inline struct pf_test_snapshot pf_test_jvm_snapshot(const struct pf_test_jvm *jvm,
							   struct pf_cursor fields)
{
	bool is_arm = pf_arch_from_elf(jvm->log.machine.elf_machine) == PF_ARCH_AARCH64;
	struct pf_test_snapshot snapshot = {
		.time = pf_cursor_varint(&fields),
		.regs = { .code_mask = UINT64_MAX,
			  .machine = pf_arch_machine(is_arm ? PF_ARCH_AARCH64 : PF_ARCH_X86_64) },
	};
	snapshot.regs.pc = pf_cursor_varint(&fields);
	for (unsigned int i = 0; i < snapshot.regs.machine.count; i++)
		pf_regs_set(&snapshot.regs, i, pf_cursor_varint(&fields));
	snapshot.stack =
		(struct pf_stack_copy){ fields.data + fields.pos, pf_regs_sp(&snapshot.regs),
					pf_cursor_left(&fields), PF_HOST_BIG_ENDIAN };
	return snapshot;
}

/* Walks as far as generated code goes, and sets @stack to its frames, root first. */
static inline enum pf_hotspot_step pf_test_jvm_walk(struct pf_test_jvm *jvm,
						    struct pf_test_snapshot *snapshot,
						    bool skips_native, struct pf_buf *stack)
{
	const struct pf_hotspot_sample sample = { &snapshot->stack, snapshot->time, skips_native };
	enum pf_hotspot_step step = PF_HOTSPOT_OK;
	pf_buf_truncate(stack, 0);
	while (!step && pf_hotspot_owns(&jvm->log, snapshot->regs.pc)) {
		struct pf_hotspot_frame frame;
		uint64_t site = pf_regs_site(&snapshot->regs);
		step = pf_hotspot_step(&jvm->walker, &sample, &snapshot->regs, &frame);
		pf_buf_truncate(&jvm->text, 0);
		if (frame.place)
			pf_jvm_emit_interpreted(&jvm->log, frame.place, frame.bytecode,
						&jvm->namer);
		else if (frame.kind != PF_HOTSPOT_FRAME_NONE)
			pf_test_jvm_describe(jvm, site, snapshot->time);
		pf_buf_add(&jvm->text, pf_buf_text(stack), stack->len);
		const struct pf_buf longer = jvm->text;
		jvm->text = *stack;
		*stack = longer;
	}
	return step;
}
