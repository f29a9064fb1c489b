/*
 * Shortening names that are demangled already. Parentheses occur all over them, as in
 * foo<(color)0>::operator()(int) const, so the parameter list is found from the end.
 */
#include "import/native_name.h"

#include "symbols/demangle.h"

#define RUST_HASH_DIGITS 16
#define PLT "@plt"

static void drop_qualifiers(struct pf_span *name)
{
	const char *clone = pf_span_find(*name, " [clone ");
	if (clone)
		*name = pf_span_between(name->text, clone);
	while (pf_span_drop(name, " const") || pf_span_drop(name, " volatile") ||
	       pf_span_drop(name, " &&") || pf_span_drop(name, " &") ||
	       pf_span_drop(name, " noexcept"))
		;
}

static bool ends_in_operator(struct pf_span name)
{
	return pf_span_is(name, "operator") || pf_span_ends(name, ":operator");
}

/* Returns whether there was a parameter list. */
static bool drop_parameters(struct pf_span *name)
{
	struct pf_span rest = *name;
	drop_qualifiers(&rest);
	if (!pf_span_drop(&rest, ")"))
		return false;
	for (size_t depth = 1; depth && rest.len; rest.len--)
		depth += pf_span_ends(rest, ")") - pf_span_ends(rest, "(");
	if (!rest.len || pf_span_ends(rest, " ") || pf_span_ends(rest, ":") ||
	    ends_in_operator(rest))
		return false;
	/* No type starts with a digit: this is a tag, as in "I2C/C2I adapters(0xbe)". */
	if (pf_char_is_digit(rest.text[rest.len + 1]))
		return false;
	*name = rest;
	return true;
}

/* Only templates have one. It ends at the last blank outside brackets, short of any operator. */
static struct pf_span drop_return_type(struct pf_span name)
{
	size_t start = 0;
	ptrdiff_t depth = 0;
	if (!pf_span_ends(name, ">"))
		return name;
	for (size_t at = 0; at < name.len; at++) {
		char c = name.text[at];
		struct pf_span rest = pf_span_skip(name, at);
		if (!depth && (at == start || name.text[at - 1] == ':') &&
		    pf_span_starts(rest, "operator"))
			break;
		depth += (c == '<' || c == '(' || c == '[' || c == '{') -
			 (c == '>' || c == ')' || c == ']' || c == '}');
		/* The blank in "f() const::{lambda()#1}" is part of a scope. */
		if (c == ' ' && !depth && !pf_span_starts(rest, " const::"))
			start = at + 1;
	}
	return pf_span_skip(name, start);
}

static bool has_rust_hash(struct pf_span symbol)
{
	if (pf_span_trail(symbol, pf_char_is_hex) != RUST_HASH_DIGITS)
		return false;
	symbol.len -= RUST_HASH_DIGITS;
	return pf_span_ends(symbol, "::h");
}

/* An old perf demangles Rust as C++, which leaves $LT$ and the hash. This undoes its work. */
static void mangle_path(struct pf_buf *mangled, struct pf_span path)
{
	pf_buf_add_string(mangled, "_ZN");
	for (const char *gap = path.text; gap;) {
		gap = pf_span_find(path, "::");
		size_t len = gap ? (size_t)(gap - path.text) : path.len;
		pf_buf_printf(mangled, "%zu", len);
		pf_buf_add(mangled, path.text, len);
		path = pf_span_skip(path, gap ? len + 2 : len);
	}
	pf_buf_add_char(mangled, 'E');
}

static void add_function(struct pf_buf *name, struct pf_span symbol, bool signatures)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	if (has_rust_hash(symbol) && pf_span_find(symbol, "$")) {
		mangle_path(&text, symbol);
	} else {
		symbol.len -= has_rust_hash(symbol) ? strlen("::h") + RUST_HASH_DIGITS : 0;
		pf_buf_add(&text, symbol.text, symbol.len);
	}
	name->failed |= text.failed;
	const char *whole = text.data;
	/* The demangler would stop at a NUL. */
	if (!whole || strlen(whole) < text.len) {
		pf_buf_add(name, symbol.text, symbol.len);
		return;
	}
	if (pf_symbol_is_mangled(whole)) {
		pf_demangle(whole, signatures, name);
		return;
	}
	struct pf_span kept = { whole, pf_symbol_unversioned_len(whole) };
	if (!signatures && drop_parameters(&kept))
		kept = drop_return_type(kept);
	pf_buf_add(name, kept.text, kept.len);
}

void pf_native_name_add(struct pf_buf *name, struct pf_span symbol, bool signatures)
{
	bool is_plt = pf_span_drop(&symbol, PLT);
	add_function(name, symbol, signatures);
	pf_buf_add_string(name, is_plt ? PLT : "");
}
