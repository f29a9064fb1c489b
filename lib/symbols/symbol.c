/* Choosing among aliases. It is done at look-up, so names that are never hit are never read. */
#include "symbols/symbol.h"

#include "symbols/demangle.h"

/* Traits that count against an alias before its spelling does; the higher, the more. */
static unsigned int demerits(const struct pf_range *symbol)
{
	const char *name = symbol->item, *version = name + pf_symbol_unversioned_len(name);
	bool old = version[0] == '@' && version[1] != '@';
	bool is_private = pf_string_starts(name, "__GI_"); /* glibc's aliases for its own use. */
	return (symbol->tag & ~PF_SYMBOL_WEAK) | (old ? PF_SYMBOL_OLD : 0) | is_private;
}

/* The vdso's prefix is no sign of a private name: it tells its functions from the C library's. */
static size_t count_underscores(const char *name)
{
	return pf_string_starts(name, "__vdso_") ? 0 : strspn(name, "_");
}

/* Negative if @a is the better name. */
static int compare_aliases(const struct pf_range *a, const struct pf_range *b)
{
	const char *first = a->item, *second = b->item;
	int order = PF_COMPARE(demerits(a), demerits(b));
	if (!order)
		order = PF_COMPARE(count_underscores(first), count_underscores(second));
	if (!order)
		order = PF_COMPARE(a->tag & PF_SYMBOL_WEAK, b->tag & PF_SYMBOL_WEAK);
	if (!order)
		order = PF_COMPARE(pf_symbol_unversioned_len(first),
				   pf_symbol_unversioned_len(second));
	return order ?: strcmp(first, second);
}

const struct pf_range *pf_symbol_find(const struct pf_ranges *symbols, uint64_t address)
{
	const struct pf_range *best = pf_ranges_find(symbols, address);
	if (!best)
		return NULL;
	for (const struct pf_range *alias = best;
	     alias > symbols->items && (--alias)->start == best->start;)
		if (pf_range_end(alias) > address && compare_aliases(alias, best) < 0)
			best = alias;
	return best;
}
