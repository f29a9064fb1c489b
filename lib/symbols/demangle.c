/*
 * Telling a symbol's scheme, and demangling it through libiberty: by its callback interfaces where
 * it has them, which can be stopped and cannot call exit().
 */
#include "symbols/demangle.h"

#include "symbols/demangle_schemes.h"
#include "symbols/iberty.h"

#include <setjmp.h>

/*
 * Left to itself, libiberty refuses C++ names of over 1 KiB, which templates often exceed. It works
 * on the stack, and needs up to about 2 MiB there for a name of this length.
 */
#define MAX_MANGLED 8192

typedef int demangler_fn(const char *mangled, int options, demangle_callbackref add, void *context);

struct output {
	struct pf_buf *name;
	size_t limit;
	jmp_buf too_long;
};

static void add_part(const char *text, size_t len, void *context)
{
	struct output *output = context;
	pf_buf_add(output->name, text, len);
	if (output->name->len > output->limit || output->name->failed)
		longjmp(output->too_long, 1);
}

static bool run(demangler_fn *demangler, const char *mangled, int options, struct pf_buf *name)
{
	struct output output = { .name = name, .limit = name->len + PF_MAX_DEMANGLED };
	if (setjmp(output.too_long) == 0 && demangler(mangled, options, add_part, &output))
		return true;
	pf_buf_truncate(name, output.limit - PF_MAX_DEMANGLED);
	return false;
}

/*
 * libiberty always prints the parameters of the function that a thunk or clone leads to. For such a
 * name, this appends the introduction and returns that function's own name, written over @mangled.
 */
static char *unwrap(char *mangled, struct pf_buf *name)
{
	static const struct {
		const char *prefix, *text;
		unsigned int offsets;
	} wrappers[] = {
		{ "_ZTh", "non-virtual thunk to ", 1 },
		{ "_ZTv", "virtual thunk to ", 2 },
		{ "_ZTch", "covariant return thunk to ", 2 },
		{ "_ZTcv", "covariant return thunk to ", 3 },
		{ "_ZGTt", "transaction clone for ", 0 },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(wrappers); i++) {
		if (!pf_string_starts(mangled, wrappers[i].prefix))
			continue;
		char *rest = mangled + strlen(wrappers[i].prefix);
		for (unsigned int left = wrappers[i].offsets; left; left--) {
			left += *rest == 'v'; /* A virtual offset has two numbers. */
			rest += strspn(rest, "hvn0123456789");
			if (*rest++ != '_')
				return mangled;
		}
		pf_buf_add_string(name, wrappers[i].text);
		rest[-2] = '_';
		rest[-1] = 'Z';
		return rest - 2;
	}
	return mangled;
}

/* GCJ mangled as C++ does, but for a J between a method's name and its return type. */
static bool is_gcj(const char *mangled)
{
	if (!pf_string_starts(mangled, "_ZN"))
		return false;
	char *at = (char *)mangled + strlen("_ZN");
	while (*at > '0' && *at <= '9') {
		size_t len = strtoul(at, &at, 10);
		at += strnlen(at, len);
	}
	return pf_string_starts(at, "EJ");
}

static bool demangle(char *mangled, enum pf_spelling spelling, struct pf_buf *name)
{
	/* A legacy Rust name is also a valid C++ one, so Rust goes first. */
	size_t start = name->len;
	if (run(rust_demangle_callback, mangled, DMGL_NO_OPTS, name)) {
		pf_demangle_rust_letters(name, start);
		return true;
	}
	if (strlen(mangled) > MAX_MANGLED)
		return false;
	if (pf_string_starts(mangled, "caml")) {
		pf_demangle_ocaml(mangled, name);
		return true;
	}
	if (pf_string_starts(mangled, "_D")) {
		mangled[strcspn(mangled, ".")] = '\0'; /* The suffix of a copy that gcc made. */
		return pf_demangle_d(mangled, spelling != PF_SPELL_NAME, name);
	}
	int options = DMGL_ANSI | DMGL_NO_RECURSE_LIMIT | (is_gcj(mangled) ? DMGL_JAVA : 0);
	if (spelling == PF_SPELL_NAME)
		mangled = unwrap(mangled, name);
	else
		options |= DMGL_PARAMS | (spelling == PF_SPELL_SCOPE ? DMGL_RET_DROP : 0);
	return run(cplus_demangle_v3_callback, mangled, options, name);
}

bool pf_symbol_is_mangled(const char *symbol)
{
	if (symbol[0] != '_')
		return pf_string_starts(symbol, "caml") && symbol[4] >= 'A' && symbol[4] <= 'Z';
	if (symbol[1] == 'D')
		return (symbol[2] > '0' && symbol[2] <= '9') || strcmp(symbol, "_Dmain") == 0;
	/* gcc's old names for static constructors and destructors are such as _GLOBAL__I_main. */
	return symbol[1] == 'Z' || symbol[1] == 'R' || pf_string_starts(symbol, "_GLOBAL__I_") ||
	       pf_string_starts(symbol, "_GLOBAL__D_");
}

size_t pf_symbol_unversioned_len(const char *symbol)
{
	/* Go names can hold an '@', but what follows is then no plain word. */
	static const char word[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
				   "0123456789_.-+@";
	const char *at = strchr(symbol, '@');
	if (!at || at == symbol || at[strspn(at, word)] || memchr(symbol, '/', at - symbol))
		return strlen(symbol);
	return at - symbol;
}

void pf_demangle(const char *symbol, enum pf_spelling spelling, struct pf_buf *name)
{
	size_t len = pf_symbol_unversioned_len(symbol), before = name->len;
	if (pf_symbol_is_mangled(symbol)) {
		PF_AUTO_FREE char *mangled = strndup(symbol, len);
		name->failed |= !mangled;
		if (mangled && demangle(mangled, spelling, name))
			return;
		pf_buf_truncate(name, before);
	}
	pf_buf_add(name, symbol, len);
}

bool pf_symbol_may_be_ada(const char *symbol)
{
	return pf_string_starts(symbol, "_ada_") ||
	       (*symbol >= 'a' && *symbol <= 'z' && strstr(symbol, "__"));
}

void pf_demangle_ada(const char *symbol, struct pf_buf *name)
{
	/* gcc's suffixes, such as .isra.0 and the number of a nested subprogram, are no part. */
	PF_AUTO_FREE char *encoded = strndup(symbol, strcspn(symbol, ".@"));
	/*
	 * libiberty sizes its answer for one attribute, such as 'Write, and more could overrun it.
	 */
	const char *attribute = encoded ? strchr(encoded, 'S') : NULL;
	bool fits =
		encoded && !(attribute && strstr(attribute, "__") && strchr(attribute + 1, 'S'));
	PF_AUTO_FREE char *text = fits ? ada_demangle(encoded, DMGL_GNAT) : NULL;
	name->failed |= !encoded;
	if (text && text[0] != '<')
		pf_buf_add_string(name, text);
	else
		pf_buf_add(name, symbol, pf_symbol_unversioned_len(symbol));
}
