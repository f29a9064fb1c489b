/* A kallsyms list, and the demangling of its names. */
#include "symbols/kallsyms.h"
#include "fuzz/fuzz.h"
#include "symbols/demangle.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct pf_kallsyms table = { 0 };
	pf_kallsyms_load(&table, pf_fuzz_file(data, size));
	for (size_t i = 0; i < table.symbols.len; i++) {
		const struct pf_range *symbol = &table.symbols.items[i];
		if (symbol->size && !pf_symbol_find(&table.symbols, pf_range_end(symbol) - 1))
			abort();
		PF_AUTO_BUF struct pf_buf name = { 0 };
		pf_demangle(symbol->item, i % 2 ? PF_SPELL_SIGNATURE : PF_SPELL_NAME, &name);
		pf_buf_add_string(&name, pf_kallsyms_owner(symbol));
	}
	pf_kallsyms_deinit(&table);
	return 0;
}
