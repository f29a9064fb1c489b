/* The grammar of JIT code's names: V8's tags, Python's, inline chains, Java methods and stubs. */
#include "jit/code_name.h"

#include "jit/java_name.h"

#define SUFFIX_LEN 4

/* One frame of a name. */
struct link {
	struct pf_frame_info frame; /* As it was written, less any suffix. */
	struct pf_java_method method;
	bool is_java;
};

static bool starts(const char *text, size_t len, const char *word)
{
	return len >= strlen(word) && memcmp(text, word, strlen(word)) == 0;
}

/* The kind of code that V8 or Python has tagged, or PF_KIND_UNKNOWN. What follows is free text. */
static enum pf_kind tagged_kind(const char *name, size_t len)
{
	static const struct {
		const char *tag;
		enum pf_kind kind;
		bool tiered;
	} tags[] = {
		{ "JS:", PF_KIND_COMPILED, true },
		{ "LazyCompile:", PF_KIND_COMPILED, true },
		{ "Function:", PF_KIND_COMPILED, true },
		{ "Script:", PF_KIND_COMPILED, true },
		{ "Eval:", PF_KIND_COMPILED, true },
		{ "InterpretedFunction:", PF_KIND_INTERPRETED },
		{ "RegExp:", PF_KIND_COMPILED },
		{ "Builtin:", PF_KIND_STUB },
		{ "BytecodeHandler:", PF_KIND_STUB },
		{ "Handler:", PF_KIND_STUB },
		{ "Stub:", PF_KIND_STUB },
		{ "py::", PF_KIND_COMPILED },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(tags); i++) {
		size_t tag_len = strlen(tags[i].tag);
		if (!starts(name, len, tags[i].tag))
			continue;
		/* Handler::run is a Java class in the default package. */
		if (starts(name + tag_len, len - tag_len, ":") && !starts(name, len, "RegExp:"))
			break;
		bool bytecode = tags[i].tiered && starts(name + tag_len, len - tag_len, "~");
		return bytecode ? PF_KIND_INTERPRETED : tags[i].kind;
	}
	return PF_KIND_UNKNOWN;
}

static size_t delimiter_len(const char *text, size_t len)
{
	return starts(text, len, "->") ? 2 : starts(text, len, ";");
}

/* Makes @link of the first @end bytes, and a suffix if it is there. Returns 0 if more follows. */
static size_t close_link(const char *text, size_t len, size_t end, struct link *link)
{
	link->frame = (struct pf_frame_info){ .name = text,
					      .name_len = end + SUFFIX_LEN,
					      .kind = PF_KIND_COMPILED };
	if (len - end >= SUFFIX_LEN && pf_frame_parse_suffix(&link->frame))
		end += SUFFIX_LEN;
	else if (link->is_java)
		link->frame.name_len = end;
	else
		return 0;
	size_t gap = delimiter_len(text + end, len - end);
	return end == len || (gap && end + gap < len) ? end + gap : 0;
}

/*
 * A link is a Java method, or any text that ends in a suffix. Returns its length with the
 * delimiter after it, or 0.
 */
static size_t parse_link(const char *text, size_t len, struct link *link)
{
	size_t end = pf_java_parse_method(text, len, &link->method), used = 0;
	link->is_java = end;
	if (end && (used = close_link(text, len, end, link)))
		return used;
	link->is_java = false;
	for (end = 1; !used && end < len; end++)
		if (text[end] == '_')
			used = close_link(text, len, end, link);
	return used;
}

static bool is_chain(const char *text, size_t len)
{
	struct link link;
	size_t at = 0;
	for (size_t used; at < len && (used = parse_link(text + at, len - at, &link));)
		at += used;
	return len && at == len;
}

/* "inner in outer", which leaves out what lies between. Fills @links outermost first. */
static bool parse_pair(const char *text, size_t len, struct link links[2])
{
	static const char word[] = " in ";
	const char *gap = memmem(text, len, word, strlen(word));
	if (!gap)
		return false;
	size_t inner = gap - text, outer = len - inner - strlen(word);
	return inner && outer && parse_link(gap + strlen(word), outer, &links[0]) == outer &&
	       parse_link(text, inner, &links[1]) == inner && links[0].is_java && links[1].is_java;
}

static void emit_link(struct pf_code_namer *namer, const struct link *link, bool outermost)
{
	struct pf_frame_info frame = link->frame;
	struct pf_buf *text = &namer->scratch;
	if (!outermost && !(frame.flags & PF_FRAME_ANNOTATED))
		frame.flags |= PF_FRAME_INLINED;
	if (!outermost && (frame.flags & PF_FRAME_INLINED) &&
	    (namer->details & PF_DETAIL_NO_INLINE))
		return;
	if (outermost && (frame.flags & PF_FRAME_INLINED) && (namer->details & PF_DETAIL_FULL))
		frame.flags |= PF_FRAME_OUTERMOST;
	/* The suffix has told the kind, which brings it back: the frame is like any other now. */
	frame.flags &= ~PF_FRAME_ANNOTATED;
	frame.module = namer->module;
	if (link->is_java) {
		const struct pf_java_method *method = &link->method;
		pf_buf_truncate(text, 0);
		pf_java_add_method(text, method, namer->details & PF_DETAIL_SIGNATURES);
		frame.name_len = text->len;
		if (namer->details & PF_DETAIL_FULL)
			pf_java_add_method(text, method, true);
		frame.signature_len = text->len - frame.name_len;
		bool placed = (namer->details & PF_DETAIL_POSITIONS) && method->file.len;
		if (placed) {
			pf_buf_add_char(text, '\0');
			pf_buf_add(text, method->file.text, method->file.len);
		}
		if (text->failed)
			return;
		frame.name = text->data;
		frame.signature = text->data + frame.name_len;
		if (placed) {
			frame.file = frame.signature + frame.signature_len + 1;
			frame.line = method->line;
		}
	}
	namer->emit(namer->context, &frame);
}

