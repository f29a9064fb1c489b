/*
 * How to leave one of HotSpot's frames. An architecture's file works a rule out from the logged
 * code alone; hotspot.c applies it to a sample and checks the result.
 */
#pragma once

#include "jit/jvm_log.h"
#include "unwind/machine.h"

#define PF_HOTSPOT_MAX_EXITS 6

/* A register plus an offset, or the word at that address. */
struct pf_hotspot_value {
	int32_t offset;
	uint8_t reg;
	bool is_loaded;
};

/* One way in which the caller's registers may be found. */
struct pf_hotspot_exit {
	struct pf_hotspot_value pc, sp, fp;
	bool is_glue; /* If this is the way, the code was acting for its caller and is not shown. */
};

enum pf_hotspot_shape {
	PF_HOTSPOT_COMPILED,
	PF_HOTSPOT_STUB,
	PF_HOTSPOT_INTERPRETED, /* Its frame is at the frame pointer, perhaps half built. */
	PF_HOTSPOT_ENTERING,	/* An interpreted method without a frame. */
	PF_HOTSPOT_LEFT,	/* The interpreter, after it has removed a frame. */
};

struct pf_hotspot_rule {
	uint8_t shape; /* enum pf_hotspot_shape */
	/* Where the interpreter keeps the running method on entry, and the running bytecode. */
	uint8_t method_reg, bytecode_reg;
	bool serves_native; /* It is a stub that the VM or JNI code may call as well. */
	uint8_t exit_count;
	struct pf_hotspot_exit exits[PF_HOTSPOT_MAX_EXITS]; /* The likeliest first. */
};

/* The rule at @offset in @code. @is_return tells a caller's frame from an interrupted one. */
typedef void pf_hotspot_rule_fn(const struct pf_jvm_machine *machine,
				const struct pf_jvm_code *code, uint64_t offset, bool is_return,
				struct pf_hotspot_rule *ret);

pf_hotspot_rule_fn pf_hotspot_x86_64_rule, pf_hotspot_aarch64_rule;

/* NULL for a machine whose stacks cannot be walked. */
static inline pf_hotspot_rule_fn *pf_hotspot_rules(const struct pf_jvm_machine *machine)
{
	enum pf_arch arch = pf_arch_from_elf(machine->elf_machine);
	return arch == PF_ARCH_X86_64  ? pf_hotspot_x86_64_rule :
	       arch == PF_ARCH_AARCH64 ? pf_hotspot_aarch64_rule :
					 NULL;
}
