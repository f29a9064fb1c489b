/* A symbol, in every scheme and spelling. */
#include "symbols/demangle.h"

#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	PF_AUTO_FREE char *symbol = strndup(size ? (const char *)data : "", size);
	PF_AUTO_BUF struct pf_buf name = { 0 };
	if (!symbol)
		return 0;
	pf_demangle(symbol, size % 3, &name);
	if (pf_symbol_may_be_ada(symbol))
		pf_demangle_ada(symbol, &name);
	if (strlen(pf_buf_text(&name)) != name.len)
		abort();
	return 0;
}
