/* Opening ELF files through libelf, and reaching their bytes within bounds. */
#include "symbols/elf.h"

#include "symbols/unpack.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>

struct pf_cursor pf_elf_bytes(const struct pf_elf *elf, uint64_t offset, uint64_t size)
{
	bool big_endian = elf->header.e_ident[EI_DATA] == ELFDATA2MSB;
	struct pf_cursor file = { elf->bytes, elf->size, .swap = big_endian != PF_HOST_BIG_ENDIAN };
	pf_cursor_take(&file, offset, 1);
	return pf_cursor_split(&file, size);
}

struct pf_cursor pf_elf_contents(const struct pf_elf *elf, const struct pf_section *section)
{
	if (section->header.sh_type == SHT_NOBITS)
		return (struct pf_cursor){ .overrun = true };
	return pf_elf_bytes(elf, section->header.sh_offset, section->header.sh_size);
}

struct pf_cursor pf_elf_loaded(const struct pf_elf *elf, uint64_t address)
{
	for (size_t i = 0; i < elf->segments.len && !elf->hollow; i++) {
		const struct pf_elf_segment *segment = &elf->segments.items[i];
		uint64_t skip = address - segment->address;
		if (skip < segment->size)
			return pf_elf_bytes(elf, segment->offset + skip, segment->size - skip);
	}
	return (struct pf_cursor){ .overrun = true };
}

void pf_elf_release(const struct pf_elf *elf, struct pf_cursor bytes)
{
	size_t skew = (uintptr_t)bytes.data % sysconf(_SC_PAGESIZE);
	if (elf->mapped && bytes.len)
		madvise((void *)(bytes.data - skew), bytes.len + skew, MADV_DONTNEED);
}

bool pf_elf_next_section(const struct pf_elf *elf, struct pf_section *section)
{
	section->handle = elf_nextscn(elf->handle, section->handle);
	if (!section->handle || !gelf_getshdr(section->handle, &section->header))
		return false;
	section->name = elf_strptr(elf->handle, elf->section_names, section->header.sh_name) ?: "";
	return true;
}

bool pf_elf_section_named(const struct pf_elf *elf, const char *name, struct pf_section *section)
{
	for (section->handle = NULL; pf_elf_next_section(elf, section);)
		if (section->header.sh_type != SHT_NOBITS && strcmp(section->name, name) == 0)
			return true;
	return false;
}

bool pf_elf_section_typed(const struct pf_elf *elf, uint32_t type, struct pf_section *section)
{
	for (section->handle = NULL; pf_elf_next_section(elf, section);)
		if (section->header.sh_type == type)
			return true;
	return false;
}

const char *pf_section_dwarf_name(const struct pf_section *section)
{
	bool is_dwarf = pf_string_starts(section->name, ".debug_") ||
			pf_string_starts(section->name, ".zdebug_");
	return is_dwarf ? strchr(section->name, '_') + 1 : "";
}

bool pf_elf_has_dwarf(const struct pf_elf *elf, const char *name)
{
	for (struct pf_section section = { 0 }; pf_elf_next_section(elf, &section);)
		if (section.header.sh_type != SHT_NOBITS && section.header.sh_size &&
		    strcmp(pf_section_dwarf_name(&section), name) == 0)
			return true;
	return false;
}

bool pf_section_is_zstd(const struct pf_section *section)
{
	enum { COMPRESS_ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older C libraries lack. */
	GElf_Chdr header;
	return gelf_getchdr(section->handle, &header) && header.ch_type == COMPRESS_ZSTD;
}

const char *pf_section_decompress(const struct pf_elf *elf, const struct pf_section *section)
{
	if (pf_elf_contents(elf, section).overrun)
		return "is damaged";
	if (!(section->header.sh_flags & SHF_COMPRESSED))
		return NULL;
	bool is_zstd = pf_section_is_zstd(section);
	int result = elf_compress(section->handle, 0, 0);
	pf_elf_release(elf, pf_elf_contents(elf, section));
	if (result >= 0)
		return NULL;
	return is_zstd ? "is compressed with zstd, which this libdw cannot read (objcopy "
			 "--decompress-debug-sections undoes that)" :
			 "is damaged";
}

static void skip_padding(struct pf_cursor *cur, size_t align)
{
	pf_cursor_take(cur, -cur->pos & (align - 1), 1);
}

struct pf_cursor pf_notes_find_build_id(struct pf_cursor notes, size_t align)
{
	align = align == 8 ? 8 : 4;
	while (pf_cursor_left(&notes)) {
		uint32_t name_size = pf_cursor_u32(&notes), size = pf_cursor_u32(&notes);
		uint32_t type = pf_cursor_u32(&notes);
		const uint8_t *name = pf_cursor_take(&notes, name_size, 1);
		skip_padding(&notes, align);
		struct pf_cursor id = pf_cursor_split(&notes, size);
		if (id.len && type == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU) &&
		    memcmp(name, ELF_NOTE_GNU, name_size) == 0)
			return id;
		skip_padding(&notes, align);
	}
	return (struct pf_cursor){ 0 };
}