static bool emit_chain(struct pf_code_namer *namer, const char *name, size_t len)
{
	struct link links[2];
	if (parse_pair(name, len, links)) {
		emit_link(namer, &links[0], true);
		emit_link(namer, &links[1], false);
		return true;
	}
	if (!is_chain(name, len))
		return false;
	for (size_t at = 0, used; at < len; at += used) {
		used = parse_link(name + at, len - at, links);
		if (used == len && namer->file) {
			links->frame.file = namer->file;
			links->frame.line = namer->line;
		}
		emit_link(namer, links, at == 0);
	}
	return true;
}

static bool is_annotated(const char *name, size_t len)
{
	return pf_frame_parse_suffix(&(struct pf_frame_info){ .name = name, .name_len = len });
}

/*
 * V8 follows a tier's mark with a ' if the code is specialised to one closure, as in JS:*'hot. That
 * is the same function in the same tier.
 */
static const char *drop_context_mark(struct pf_code_namer *namer, const char *name, size_t *len)
{
	const char *colon = memchr(name, ':', *len);
	size_t mark = colon ? colon - name + strlen(":*") : *len;
	if (mark >= *len || name[mark] != '\'' || !strchr("~^+*", name[mark - 1]))
		return name;
	pf_buf_truncate(&namer->scratch, 0);
	pf_buf_add(&namer->scratch, name, mark);
	pf_buf_add(&namer->scratch, name + mark + 1, *len - mark - 1);
	*len = namer->scratch.len;
	return pf_buf_text(&namer->scratch);
}

bool pf_code_namer_emit(struct pf_code_namer *namer, const char *name, size_t len)
{
	bool jvm = namer->origin == PF_ORIGIN_JVM;
	enum pf_kind kind = tagged_kind(name, len);
	if (kind == PF_KIND_UNKNOWN) {
		if ((jvm || is_annotated(name, len)) && emit_chain(namer, name, len))
			return !namer->scratch.failed;
		kind = jvm ? PF_KIND_STUB : PF_KIND_COMPILED;
	} else {
		name = drop_context_mark(namer, name, &len);
	}
	struct pf_frame_info whole = { .name = name,
				       .name_len = len,
				       .module = namer->module,
				       .kind = kind,
				       .file = namer->file,
				       .line = namer->file ? namer->line : 0 };
	namer->emit(namer->context, &whole);
	return !namer->scratch.failed;
}

enum pf_code_role pf_code_name_role(const char *name)
{
	if (pf_string_starts(name, "py::"))
		return PF_CODE_PYTHON_TRAMPOLINE;
	if (pf_string_ends(name, "[OptimizedTier1OSR]"))
		return PF_CODE_DOTNET_OSR;
	/* An Erlang process returns to this from its first function. Maps put a $ in front. */
	if (pf_string_starts(name + (*name == '$'), "erts_beamasm:normal_exit/"))
		return PF_CODE_FIRST_FRAME;
	return PF_CODE_ORDINARY;
}

void pf_code_namer_deinit(struct pf_code_namer *namer)
{
	pf_buf_deinit(&namer->scratch);
}

/* The stubs whose names no other runtime would use. */
static bool is_hotspot_stub(const char *name, size_t len)
{
	static const char *const names[] = { "Interpreter", "call_stub", "vtable stub",
					     "itable stub" };
	static const char *const starters[] = { "StubRoutines", "I2C/C2I adapters", "C1 Runtime ",
						"C2 Runtime " };
	static const char ending[] = " Runtime1 stub";
	for (size_t i = 0; i < PF_ARRAY_SIZE(names); i++)
		if (len == strlen(names[i]) && starts(name, len, names[i]))
			return true;
	for (size_t i = 0; i < PF_ARRAY_SIZE(starters); i++)
		if (starts(name, len, starters[i]))
			return true;
	return len > strlen(ending) && starts(name + len - strlen(ending), strlen(ending), ending);
}

bool pf_code_name_is_jvm(const char *name, size_t len)
{
	struct link links[2];
	if (tagged_kind(name, len) != PF_KIND_UNKNOWN)
		return false;
	if (is_hotspot_stub(name, len))
		return true;
	if (!parse_pair(name, len, links) && !(parse_link(name, len, links) && links->is_java))
		return false;
	/* A bare a.b or a::b could be any language's. */
	const struct pf_java_method *method = &links->method;
	struct pf_span holder = method->holder;
	return method->descriptor.len || method->parameters.len || method->file.len ||
	       (links->frame.flags & PF_FRAME_ANNOTATED) || holder.text[holder.len - 1] == ';' ||
	       memchr(holder.text, '.', holder.len) || memchr(holder.text, '/', holder.len);
}

/* Skips @prefix and the number after it. NULL if they are not there. */
static const char *skip_numbered(const char *text, const char *prefix)
{
	if (!text || !pf_string_starts(text, prefix))
		return NULL;
	text += strlen(prefix);
	size_t digits = strspn(text, "0123456789");
	return digits ? text + digits : NULL;
}

bool pf_code_name_is_module(const char *path)
{
	const char *base = pf_path_base(path);
	const char *map = skip_numbered(base, "perf-");
	const char *injected = skip_numbered(skip_numbered(base, "jitted-"), "-");
	return (map && strcmp(map, ".map") == 0) || (injected && strcmp(injected, ".so") == 0);
}
