/* Parsing kallsyms in one pass. The list gives no sizes: a symbol reaches as far as the next. */
#include "symbols/kallsyms.h"

#include "base/file.h"

#include <errno.h>

#define CHUNK ((size_t)64 << 10)

/* Its item is "name\0owner\0". A symbol that is not code only ends the one before it. */
#define NOT_CODE PF_SYMBOL_UNSIZED

void pf_kallsyms_deinit(struct pf_kallsyms *table)
{
	pf_ranges_deinit(&table->symbols);
	pf_arena_deinit(&table->names);
	*table = (struct pf_kallsyms){ 0 };
}

const char *pf_kallsyms_owner(const struct pf_range *symbol)
{
	const char *name = symbol->item;
	return name + strlen(name) + 1;
}

static int hex_digit(char c)
{
	if (c >= '0' && c <= '9')
		return c - '0';
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10 : -1;
}

static unsigned int traits_of(char type, const char *name)
{
	if (!strchr("TtWw", type))
		return NOT_CODE;
	unsigned int traits = type == 'T' ? 0 : type == 't' ? PF_SYMBOL_LOCAL : PF_SYMBOL_WEAK;
	if (name[0] == '$')
		return PF_SYMBOL_LABEL;
	if (name[0] != '_' || !strstr(name, "text"))
		return traits;
	/* The linker script's marks look like functions. */
	if (strcmp(name, "_etext") == 0 || strcmp(name, "_einittext") == 0)
		return NOT_CODE;
	if (strcmp(name, "_text") == 0 || strcmp(name, "_stext") == 0 ||
	    strcmp(name, "_sinittext") == 0 || pf_string_ends(name, "_text_start") ||
	    pf_string_ends(name, "_text_end"))
		return PF_SYMBOL_LABEL;
	return traits;
}

/* @line ends in a NUL. False when memory runs out. */
static bool parse_line(struct pf_kallsyms *table, const char *line)
{
	uint64_t address = 0;
	const char *at = line;
	for (int digit; at - line < 16 && (digit = hex_digit(*at)) >= 0; at++)
		address = address << 4 | digit;
	if (at == line || at[0] != ' ' || !at[1] || at[2] != ' ')
		return true;
	const char *name = at + 3;
	size_t len = strcspn(name, " \t\r");
	table->hidden = !address && !table->symbols.len;
	if (!address || !len)
		return true;
	const char *owner = name + len + strspn(name + len, " \t");
	size_t owner_len = *owner == '[' ? strcspn(++owner, "]") : 0;
	char *copy = pf_arena_alloc(&table->names, len + owner_len + 2);
	if (!copy)
		return false;
	*(char *)mempcpy(copy, name, len) = '\0';
	*(char *)mempcpy(copy + len + 1, owner, owner_len) = '\0';
	unsigned int traits = traits_of(at[1], copy);
	if (!owner_len && strcmp(copy, "_text") == 0)
		table->text = address;
	else if (!owner_len && strcmp(copy, "_stext") == 0)
		table->stext = address;
	return pf_ranges_add(&table->symbols, address, 0, copy, traits);
}

static int parse_file(struct pf_kallsyms *table, int fd, char *chunk)
{
	size_t kept = 0;
	for (uint64_t offset = 0;;) {
		ssize_t got = pf_file_read_at(fd, chunk + kept, CHUNK - kept, offset);
		if (got < 0)
			return errno;
		offset += got;
		char *line = chunk, *end = chunk + kept + got;
		if (!got)
			*end++ = '\n';
		for (char *stop; (stop = memchr(line, '\n', end - line)); line = stop + 1) {
			*stop = '\0';
			if (!parse_line(table, line))
				return ENOMEM;
		}
		kept = end - line;
		if (!got || kept == CHUNK)
			return got ? EILSEQ : 0;
		memmove(chunk, line, kept);
	}
}

/* The last symbol of a module, like one of a BPF program, is taken to end a page or two on. */
static void set_sizes(struct pf_ranges *symbols)
{
	const struct pf_range *next = NULL;
	for (size_t i = symbols->len; i-- > 0;) {
		struct pf_range *symbol = &symbols->items[i];
		if (i + 1 < symbols->len && symbol[1].start != symbol->start)
			next = symbol + 1;
		const char *owner = pf_kallsyms_owner(symbol);
		uint64_t size = (-symbol->start & (PF_KERNEL_PAGE - 1)) + PF_KERNEL_PAGE;
		if (next &&
		    (next->start - symbol->start < size ||
		     (strcmp(owner, pf_kallsyms_owner(next)) == 0 && strcmp(owner, "bpf") != 0)))
			size = next->start - symbol->start;
		pf_range_set_size(symbol, symbol->tag == NOT_CODE ? 0 : size);
	}
}

int pf_kallsyms_load(struct pf_kallsyms *table, const char *path)
{
	PF_AUTO_CLOSE int fd = pf_file_open(path, NULL);
	if (fd < 0)
		return errno;
	PF_AUTO_FREE char *chunk = malloc(CHUNK);
	int fault = chunk ? parse_file(table, fd, chunk) : ENOMEM;
	if (!fault && !pf_ranges_sort(&table->symbols))
		fault = ENOMEM;
	if (fault) {
		pf_kallsyms_deinit(table);
		return fault;
	}
	set_sizes(&table->symbols);
	pf_ranges_link(&table->symbols);
	return 0;
}
