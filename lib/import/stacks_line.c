/* Frames, threads and the starts of entries, in each form that the tracers give them. */
#include "import/stacks_line.h"

#include "import/frame_kind.h"
#include "profile/sample.h"

/* No function is called by this many hex digits, one of them decimal. */
#define MIN_ADDRESS_DIGITS 6
#define ADDRESS_COLUMNS 17

/* Under Python 3, some of BCC's tools print a name as b'name'. */
static struct pf_span unquote(struct pf_span text)
{
	struct pf_span name = text;
	return pf_span_take(&name, "b'") && pf_span_drop(&name, "'") ? name : text;
}

static bool is_hex_letter(char c)
{
	return c >= 'a' && c <= 'f';
}

static bool parse_address(struct pf_span word, uint64_t *ret)
{
	bool is_marked = pf_span_take(&word, "0x") ||
			 (pf_span_drop(&word, ">]") && pf_span_take(&word, "[<"));
	return (is_marked ||
		(word.len >= MIN_ADDRESS_DIGITS && !pf_span_all(word, is_hex_letter))) &&
	       pf_span_hex(word, ret);
}

/* Takes off an address, and the number that "#3 0x4005d0 main" or "3 [<4005d0>] main" has too. */
static void take_address(struct pf_span *line, uint64_t *address)
{
	struct pf_span rest = *line, word = pf_span_take_word(&rest), number = word;
	/* BCC pads an address on the right, so one that is short shows by the blanks after it. */
	if (rest.len && word.len + pf_span_lead(rest, pf_char_is_blank) == ADDRESS_COLUMNS &&
	    word.len < MIN_ADDRESS_DIGITS && pf_span_hex(word, address)) {
		*line = pf_span_trim(rest);
		return;
	}
	pf_span_take(&number, "#");
	if (number.len < MIN_ADDRESS_DIGITS && pf_span_all(number, pf_char_is_digit))
		word = pf_span_take_word(&rest);
	if (parse_address(word, address))
		*line = pf_span_trim(rest);
}

/* Takes off the "@file.c:12" that bpftrace adds when it has read debug information. */
static void take_position(struct pf_span *line, struct pf_script_position *position)
{
	const char *sign =
		pf_span_trail(*line, pf_char_is_digit) ? pf_span_find_last(*line, "@") : NULL;
	if (sign &&
	    pf_script_parse_position(pf_span_between(sign + 1, pf_span_end(*line)), position))
		*line = pf_span_between(line->text, sign);
}

/* Takes off " (/bin/app+0x1f)" or " [app]". A parameter list has no blank before it. */
static struct pf_span take_module(struct pf_span *line)
{
	struct pf_span rest = *line, module = { line->text, 0 };
	bool is_path = pf_span_drop(&rest, ")");
	if (is_path)
		pf_span_drop(&rest, " (deleted)");
	else if (!pf_span_drop(&rest, "]"))
		return module;
	const char *open = is_path ?
				   pf_span_find_last(rest, "(/") ?: pf_span_find_last(rest, "([") :
				   pf_span_find_last(rest, " [");
	if (open && !is_path)
		open++;
	if (!open || (open > rest.text && open[-1] != ' ') ||
	    pf_span_starts(pf_span_between(open, pf_span_end(rest)), "[clone "))
		return module;
	module = pf_span_between(open + 1, pf_span_end(rest));
	pf_span_drop_offset(&module);
	pf_span_drop(&module, " (deleted)");
	*line = pf_span_trim_end(pf_span_between(rest.text, open));
	return pf_span_is(module, "[unknown]") ? pf_span_skip(module, module.len) : module;
}

static bool is_kernel_module(struct pf_span module)
{
	return pf_span_is(module, "kernel") || pf_span_is(module, "vmlinux") ||
	       pf_span_is(module, "unix") || pf_span_is(module, "genunix") ||
	       pf_span_starts(module, "mach_kernel") || pf_span_starts(module, "kernel.");
}

