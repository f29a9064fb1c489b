/*
 * Nothing in a file tells twins from the aliases of one function, such as malloc and __libc_malloc,
 * of which the best-known should be shown. So the function's own name, which is always true, is
 * taken wherever twins are possible.
 */
#include "symbols/twins.h"

#include "base/span.h"
#include "symbols/symbol.h"

#include <stdio.h>

bool pf_twins_can_be_folded(const struct pf_elf *elf)
{
	struct pf_section section;
	if (pf_elf_section_named(elf, ".note.gnu.gold-version", &section))
		return true;
	if (!pf_elf_section_named(elf, ".comment", &section))
		return false;
	struct pf_cursor bytes = pf_elf_contents(elf, &section);
	struct pf_span comment = { (const char *)bytes.data, bytes.len };
	return pf_span_find(comment, "Linker:") || pf_span_find(comment, "mold");
}

/* Whether @symbol is @name, or a copy or a version of it such as name.isra.0. */
static bool is_called(const char *symbol, const char *name)
{
	return pf_string_starts(symbol, name) && strchr(".@", symbol[strlen(name)]);
}

static bool belongs(const struct pf_range *symbol, const struct pf_chain *chain)
{
	const char *text = symbol->item, *name = chain->name;
	if (chain->linkage_name)
		return is_called(text, chain->linkage_name);
	if (!pf_symbol_is_mangled(text))
		return is_called(text, name);
	/* gcc gives a local C++ function no linkage name. Its symbol holds its name, counted. */
	char counted[256];
	int len = (int)strcspn(name, "<");
	snprintf(counted, sizeof(counted), "%d%.*s", len, len, name);
	return strstr(text, counted);
}

const struct pf_range *pf_twins_choose(const struct pf_ranges *symbols,
				       const struct pf_range *symbol, const struct pf_chain *chain,
				       bool can_fold)
{
	if ((!chain->name && !chain->linkage_name) || belongs(symbol, chain))
		return symbol;
	/* Compilers fold too: gcc local functions, and rustc any. C libraries define __names. */
	const char *own = chain->linkage_name ?: chain->name;
	bool is_private = own[0] == '_' && !pf_symbol_is_mangled(own);
	bool may_be_twin = pf_symbol_is_mangled(symbol->item) ||
			   (symbol->tag & PF_SYMBOL_LOCAL && !is_private) ||
			   (can_fold && !(symbol->tag & PF_SYMBOL_WEAK && is_private));
	if (!may_be_twin)
		return symbol;
	const struct pf_range *alias = symbol, *end = symbols->items + symbols->len;
	while (alias > symbols->items && alias[-1].start == symbol->start)
		alias--;
	for (; alias < end && alias->start == symbol->start; alias++)
		if (belongs(alias, chain))
			return alias;
	return symbol;
}
