/* An ELF file of one segment, with .text and an .eh_frame of one CIE and one FDE. */
#include "support/cfi_file.h"

#include <elf.h>

static const char section_names[] = "\0.text\0.eh_frame\0.shstrtab";

/* Adds a CIE or an FDE, whose length comes first. */
static void add_entry(struct pf_buf *file, uint32_t id, const void *head, size_t head_len,
		      const void *tail, size_t tail_len)
{
	uint32_t start[] = { sizeof(id) + head_len + tail_len, id };
	pf_buf_add(file, start, sizeof(start));
	pf_buf_add(file, head, head_len);
	pf_buf_add(file, tail, tail_len);
}

static void add_eh_frame(struct pf_buf *file, const struct pf_test_cfi *cfi)
{
	const uint8_t factors[] = { 1, 0x78,
				    cfi->arch == PF_ARCH_AARCH64 ? PF_AARCH64_LR : PF_X86_64_RIP,
				    0 };
	const char *version = cfi->is_signal ? "\1zS" : "\1z";
	const uint64_t range[3] = { PF_TEST_CODE, PF_TEST_DESCRIBED };
	size_t start = file->len;
	add_entry(file, 0, version, strlen(version) + 1, factors, sizeof(factors));
	/* One more zero byte says that the FDE has no augmentation data. */
	add_entry(file, file->len + sizeof(uint32_t) - start, range, 2 * sizeof(*range) + 1,
		  cfi->instructions, cfi->len);
	pf_buf_add(file, &(uint32_t){ 0 }, sizeof(uint32_t));
}

static void pad(struct pf_buf *file, size_t multiple)
{
	while (!file->failed && file->len % multiple)
		pf_buf_add_char(file, 0);
}

static Elf64_Shdr section(uint32_t name, uint64_t flags, size_t start, size_t end)
{
	return (Elf64_Shdr){ name,	 flags ? SHT_PROGBITS : SHT_STRTAB, flags, start, start,
			     end - start };
}

void pf_test_cfi_file(const struct pf_test_cfi *cfi, struct pf_buf *file)
{
	Elf64_Shdr sections[4] = { 0 };
	pf_buf_add_char(file, 0);
	pad(file, PF_TEST_CODE);
	pf_buf_add(file, cfi->code, cfi->code_len);
	pad(file, sizeof(uint64_t));
	sections[1] = section(1, SHF_ALLOC | SHF_EXECINSTR, PF_TEST_CODE, file->len);
	size_t start = file->len;
	add_eh_frame(file, cfi);
	sections[2] = section(7, SHF_ALLOC, start, file->len);
	sections[3] = section(17, 0, file->len, file->len + sizeof(section_names));
	pf_buf_add(file, section_names, sizeof(section_names));
	pad(file, sizeof(uint64_t));

	Elf64_Phdr segment = { PT_LOAD, PF_R | PF_X, .p_filesz = file->len, .p_memsz = file->len };
	Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64,
			     PF_HOST_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_DYN,
		.e_machine = cfi->arch == PF_ARCH_AARCH64 ? EM_AARCH64 : EM_X86_64,
		.e_version = EV_CURRENT,
		.e_phoff = sizeof(header),
		.e_shoff = file->len,
		.e_ehsize = sizeof(header),
		.e_phentsize = sizeof(segment),
		.e_phnum = 1,
		.e_shentsize = sizeof(*sections),
		.e_shnum = PF_ARRAY_SIZE(sections),
		.e_shstrndx = PF_ARRAY_SIZE(sections) - 1,
	};
	pf_buf_add(file, sections, sizeof(sections));
	if (file->failed)
		return;
	memcpy(file->data, &header, sizeof(header));
	memcpy(file->data + sizeof(header), &segment, sizeof(segment));
}
