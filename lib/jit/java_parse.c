/* The grammar of Java methods, as HotSpot, JVMTI agents and profilers write them. */
#include "jit/java_type.h"

struct scan {
	const char *at, *end;
};

static bool is_one_of(char c, const char *set)
{
	/* Most bytes are letters, which no set has. A NUL is in every set. */
	return (unsigned char)((c | 0x20) - 'a') >= 26 && strchr(set, c);
}

static bool sees(const struct scan *scan, const char *word)
{
	size_t len = strlen(word);
	return (size_t)(scan->end - scan->at) >= len && memcmp(scan->at, word, len) == 0;
}

static bool takes(struct scan *scan, const char *word)
{
	if (!sees(scan, word))
		return false;
	scan->at += strlen(word);
	return true;
}

/* Takes bytes up to one of @stops, a suffix such as _[j], or the arrow of an inline chain. */
static struct pf_span take_word(struct scan *scan, const char *stops)
{
	const char *from = scan->at;
	while (scan->at < scan->end && !is_one_of(*scan->at, stops) &&
	       !(*scan->at == '_' && sees(scan, "_[")) && !(*scan->at == '-' && sees(scan, "->")))
		scan->at++;
	return (struct pf_span){ from, scan->at - from };
}

static const char *primitive(char code)
{
	static const char codes[] = "BCDFIJSVZ";
	static const char *const names[] = { "byte", "char",  "double", "float",  "int",
					     "long", "short", "void",	"boolean" };
	const char *found = code ? strchr(codes, code) : NULL;
	return found ? names[found - codes] : NULL;
}

size_t pf_java_parse_type(const char *text, size_t len, struct pf_java_type *ret)
{
	struct scan scan = { text, text + len };
	for (ret->dimensions = 0; takes(&scan, "[");)
		ret->dimensions++;
	if (takes(&scan, "L")) {
		ret->name = take_word(&scan, ";:|() ");
		/* Folded text cannot hold a semicolon: its writers put a colon or a bar there. */
		bool closed = takes(&scan, ";") || takes(&scan, ":") || takes(&scan, "|");
		return closed ? scan.at - text : 0;
	}
	const char *name = scan.at < scan.end ? primitive(*scan.at) : NULL;
	if (!name)
		return 0;
	ret->name = (struct pf_span){ name, strlen(name) };
	return scan.at + 1 - text;
}

static bool take_type(struct scan *scan)
{
	struct pf_java_type type;
	size_t len = pf_java_parse_type(scan->at, scan->end - scan->at, &type);
	scan->at += len;
	return len;
}

/* "(JI)V" */
static bool take_descriptor(struct scan *scan, struct pf_java_method *method)
{
	struct scan ahead = *scan;
	if (!takes(&ahead, "("))
		return false;
	while (take_type(&ahead))
		;
	if (!takes(&ahead, ")") || !take_type(&ahead))
		return false;
	method->descriptor = (struct pf_span){ scan->at, ahead.at - scan->at };
	*scan = ahead;
	return true;
}

/* "(Engine.java:5)". The line is -1 where it is not known. */
static bool take_position(struct scan *scan, struct pf_java_method *method)
{
	struct scan ahead = *scan;
	if (!takes(&ahead, "("))
		return false;
	struct pf_span file = take_word(&ahead, ":()");
	if (!takes(&ahead, ":"))
		return false;
	bool negative = takes(&ahead, "-");
	uint32_t line = 0;
	for (; ahead.at < ahead.end && *ahead.at >= '0' && *ahead.at <= '9'; ahead.at++)
		line = line * 10 + (*ahead.at - '0');
	if (!takes(&ahead, ")"))
		return false;
	method->file = file;
	method->line = negative ? 0 : line;
	*scan = ahead;
	return true;
}

/* "(long, int[])" */
static bool take_parameters(struct scan *scan, struct pf_java_method *method)
{
	struct scan ahead = *scan;
	if (!takes(&ahead, "("))
		return false;
	while (ahead.at < ahead.end && !is_one_of(*ahead.at, "():;*&<"))
		ahead.at++;
	if (!takes(&ahead, ")"))
		return false;
	method->parameters = (struct pf_span){ scan->at, ahead.at - scan->at };
	*scan = ahead;
	return true;
}

static bool take_constructor(struct scan *scan, struct pf_span *name)
{
	const char *from = scan->at;
	if (!takes(scan, "<init>") && !takes(scan, "<clinit>"))
		return false;
	*name = (struct pf_span){ from, scan->at - from };
	return true;
}

static void take_name(struct scan *scan, struct pf_java_method *method)
{
	if (!take_constructor(scan, &method->name))
		method->name = take_word(scan, " ./;:[]()<>");
}

/* "Lacme/Engine;::caller", also without the colons. */
static bool take_signed_method(struct scan *scan, struct pf_java_method *method)
{
	struct scan ahead = *scan;
	if (!sees(scan, "L") || !take_type(&ahead))
		return false;
	method->holder = (struct pf_span){ scan->at, ahead.at - scan->at };
	bool sure = ahead.at[-1] == ';';
	if (!takes(&ahead, "::") && !(sure && (takes(&ahead, ".") || !sees(&ahead, "L"))))
		return false;
	take_name(&ahead, method);
	*scan = ahead;
	return true;
}

/* "acme/Engine.caller" or "acme.Engine::caller". Kotlin allows spaces in a method's name. */
static bool take_plain_method(struct scan *scan, bool spaces, struct pf_java_method *method)
{
	struct pf_span word = take_word(scan, spaces ? ";:[]()<>,*" : " ;:[]()<>,*");
	if (takes(scan, ":::") || takes(scan, "::")) {
		method->holder = word;
		take_name(scan, method);
	} else {
		const char *dot = memrchr(word.text, '.', word.len);
		if (!dot)
			return false;
		method->holder = (struct pf_span){ word.text, dot - word.text };
		method->name = (struct pf_span){ dot + 1, scan->at - dot - 1 };
		if (!method->name.len)
			take_constructor(scan, &method->name);
	}
	return !memchr(method->holder.text, ' ', method->holder.len) &&
	       !memchr(method->name.text, '/', method->name.len);
}

static bool is_identifier(struct pf_span word)
{
	return word.len && !is_one_of(word.text[0], "0123456789/. ");
}

/* HotSpot's own form: "long[] acme.Engine.caller(long)". */
static bool take_declaration(struct scan *scan, struct pf_java_method *method)
{
	takes(scan, "class ");
	if (!is_identifier(take_word(scan, " ;:[()<>")))
		return false;
	while (takes(scan, "[]"))
		;
	return takes(scan, " ") && take_plain_method(scan, true, method) &&
	       take_parameters(scan, method);
}

static bool take_reference(struct scan *scan, struct pf_java_method *method)
{
	if (!take_signed_method(scan, method) && !take_plain_method(scan, false, method))
		return false;
	if (!take_descriptor(scan, method) && !take_position(scan, method))
		take_parameters(scan, method);
	take_position(scan, method);
	return true;
}

size_t pf_java_parse_method(const char *text, size_t len, struct pf_java_method *ret)
{
	struct scan scan = { text, text + len };
	*ret = (struct pf_java_method){ 0 };
	if (!take_declaration(&scan, ret)) {
		scan.at = text;
		*ret = (struct pf_java_method){ 0 };
		if (!take_reference(&scan, ret))
			return 0;
	}
	return is_identifier(ret->holder) && is_identifier(ret->name) ? scan.at - text : 0;
}
