/* Rules from a jitdump's unwinding records, and for code whose shape is known from its name. */
#include "unwind/generated.h"

#include "unwind/rule.h"

#include <elfutils/libdw.h>
#include <gelf.h>

/* Where the code is taken to lie. perf puts .eh_frame after it, and runtimes count on that. */
#define CODE_ADDRESS 0x1000
#define EH_FRAME_ALIGN 8

/* The least that libdw takes for a file with call-frame information. The entries follow it. */
struct wrapper {
	Elf64_Ehdr header;
	Elf64_Shdr sections[3];
	char names[16];
};

static struct wrapper make_wrapper(enum pf_arch arch, const struct pf_jit_code *code)
{
	uint64_t end = CODE_ADDRESS + code->size;
	return (struct wrapper){
		.header = { .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
					 PF_HOST_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB,
					 EV_CURRENT },
			    .e_type = ET_DYN,
			    .e_machine = arch == PF_ARCH_AARCH64 ? EM_AARCH64 : EM_X86_64,
			    .e_version = EV_CURRENT,
			    .e_shoff = offsetof(struct wrapper, sections),
			    .e_ehsize = sizeof(Elf64_Ehdr),
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = 3,
			    .e_shstrndx = 1 },
		.sections[1] = { .sh_type = SHT_STRTAB,
				 .sh_offset = offsetof(struct wrapper, names),
				 .sh_size = sizeof("\0.eh_frame") },
		.sections[2] = { .sh_name = 1,
				 .sh_type = SHT_PROGBITS,
				 .sh_addr = end + -end % EH_FRAME_ALIGN,
				 .sh_offset = sizeof(struct wrapper),
				 .sh_size = code->eh_frame.len },
		.names = "\0.eh_frame",
	};
}

static bool read_eh_frame(struct pf_cfi_rule *rule, const struct pf_jit_code *code,
			  struct pf_diag *diag)
{
	if (!code->eh_frame.len || code->eh_frame.swap)
		return false;
	PF_AUTO_BUF struct pf_buf file = { 0 };
	struct wrapper wrapper = make_wrapper(rule->arch, code);
	pf_buf_add(&file, &wrapper, sizeof(wrapper));
	pf_buf_add(&file, code->eh_frame.data, code->eh_frame.len);
	if (file.failed) {
		pf_diag_nomem(diag);
		return false;
	}
	elf_version(EV_CURRENT);
	Elf *elf = elf_memory(file.data, file.len);
	Dwarf_CFI *cfi = elf ? dwarf_getcfi_elf(elf) : NULL;
	bool found = pf_cfi_read(rule, cfi, CODE_ADDRESS + code->offset, diag) == PF_CFI_FOUND;
	dwarf_cfi_end(cfi);
	elf_end(elf);
	return found;
}

/*
 * Python calls each function through a copy of one trampoline, which only calls the interpreter.
 * Its size tells which of a few builds it is. While it has a frame, that is two words.
 */
static const struct trampoline {
	uint8_t arch, size;
	uint8_t from, to; /* It has the frame from the one offset up to the other. */
	bool saves_fp;
} trampolines[] = {
	/* sub, call, add, ret; then push, mov, call, pop, ret. Each also after an endbr64. */
	{ PF_ARCH_X86_64, 11, 4, 10, false },
	{ PF_ARCH_X86_64, 15, 8, 14, false },
	{ PF_ARCH_X86_64, 8, 1, 7, true },
	{ PF_ARCH_X86_64, 12, 5, 11, true },
	/* stp, mov, blr, ldp, ret; also after a bti, or between paciasp and autiasp. */
	{ PF_ARCH_AARCH64, 20, 4, 16, true },
	{ PF_ARCH_AARCH64, 24, 8, 20, true },
	{ PF_ARCH_AARCH64, 28, 8, 20, true },
};

static bool read_trampoline(struct pf_cfi_rule *rule, const struct pf_jit_code *code)
{
	const struct trampoline *shape = trampolines, *end = shape + PF_ARRAY_SIZE(trampolines);
	while (shape < end && (shape->arch != rule->arch || shape->size != code->size))
		shape++;
	if (code->role != PF_CODE_PYTHON_TRAMPOLINE || shape == end)
		return false;
	struct pf_machine machine = pf_arch_machine(rule->arch);
	bool has_frame = code->offset >= shape->from && code->offset < shape->to;
	if (!has_frame && machine.has_link) {
		rule->kind = PF_CFI_GUESS;
		rule->flags = PF_CFI_BARE | PF_CFI_UNFRAMED;
		return true;
	}
	rule->kind = PF_CFI_OFFSETS;
	rule->cfa_reg = machine.sp;
	rule->cfa_offset = (1 + has_frame) * machine.word;
	rule->ra_offset = -machine.word;
	if (has_frame && shape->saves_fp)
		rule->slots[rule->count++] =
			(struct pf_cfi_slot){ (int16_t)-rule->cfa_offset, machine.fp };
	return true;
}

const struct pf_cfi_rule *pf_cfi_find_generated(struct pf_cfi_cache *cache, enum pf_arch arch,
						const struct pf_jit_code *code,
						struct pf_diag *diag)
{
	struct pf_cfi_rule rule;
	memset(&rule, 0, offsetof(struct pf_cfi_rule, slots));
	rule.arch = arch;
	if (code->role == PF_CODE_FIRST_FRAME) {
		rule.kind = PF_CFI_ROOT;
	} else if (code->role == PF_CODE_DOTNET_OSR && arch == PF_ARCH_X86_64) {
		rule.kind = PF_CFI_GUESS;
		rule.flags = PF_CFI_STACKED;
	} else if (pf_arch_machine(arch).word != sizeof(uint64_t) ||
		   !(read_eh_frame(&rule, code, diag) || read_trampoline(&rule, code))) {
		return pf_cfi_find(cache, NULL, 0, diag);
	}
	return pf_cfi_keep(cache, &rule, diag);
}
