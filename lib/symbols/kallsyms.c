/* Parsing kallsyms in one pass. The list gives no sizes: a symbol reaches as far as the next. */
#include "symbols/kallsyms.h"

#include "base/file.h"

#include <errno.h>

#define CHUNK ((size_t)64 << 10)

/* Its item is "name\0owner\0". A symbol that is not code only ends the one before it. */
#define NOT_CODE PF_SYMBOL_UNSIZED

/* The item of the padding before a function. */
static const char padding[] = "\0";

void pf_kallsyms_deinit(struct pf_kallsyms *table)
{
	if (!table->borrowed) {
		pf_ranges_deinit(&table->symbols);
		pf_arena_deinit(&table->names);
	}
	*table = (struct pf_kallsyms){ 0 };
}

const char *pf_kallsyms_owner(const struct pf_range *symbol)
{
	const char *name = symbol->item;
	return name + strlen(name) + 1;
}

/* Returns the first byte after the number. */
static const char *parse_address(const char *text, uint64_t *address)
{
	/* One more than each digit's value. */
	static const uint8_t values[256] = {
		['0'] = 1,  ['1'] = 2,	['2'] = 3,  ['3'] = 4,	['4'] = 5,  ['5'] = 6,
		['6'] = 7,  ['7'] = 8,	['8'] = 9,  ['9'] = 10, ['a'] = 11, ['b'] = 12,
		['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16, ['A'] = 11, ['B'] = 12,
		['C'] = 13, ['D'] = 14, ['E'] = 15, ['F'] = 16,
	};
	uint64_t sum = 0;
	for (unsigned int value; (value = values[(uint8_t)*text]); text++)
		sum = sum << 4 | (value - 1);
	*address = sum;
	return text;
}

static unsigned int traits_of(char type)
{
	switch (type) {
	case 'T':
		return 0;
	case 't':
		return PF_SYMBOL_LOCAL;
	case 'W':
	case 'w':
		return PF_SYMBOL_WEAK;
	default:
		return NOT_CODE;
	}
}

/* The linker script's marks look like functions. Returns the symbol's true traits. */
static unsigned int note_mark(struct pf_kallsyms *table, const char *name, uint64_t address,
			      unsigned int traits)
{
	if (name[1] == '_') {
		bool is_bound =
			pf_string_ends(name, "_text_start") || pf_string_ends(name, "_text_end");
		return is_bound ? PF_SYMBOL_LABEL : traits;
	}
	const struct {
		const char *name;
		uint64_t *address;
		unsigned int traits;
	} marks[] = {
		{ "_text", &table->text, PF_SYMBOL_LABEL },
		{ "_stext", &table->stext, PF_SYMBOL_LABEL },
		{ "_etext", &table->etext, NOT_CODE },
		{ "_edata", &table->edata, NOT_CODE },
		{ "_sinittext", NULL, PF_SYMBOL_LABEL },
		{ "_einittext", NULL, NOT_CODE },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(marks); i++) {
		if (strcmp(name, marks[i].name) != 0)
			continue;
		if (marks[i].address)
			*marks[i].address = address;
		return marks[i].traits;
	}
	return traits;
}

/* Makes the item of a symbol from the rest of its line: "name" or "name\t[owner]". */
static const char *copy_names(struct pf_kallsyms *table, const char *name, const char *end)
{
	size_t len = end - name;
	const char *owner = end;
	if (end[-1] == ']') {
		len = strcspn(name, " \t");
		owner = name + len + strspn(name + len, " \t[");
	}
	size_t owner_len = owner < end ? end - 1 - owner : 0;
	char *copy = pf_arena_alloc_text(&table->names, len + owner_len + 2);
	if (copy) {
		*(char *)mempcpy(copy, name, len) = '\0';
		*(char *)mempcpy(copy + len + 1, owner, owner_len) = '\0';
	}
	return copy;
}

/*
 * Half of all symbols may be for padding, so a function takes the place of its own. Until
 * set_sizes(), a symbol's size is that of its padding.
 */
static bool add_symbol(struct pf_ranges *symbols, uint64_t address, const char *item,
		       unsigned int traits)
{
	const struct pf_range *last = symbols->len ? &symbols->items[symbols->len - 1] : NULL;
	uint64_t gap = last && last->item == padding && !last->size ? address - last->start : 0;
	if (gap > PF_KERNEL_PAGE)
		gap = 0;
	symbols->len -= gap != 0;
	return pf_ranges_add(symbols, address, gap, item, traits);
}

/* The line has a NUL at @end. False when memory runs out. */
static bool parse_line(struct pf_kallsyms *table, const char *line, const char *end)
{
	uint64_t address;
	const char *at = parse_address(line, &address);
	while (end > at && (uint8_t)end[-1] <= ' ')
		end--;
	if (at == line || at - line > 16 || end - at <= 3 || at[0] != ' ' || at[2] != ' ')
		return true;
	const char *name = at + strlen(" T ");
	table->hidden = !address && !table->symbols.len;
	if (!address || *name == '$')
		return true;
	if (end[-1] != ']' && pf_string_starts(name, "__pfx_"))
		return add_symbol(&table->symbols, address, padding, NOT_CODE);
	const char *item = copy_names(table, name, end);
	unsigned int traits = traits_of(at[1]);
	if (item && *item == '_' && end[-1] != ']')
		traits = note_mark(table, item, address, traits);
	return item && add_symbol(&table->symbols, address, item, traits);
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
			if (!parse_line(table, line, stop))
				return ENOMEM;
		}
		kept = end - line;
		if (!got || kept == CHUNK)
			return got ? EILSEQ : 0;
		memmove(chunk, line, kept);
	}
}

/* The last symbol of a module, like that of a BPF program, is taken to end a page or two on. */
static uint64_t size_of(const struct pf_range *symbol, const struct pf_range *next)
{
	uint64_t guess = (-symbol->start & (PF_KERNEL_PAGE - 1)) + PF_KERNEL_PAGE;
	if (!next->item)
		return guess;
	uint64_t gap = next->start - symbol->start;
	if (next->size < gap)
		gap -= next->size;
	if (gap <= guess)
		return gap;
	const char *owner = pf_kallsyms_owner(symbol);
	return strcmp(owner, pf_kallsyms_owner(next)) == 0 && strcmp(owner, "bpf") != 0 ? gap :
											  guess;
}

static void set_sizes(struct pf_ranges *symbols)
{
	struct pf_range following = { 0 }, next = { 0 }; /* The next starts later. */
	for (size_t i = symbols->len; i-- > 0;) {
		struct pf_range *symbol = &symbols->items[i];
		if (following.start != symbol->start)
			next = following;
		following = *symbol;
		pf_range_set_size(symbol, symbol->tag == NOT_CODE ? 0 : size_of(symbol, &next));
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
