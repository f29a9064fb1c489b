#include "record/gather_kernel.h"

#include "base/file.h"

#include <link.h>
#include <sys/auxv.h>

#define MAX_KALLSYMS ((size_t)1 << 30)

struct pf_kernel_line {
	uint64_t address;
	const char *line;
	uint32_t len; /* With its line break. */
	bool kept, ends_one;
};

static int compare_symbols(const void *a, const void *b)
{
	const struct pf_kernel_line *one = a, *other = b;
	return PF_COMPARE(one->address, other->address) ?: PF_COMPARE(one->line, other->line);
}

/* Lines read "ffffffff81000000 T _text". A reader needs these three to place the kernel. */
static bool is_anchor(const char *name)
{
	return pf_string_starts(name, "_text\n") || pf_string_starts(name, "_stext\n") ||
	       pf_string_starts(name, "_etext\n");
}

/* Hidden addresses read as 0, and are left out. */
static bool parse_symbols(const char *text, struct pf_kernel_lines *ret)
{
	for (const char *end; (end = strchr(text, '\n')); text = end + 1) {
		char *rest;
		struct pf_kernel_line symbol = { strtoull(text, &rest, 16), text, end + 1 - text };
		if (!symbol.address || end - rest < 3)
			continue;
		symbol.kept = is_anchor(rest + 3);
		if (!pf_array_push(ret, symbol))
			return false;
	}
	pf_array_sort(ret, compare_symbols);
	return true;
}

/* Keeps the function at @address with all its aliases, and the symbol that ends it. */
static void keep_around(struct pf_kernel_lines *symbols, uint64_t address)
{
	struct pf_kernel_line *items = symbols->items;
	size_t next = pf_partition_point(i, symbols->len, items[i].address <= address);
	for (size_t i = next; i && items[i - 1].address == items[next - 1].address; i--)
		items[i - 1].kept = true;
	if (next < symbols->len)
		items[next].ends_one = true;
}

/* A symbol that is there only to end another is written as data, for its own end is not kept. */
static void add_line(const struct pf_kernel_line *symbol, struct pf_buf *text)
{
	size_t type = text->len + strspn(symbol->line, "0123456789abcdef") + 1;
	if (symbol->kept || symbol->ends_one)
		pf_buf_add(text, symbol->line, symbol->len);
	if (!symbol->kept && type < text->len)
		text->data[type] = 'd';
}

struct pf_error *pf_kernel_lines_load(struct pf_kernel_lines *lines)
{
	/* If it cannot be read, the reader will say why the kernel's frames have no names. */
	pf_error_destroy(pf_file_read("/proc/kallsyms", MAX_KALLSYMS, &lines->text));
	return parse_symbols(pf_buf_text(&lines->text), lines) && !lines->text.failed ?
		       NULL :
		       pf_error_nomem();
}

void pf_kernel_lines_deinit(struct pf_kernel_lines *lines)
{
	pf_buf_deinit(&lines->text);
	free(lines->items);
}

void pf_kernel_lines_find(const struct pf_kernel_lines *lines, const struct pf_intern *names,
			  uint64_t *addresses)
{
	for (size_t i = 0; i < lines->len && names->entries.len; i++) {
		const char *name = lines->items[i].line + strcspn(lines->items[i].line, " ") + 3;
		uint32_t id = pf_intern_find(names, name, strcspn(name, "\t\n"));
		if (id && (name[-2] == 't' || name[-2] == 'T'))
			addresses[id] = lines->items[i].address;
	}
}

struct pf_error *pf_gather_kallsyms(const struct pf_store *folder, struct pf_kernel_lines *lines,
				    const struct pf_map *used)
{
	PF_AUTO_BUF struct pf_buf kept = { 0 };
	for (size_t i = 0; i < used->cap; i++)
		if (used->slots[i].value)
			keep_around(lines, used->slots[i].key);
	for (size_t i = 0; i < lines->len; i++)
		add_line(&lines->items[i], &kept);
	if (kept.failed)
		return pf_error_nomem();
	return kept.len ? pf_store_write(folder, PF_FOLDER_KALLSYMS, kept.data, kept.len) : NULL;
}

struct pf_error *pf_gather_vdso(const struct pf_store *folder)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
	if (!header)
		return NULL;
	/* The section headers come last. */
	return pf_store_write(folder, PF_FOLDER_VDSO, header,
			      header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
}