/* Where Linux is entered on x86-64 and arm64. Without addresses nothing else shows its frames. */
static bool is_kernel_entry(struct pf_span symbol)
{
	static const char *const prefixes[] = {
		"entry_SYSCALL_",
		"entry_SYSENTER_",
		"asm_sysvec_",
		"asm_exc_",
		"asm_common_interrupt",
		"ret_from_fork",
		"secondary_startup_64",
		"common_startup_64",
		"el0t_64_",
		"el0t_32_",
		"el0_sync",
		"__primary_switched",
		"__secondary_switched",
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(prefixes); i++)
		if (pf_span_starts(symbol, prefixes[i]))
			return true;
	return false;
}

static bool is_no_name(struct pf_span symbol)
{
	return pf_span_is(symbol, "[unknown]") || pf_span_is(symbol, "unknown") ||
	       pf_span_is(symbol, "Unknown") || pf_span_is(symbol, "<null sym>");
}

void pf_stacks_parse_frame(struct pf_span line, enum pf_tracer tracer, struct pf_stacks_frame *ret)
{
	struct pf_script_frame *frame = &ret->frame;
	*ret = (struct pf_stacks_frame){ 0 };
	take_address(&line, &frame->address);
	line = tracer == PF_TRACER_BCC ? unquote(line) : line;
	const char *quote = tracer == PF_TRACER_DTRACE ? pf_span_find(line, "`") : NULL;
	if (tracer == PF_TRACER_BPFTRACE) {
		take_position(&line, &ret->position);
		frame->inlined =
			pf_span_take(&line, "[inlined] ") || pf_span_drop(&line, " (inlined)");
	}
	if (quote) {
		frame->module = pf_span_between(line.text, quote);
		line = pf_span_between(quote + 1, pf_span_end(line));
	} else {
		frame->module = take_module(&line);
	}
	/* bpftrace's offsets are decimal. */
	struct pf_span name = { line.text, line.len - pf_span_trail(line, pf_char_is_digit) };
	if (!pf_span_drop_offset(&line) && tracer == PF_TRACER_BPFTRACE && name.len < line.len &&
	    pf_span_drop(&name, "+"))
		line = name;
	bool is_address = pf_span_starts(line, "0x") && parse_address(line, &frame->address);
	frame->symbol = is_address || is_no_name(line) ? pf_span_skip(line, line.len) : line;
	if (is_kernel_module(frame->module) || pf_module_is_kernel("", frame->address) ||
	    is_kernel_entry(frame->symbol))
		frame->kind = PF_KIND_KERNEL;
	/* A name from a JVM's perf map comes without its module. */
	else if (!frame->module.len && pf_span_starts(line, "L") && pf_span_find(line, ";::"))
		frame->kind = PF_KIND_COMPILED;
}

/* Takes " (42)" or " [42]" off @text. */
static bool take_id(struct pf_span *text, const char *open, const char *close, int64_t *ret)
{
	struct pf_span rest = *text, word = pf_span_take_last_word(&rest);
	uint64_t id;
	if (!pf_span_take(&word, open) || !pf_span_drop(&word, close) ||
	    !pf_span_decimal(word, &id) || id > UINT32_MAX)
		return false;
	*text = unquote(pf_span_trim(rest));
	*ret = (int64_t)id;
	return true;
}

bool pf_stacks_parse_thread(struct pf_span line, struct pf_stacks_thread *ret)
{
	struct pf_span rest = line, word = pf_span_take_word(&rest);
	*ret = (struct pf_stacks_thread){ pf_span_trim(rest), PF_ABSENT };
	ret->is_role = pf_span_is(word, "waker:") || pf_span_is(word, "target:");
	if (ret->is_role)
		return true;
	if (pf_span_is(word, "-"))
		return take_id(&ret->name, "(", ")", &ret->id) ||
		       (ret->name.len && !pf_span_is(ret->name, "-"));
	ret->name = line;
	return take_id(&ret->name, "[", "]", &ret->id);
}

