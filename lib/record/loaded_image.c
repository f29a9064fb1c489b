#include "record/loaded_image.h"

#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>

#define OWN_CLASS (sizeof(void *) == 8 ? ELFCLASS64 : ELFCLASS32)
#define MAX_SEGMENTS 64
#define MAX_SIZE ((uint64_t)1 << 30)

struct image {
	int memory;
	ElfW(Ehdr) header;
	ElfW(Phdr) segments[MAX_SEGMENTS];
	uint64_t bias; /* What the loader added to the file's addresses. */
	uint64_t size;
};

static bool read_memory(const struct image *image, uint64_t address, void *ret, size_t len)
{
	return pf_file_read_at(image->memory, ret, len, address) == (ssize_t)len;
}

static bool read_headers(struct image *image, uint64_t base)
{
	const ElfW(Ehdr) *header = &image->header;
	if (!read_memory(image, base, &image->header, sizeof(*header)) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_ident[EI_CLASS] != OWN_CLASS || header->e_phnum > MAX_SEGMENTS ||
	    !read_memory(image, base + header->e_phoff, image->segments,
			 header->e_phnum * sizeof(*image->segments)))
		return false;
	bool has_header = false;
	for (size_t i = 0; i < header->e_phnum; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];
		if (segment->p_offset > MAX_SIZE || segment->p_filesz > MAX_SIZE)
			return false;
		image->size = pf_max(image->size, segment->p_offset + segment->p_filesz);
		if (segment->p_type == PT_LOAD && !segment->p_offset && !has_header) {
			image->bias = base - segment->p_vaddr;
			has_header = true;
		}
	}
	return has_header && image->size >= sizeof(*header);
}

/* glibc's loader adds the bias to the addresses in the table, and musl's does not. */
static void undo_relocation(const struct image *image, uint8_t *table, size_t len)
{
	ElfW(Dyn) entry;
	for (size_t at = 0; at + sizeof(entry) <= len; at += sizeof(entry)) {
		memcpy(&entry, table + at, sizeof(entry));
		if (entry.d_tag != DT_NULL && entry.d_un.d_ptr >= image->bias)
			entry.d_un.d_ptr -= image->bias;
		memcpy(table + at, &entry, sizeof(entry));
	}
}

/* The other writable bytes are the process's own data, and stay zero. */
static bool copy_segments(const struct image *image, uint8_t *file)
{
	for (size_t i = 0; i < image->header.e_phnum; i++) {
		const ElfW(Phdr) *segment = &image->segments[i];
		bool is_code = segment->p_type == PT_LOAD && !(segment->p_flags & PF_W);
		if ((is_code || segment->p_type == PT_DYNAMIC) &&
		    !read_memory(image, image->bias + segment->p_vaddr, file + segment->p_offset,
				 segment->p_filesz))
			return false;
		if (segment->p_type == PT_DYNAMIC)
			undo_relocation(image, file + segment->p_offset, segment->p_filesz);
	}
	ElfW(Ehdr) header = image->header;
	header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
	memcpy(file, &header, sizeof(header));
	return true;
}

int pf_loaded_image_open(uint32_t pid, uint64_t base)
{
	char path[32];
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/mem", pid);
	PF_AUTO_CLOSE int memory = open(path, O_RDONLY | O_CLOEXEC);
	struct image image = { memory };
	if (memory < 0 || !read_headers(&image, base))
		return -1;
	PF_AUTO_FREE uint8_t *file = calloc(image.size, 1);
	int fd = file && copy_segments(&image, file) ? memfd_create("image", MFD_CLOEXEC) : -1;
	if (fd < 0 || pf_file_write(fd, file, image.size))
		return fd;
	close(fd);
	return -1;
}