void pf_elf_format_id(const uint8_t *bytes, size_t len, char text[PF_ELF_ID_TEXT])
{
	text[0] = '\0';
	for (size_t i = 0; i < len && len <= PF_ELF_ID_MAX; i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
}

static void take_build_id(struct pf_elf *elf, struct pf_cursor notes, size_t align)
{
	struct pf_cursor id = pf_notes_find_build_id(notes, align);
	if (id.len && !elf->build_id.len) {
		elf->build_id = pf_build_id_make(id.data, id.len);
		pf_elf_format_id(id.data, id.len, elf->id_text);
	}
}

static void read_sections(struct pf_elf *elf)
{
	bool has_code = false, lacks_code = false;
	for (struct pf_section section = { 0 }; pf_elf_next_section(elf, &section);) {
		if (section.header.sh_type == SHT_NOTE)
			take_build_id(elf, pf_elf_contents(elf, &section),
				      section.header.sh_addralign);
		else if (pf_section_is_code(&section))
			*(section.header.sh_type == SHT_NOBITS ? &lacks_code : &has_code) = true;
	}
	elf->hollow = lacks_code && !has_code;
}

/*
 * objcopy leaves a debug file's segments without their sizes and places in the original. Linkers
 * put each at the first offset that agrees with its address, which restores them as far as the
 * first writable one, whose size in the file is lost for good.
 */
static void restore_segment(GElf_Phdr *header, uint64_t *end)
{
	if (*end == UINT64_MAX || header->p_flags & PF_W || !header->p_align) {
		*end = UINT64_MAX;
		return;
	}
	if (header->p_filesz != header->p_memsz) {
		header->p_offset = *end + (header->p_vaddr - *end) % header->p_align;
		header->p_filesz = header->p_memsz;
	}
	*end = header->p_offset + header->p_filesz;
}

static bool read_segments(struct pf_elf *elf)
{
	GElf_Phdr header;
	uint64_t end = 0;
	for (int i = 0; gelf_getphdr(elf->handle, i, &header); i++) {
		if (header.p_type == PT_NOTE)
			take_build_id(elf, pf_elf_bytes(elf, header.p_offset, header.p_filesz),
				      header.p_align);
		if (header.p_type == PT_DYNAMIC)
			elf->dynamic = header;
		if (header.p_type == PT_GNU_EH_FRAME)
			elf->frame_index = header;
		if (header.p_type != PT_LOAD)
			continue;
		if (elf->hollow)
			restore_segment(&header, &end);
		struct pf_elf_segment segment = { header.p_offset, header.p_vaddr, header.p_filesz,
						  header.p_flags & PF_X };
		if (!pf_array_push(&elf->segments, segment))
			return false;
	}
	return true;
}

static enum pf_elf_status lack_memory(struct pf_diag *diag)
{
	pf_diag_nomem(diag);
	return PF_ELF_ABSENT;
}

/* Reads the headers of an @elf that has its handle. */
static enum pf_elf_status read_headers(struct pf_elf *elf, const char *path, struct pf_diag *diag)
{
	size_t sections = 0;
	if (!elf->handle && errno == ENOMEM)
		return lack_memory(diag);
	if (!gelf_getehdr(elf->handle, &elf->header) ||
	    elf_getshdrnum(elf->handle, &sections) != 0 || (elf->header.e_shoff && !sections) ||
	    elf_getshdrstrndx(elf->handle, &elf->section_names) != 0)
		return PF_ELF_DAMAGED;
	read_sections(elf);
	elf->path = strdup(path);
	if (!elf->path || !read_segments(elf) || errno == ENOMEM)
		return lack_memory(diag);
	return PF_ELF_OPEN;
}

static bool is_elf(struct pf_cursor bytes)
{
	return bytes.len >= SELFMAG && memcmp(bytes.data, ELFMAG, SELFMAG) == 0;
}

enum pf_elf_status pf_elf_adopt(const char *name, void *bytes, size_t size, struct pf_diag *diag,
				struct pf_elf **ret)
{
	PF_CLEANUP(pf_elf_cleanup) struct pf_elf *elf = calloc(1, sizeof(*elf));
	if (!elf) {
		free(bytes);
		return lack_memory(diag);
	}
	elf->bytes = elf->memory = bytes;
	elf->size = size;
	if (!is_elf((struct pf_cursor){ bytes, size }))
		return PF_ELF_FOREIGN;
	elf_version(EV_CURRENT);
	errno = 0;
	elf->handle = elf_memory(bytes, size);
	enum pf_elf_status status = read_headers(elf, name, diag);
	if (status == PF_ELF_OPEN)
		*ret = PF_TAKE(elf);
	return status;
}

enum pf_elf_status pf_elf_unpack(const char *name, struct pf_cursor packed, struct pf_diag *diag,
				 struct pf_elf **ret)
{
	PF_AUTO_BUF struct pf_buf plain = { 0 };
	if (!pf_unpack(packed, &plain))
		return plain.failed ? lack_memory(diag) : PF_ELF_DAMAGED;
	return pf_elf_adopt(name, PF_TAKE(plain.data), plain.len, diag, ret);
}

static enum pf_elf_status open_packed(const char *path, struct pf_diag *diag, struct pf_elf **ret)
{
	PF_AUTO_BUF struct pf_buf packed = { 0 };
	PF_CLEANUP(pf_error_cleanup)
	struct pf_error *err = pf_file_read(path, PF_MAX_UNPACKED, &packed);
	if (err)
		return pf_error_is_nomem(err) ? lack_memory(diag) : PF_ELF_DAMAGED;
	struct pf_cursor bytes = { (const uint8_t *)packed.data, packed.len };
	return pf_elf_unpack(path, bytes, diag, ret);
}

static enum pf_elf_status open_plain(const char *path, int fd, struct pf_diag *diag,
				     struct pf_elf **ret)
{
	PF_CLEANUP(pf_elf_cleanup) struct pf_elf *elf = calloc(1, sizeof(*elf));
	if (!elf)
		return lack_memory(diag);
	elf_version(EV_CURRENT);
	errno = 0;
	elf->handle = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	/* libelf reads into the heap what it cannot map, and then errno tells. */
	elf->mapped = errno == 0;
	elf->bytes = (const uint8_t *)elf_rawfile(elf->handle, &elf->size);
	if (!elf->bytes)
		return errno == ENOMEM ? lack_memory(diag) : PF_ELF_DAMAGED;
	enum pf_elf_status status = read_headers(elf, path, diag);
	if (status == PF_ELF_OPEN)
		*ret = PF_TAKE(elf);
	return status;
}

enum pf_elf_status pf_elf_open(const char *path, struct pf_diag *diag, struct pf_elf **ret)
{
	struct stat file;
	PF_AUTO_CLOSE int fd = pf_file_open(path, &file);
	if (fd < 0 && errno == EINVAL)
		return PF_ELF_SPECIAL;
	if (fd < 0)
		return errno == ENOENT || errno == ENOTDIR ? PF_ELF_ABSENT : PF_ELF_DENIED;
	uint8_t magic[8];
	ssize_t got = file.st_size ? pf_file_read_at(fd, magic, sizeof(magic), 0) : 0;
	struct pf_cursor start = { magic, pf_max(got, 0) };
	enum pf_elf_status status = PF_ELF_FOREIGN;
	if (is_elf(start))
		status = open_plain(path, fd, diag, ret);
	else if (pf_is_packed(start))
		status = open_packed(path, diag, ret);
	if (status == PF_ELF_OPEN) {
		(*ret)->status = file;
		elf_cntl((*ret)->handle, ELF_C_FDDONE);
	}
	return status;
}

struct pf_elf *pf_elf_reopen(const struct pf_elf *elf, struct pf_diag *diag, int *fd)
{
	struct pf_elf *twin = NULL;
	struct stat file;
	if (elf->memory) {
		void *copy = malloc(elf->size);
		if (copy)
			pf_elf_adopt(elf->path, memcpy(copy, elf->bytes, elf->size), elf->size,
				     diag, &twin);
		else
			pf_diag_nomem(diag);
	} else if ((*fd = pf_file_open(elf->path, &file)) >= 0 &&
		   file.st_ino == elf->status.st_ino && file.st_size == elf->status.st_size &&
		   pf_file_time(&file) == pf_file_time(&elf->status)) {
		open_plain(elf->path, *fd, diag, &twin);
	}
	return twin;
}

void pf_elf_close(struct pf_elf *elf)
{
	elf_end(PF_TAKE(elf->handle));
	elf->bytes = NULL;
	elf->size = 0;
}

bool pf_elf_open_again(struct pf_elf *elf, struct pf_diag *diag)
{
	PF_AUTO_CLOSE int fd = -1;
	PF_CLEANUP(pf_elf_cleanup) struct pf_elf *twin = pf_elf_reopen(elf, diag, &fd);
	if (!twin)
		return false;
	elf_cntl(twin->handle, ELF_C_FDDONE);
	elf->handle = PF_TAKE(twin->handle);
	elf->bytes = twin->bytes;
	elf->size = twin->size;
	elf->mapped = twin->mapped;
	return true;
}

void pf_elf_destroy(struct pf_elf *elf)
{
	if (!elf)
		return;
	elf_end(elf->handle);
	free(elf->memory);
	free(elf->segments.items);
	free(elf->path);
	free(elf);
}
