/* The architectures that can be unwound, and how perf's register numbers map to DWARF's. */
#include "unwind/machine.h"

#include <elf.h>

enum { PERF_ABI_32 = 1, PERF_ABI_64 = 2 };
enum { PERF_X86_IP = 8, PERF_AARCH64_PC = 32 };

/* By DWARF number: perf's number. On aarch64 they are the same. */
static const uint8_t x86_64_numbers[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23 };
static const uint8_t i386_numbers[] = { 0, 2, 3, 1, 7, 6, 4, 5 };

/* Linux gives a process wider addresses than this only if it asks for them. */
#define AARCH64_ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

enum pf_arch pf_arch_from_name(const char *name)
{
	if (!name)
		return PF_ARCH_UNKNOWN;
	if (!strcmp(name, "x86_64"))
		return PF_ARCH_X86_64;
	if (name[0] == 'i' && name[1] && !strcmp(name + 2, "86"))
		return PF_ARCH_I386;
	if (pf_string_starts(name, "aarch64") || !strcmp(name, "arm64"))
		return PF_ARCH_AARCH64;
	return PF_ARCH_UNKNOWN;
}

enum pf_arch pf_arch_from_elf(unsigned int machine)
{
	switch (machine) {
	case EM_X86_64:
		return PF_ARCH_X86_64;
	case EM_386:
		return PF_ARCH_I386;
	case EM_AARCH64:
		return PF_ARCH_AARCH64;
	default:
		return PF_ARCH_UNKNOWN;
	}
}

/* A recorder that was killed never named its machine, but the set of registers tells it. */
enum pf_arch pf_arch_recorded(const char *name, uint64_t mask)
{
	const uint64_t x86_64 = 0xff0fff, aarch64 = 0x1ffffffff, vector_length = UINT64_C(1) << 46;
	if (name)
		return pf_arch_from_name(name);
	if ((mask & ~vector_length) == aarch64)
		return PF_ARCH_AARCH64;
	return mask == x86_64 ? PF_ARCH_X86_64 : PF_ARCH_UNKNOWN;
}

struct pf_machine pf_arch_machine(enum pf_arch arch)
{
	switch (arch) {
	case PF_ARCH_X86_64:
		return (struct pf_machine){ arch, 8, PF_X86_64_RSP, PF_X86_64_RBP, PF_X86_64_RIP };
	case PF_ARCH_I386:
		return (struct pf_machine){ arch, 4, PF_I386_ESP, PF_I386_EBP, PF_I386_EIP };
	case PF_ARCH_AARCH64:
		return (struct pf_machine){ arch,	  8,   PF_AARCH64_SP, PF_AARCH64_FP,
					    PF_REG_COUNT, true };
	default:
		return (struct pf_machine){ 0 };
	}
}

/* A 64-bit kernel also runs 32-bit threads. */
static enum pf_arch thread_arch(enum pf_arch kernel, uint64_t abi)
{
	bool is_x86 = kernel == PF_ARCH_X86_64 || kernel == PF_ARCH_I386;
	if (abi == PERF_ABI_64)
		return is_x86 ? PF_ARCH_X86_64 : kernel;
	return abi == PERF_ABI_32 && is_x86 ? PF_ARCH_I386 : PF_ARCH_UNKNOWN;
}

bool pf_regs_from_perf(struct pf_regs *regs, enum pf_arch arch, uint64_t abi, uint64_t mask,
		       const uint8_t *words, bool swap)
{
	arch = thread_arch(arch, abi);
	if (arch == PF_ARCH_UNKNOWN)
		return false;
	uint64_t width = arch == PF_ARCH_I386 ? UINT32_MAX : UINT64_MAX;
	uint64_t by_perf[64];
	for (uint64_t left = mask; left; left &= left - 1, words += sizeof(uint64_t))
		by_perf[__builtin_ctzll(left)] = pf_load_u64(words, swap) & width;

	unsigned int pc = arch == PF_ARCH_AARCH64 ? PERF_AARCH64_PC : PERF_X86_IP;
	if (!(mask >> pc & 1))
		return false;
	*regs = (struct pf_regs){
		.pc = by_perf[pc],
		.code_mask = arch == PF_ARCH_AARCH64 ? AARCH64_ADDRESS_MASK : width,
		.machine = pf_arch_machine(arch),
	};
	const uint8_t *numbers = arch == PF_ARCH_I386 ? i386_numbers : x86_64_numbers;
	for (unsigned int i = 0; i < regs->machine.count; i++) {
		unsigned int number = arch == PF_ARCH_AARCH64 ? i : numbers[i];
		if (mask >> number & 1)
			pf_regs_set(regs, i, by_perf[number]);
	}
	return pf_regs_has(regs, regs->machine.sp);
}