bool pf_stacks_is_banner(struct pf_span line)
{
	return pf_span_starts(line, "Tracing ") || pf_span_starts(line, "Sampling at ") ||
	       pf_span_starts(line, "Attaching to ") || pf_span_is(line, "Detaching...") ||
	       pf_span_ends(line, " stacks with outstanding allocations:");
}

bool pf_stacks_parse_leak(struct pf_span line, uint64_t *bytes, uint64_t *count)
{
	return pf_span_drop(&line, " allocations from stack") &&
	       pf_span_decimal(pf_span_take_word(&line), bytes) &&
	       pf_span_take(&line, " bytes in ") && pf_span_decimal(line, count);
}

bool pf_stacks_is_row(struct pf_span line)
{
	line.len -= pf_span_trail(line, pf_char_is_digit);
	return pf_span_ends(line, "  ") && pf_span_trim(line).len;
}

bool pf_stacks_parse_map(struct pf_span line, struct pf_span *name, struct pf_span *keys)
{
	*keys = line;
	if (!pf_span_take(keys, "@"))
		return false;
	*keys = pf_span_skip(*keys, pf_span_lead(*keys, pf_char_is_word));
	*name = pf_span_between(line.text, keys->text);
	return pf_span_take(keys, "[");
}

void pf_stacks_signs_add(struct pf_stacks_signs *signs, struct pf_span line)
{
	struct pf_span text = pf_span_trim(line), name, keys;
	struct pf_stacks_thread thread;
	uint64_t bytes, count;
	size_t indent = line.len - text.len;
	bool is_value = pf_span_all(text, pf_char_is_digit);
	if (pf_stacks_parse_map(text, &name, &keys)) {
		signs->in_map = !pf_span_find(keys, "]:");
	} else if (signs->in_map && (text.text[0] == ']' || text.text[0] == ',') &&
		   pf_span_find(text, "]:")) {
		signs->maps++;
		signs->in_map = false;
	}
	signs->threads += pf_stacks_parse_leak(text, &bytes, &count) ||
			  (is_value && signs->after == PF_AFTER_THREAD);
	signs->plain += is_value && indent && (signs->has_banner || signs->after == PF_AFTER_NAME);
	/* DTrace puts a key that follows the stack on the value's line. */
	if (signs->after == PF_AFTER_QUOTED && !pf_span_find(text, ";") &&
	    (pf_stacks_is_row(text) || !pf_span_find(text, "`")) &&
	    pf_span_all(pf_span_take_last_word(&line), pf_char_is_digit)) {
		signs->quoted++;
		signs->has_late_keys |= !is_value;
	}
	signs->has_banner |= !indent && pf_stacks_is_banner(text);
	signs->is_flat |= is_value && !indent && signs->after >= PF_AFTER_THREAD;
	bool is_address = pf_span_starts(text, "0x") && pf_span_all(text, pf_char_is_solid);
	struct pf_span rest = text, word = pf_span_take_word(&rest);
	if (pf_span_find(word, "`") && !pf_span_find(word, ";") && !pf_stacks_is_row(text)) {
		signs->after = PF_AFTER_QUOTED;
		signs->indent = pf_max(signs->indent, indent);
	} else if (pf_stacks_parse_thread(text, &thread) &&
		   (thread.is_role || pf_span_is(word, "-"))) {
		signs->after = PF_AFTER_THREAD;
	} else if (!is_address || signs->after != PF_AFTER_QUOTED) {
		signs->after =
			indent && !is_value &&
					(!pf_span_all(word, pf_char_is_hex) || word.len == 16) ?
				PF_AFTER_NAME :
				PF_AFTER_OTHER;
	}
}

enum pf_tracer pf_stacks_signs_judge(const struct pf_stacks_signs *signs, bool is_doubtful)
{
	if (signs->maps)
		return PF_TRACER_BPFTRACE;
	if (signs->quoted > signs->threads)
		return PF_TRACER_DTRACE;
	return signs->threads || (signs->plain && (signs->has_banner || !is_doubtful)) ?
		       PF_TRACER_BCC :
		       PF_TRACER_NONE;
}
