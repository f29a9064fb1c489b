/* Reading /proc, /sys and our own address space. */
#include "symbols/host.h"

#include "symbols/elf.h"

#include <link.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#define MAX_NOTES ((size_t)1 << 20)
#define MAX_MAPS ((size_t)256 << 20)

static bool read_file(const char *path, size_t limit, struct pf_buf *text, struct pf_diag *diag)
{
	PF_CLEANUP(pf_error_cleanup) struct pf_error *err = pf_file_read(path, limit, text);
	if (err && pf_error_is_nomem(err))
		pf_diag_nomem(diag);
	return !err;
}

struct pf_build_id pf_host_build_id(const char *path, struct pf_diag *diag)
{
	PF_AUTO_BUF struct pf_buf notes = { 0 };
	if (!read_file(path, MAX_NOTES, &notes, diag))
		return (struct pf_build_id){ 0 };
	struct pf_cursor id =
		pf_notes_find_build_id((struct pf_cursor){ (uint8_t *)notes.data, notes.len }, 4);
	return id.len ? pf_build_id_make(id.data, id.len) : (struct pf_build_id){ 0 };
}

bool pf_host_is(const char *release, const char *hostname)
{
	struct utsname host;
	return release && uname(&host) == 0 && strcmp(release, host.release) == 0 &&
	       (!hostname || strcmp(hostname, host.nodename) == 0);
}

long pf_host_setting(const char *name)
{
	char path[64];
	PF_AUTO_BUF struct pf_buf text = { 0 };
	snprintf(path, sizeof(path), "/proc/sys/kernel/%s", name);
	return read_file(path, MAX_NOTES, &text, NULL) ? strtol(pf_buf_text(&text), NULL, 10) : 0;
}

uint64_t pf_host_wall_time(uint64_t time)
{
	return pf_clock_read(CLOCK_REALTIME) - pf_clock_now() + time;
}

bool pf_host_process_maps(uint32_t pid, const char *path, struct pf_diag *diag)
{
	char name[32];
	snprintf(name, sizeof(name), "/proc/%u/maps", pid);
	PF_AUTO_BUF struct pf_buf maps = { 0 };
	if (!read_file(name, MAX_MAPS, &maps, diag))
		return false;
	size_t len = strlen(path);
	for (const char *at = maps.data; (at = strstr(at, path)); at += len)
		if (at > maps.data && at[-1] == ' ' && at[len] == '\n')
			return true;
	return false;
}

struct pf_elf *pf_host_vdso(struct pf_diag *diag)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return NULL;
	/* The whole file is mapped, and its section headers come last. */
	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	void *copy = malloc(size);
	struct pf_elf *elf = NULL;
	if (copy)
		pf_elf_adopt("the running kernel's vdso", memcpy(copy, header, size), size, diag,
			     &elf);
	else
		pf_diag_nomem(diag);
	return elf;
}
