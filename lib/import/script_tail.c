/* Finding where the frames of a sample end and the fields after them begin. */
#include "import/script_line.h"

/* The physical address has no blank of its own before it. */
#define PHYSICAL_WIDTH (PF_SCRIPT_ADDRESS_WIDTH - 1)

static bool is_one_of(char c, const char *set)
{
	return c && strchr(set, c);
}

/* from/to/P/-/-/0, with M or - for P, and X and A for the dashes. */
static bool is_branch(struct pf_span word)
{
	for (const char *at; (at = memchr(word.text, '/', word.len));) {
		word = pf_span_between(at + 1, pf_span_end(word));
		struct pf_span flags = word;
		if (!flags.len || !is_one_of(flags.text[0], "PM-"))
			continue;
		flags = pf_span_skip(flags, 1);
		flags = pf_span_skip(flags, pf_span_starts(flags, "N"));
		if (pf_span_starts(flags, "/-/") || pf_span_starts(flags, "/X/"))
			return true;
	}
	return false;
}

/* Whether a field of the tail starts with @word, which @rest follows. */
static bool starts_field(struct pf_span word, struct pf_span rest)
{
	if (pf_span_starts(word, "ABI:"))
		return word.len == strlen("ABI:2") && pf_char_is_digit(word.text[4]);
	if (pf_span_is(word, "BPF"))
		return pf_span_starts(rest, " output:") || pf_span_starts(rest, " string:");
	/* The target of a branch. */
	if (pf_span_is(word, "=>"))
		return pf_span_all(pf_span_take_word(&rest), pf_char_is_hex);
	return pf_span_is(word, "ilen:") || pf_span_is(word, "insn:") || pf_span_is(word, "IPC:") ||
	       is_branch(word);
}

static bool is_page_size(struct pf_span word)
{
	size_t digits = pf_span_lead(word, pf_char_is_digit);
	return pf_span_is(word, "N/A") ||
	       (digits && digits + 1 == word.len && is_one_of(word.text[digits], "BKMGT"));
}

/* perf 6.2 to 6.4 print the cgroup last. @before is the text before @word. */
static bool is_cgroup(struct pf_span before, struct pf_span word)
{
	bool is_path =
		pf_span_starts(word, "/") && !pf_span_find(word, ":") && !pf_span_ends(word, ")");
	if ((!is_path && !pf_span_is(word, "unknown")) || !pf_span_drop(&before, " "))
		return false;
	/* After the address it is the symbol. */
	return before.len == PHYSICAL_WIDTH || !pf_span_all(pf_span_trim(before), pf_char_is_hex);
}

/* Takes off the last fields, which have no mark: the physical address, page sizes, the cgroup. */
static struct pf_span drop_unmarked(struct pf_span text)
{
	struct pf_span rest = text, word = pf_span_take_last_word(&rest);
	if (is_cgroup(rest, word))
		text.len = rest.len - 1;
	for (int i = 0; i < 2; i++) {
		rest = text;
		if (is_page_size(pf_span_take_last_word(&rest)) && pf_span_drop(&rest, " ") &&
		    !pf_span_ends(rest, " "))
			text = rest;
	}
	rest = text;
	word = pf_span_take_last_word(&rest);
	rest = pf_span_trim_end(rest);
	bool is_physical = text.len - rest.len == PHYSICAL_WIDTH && word.len < PHYSICAL_WIDTH &&
			   text.text[rest.len] == ' ' && pf_span_all(word, pf_char_is_hex);
	return is_physical ? rest : text;
}

struct pf_span pf_script_cut_tail(struct pf_span text)
{
	for (struct pf_span rest = text, word; (word = pf_span_take_word(&rest)).len;) {
		struct pf_span before = pf_span_between(text.text, word.text);
		/* Disassembly follows two tabs. */
		bool is_code = pf_span_ends(before, "\t\t") && pf_span_trim(before).len;
		if (is_code || starts_field(word, rest))
			return drop_unmarked(pf_span_trim_end(before));
	}
	return drop_unmarked(pf_span_trim_end(text));
}

static const char *find_address(struct pf_span text, bool first)
{
	const char *found = NULL, *from = text.text;
	uint64_t address;
	for (struct pf_span rest = text, word; (word = pf_span_take_word(&rest)).len;
	     from = rest.text) {
		if (found && (first || starts_field(word, rest)))
			break;
		if (rest.text - from + (from == text.text) >= PF_SCRIPT_ADDRESS_WIDTH &&
		    pf_span_hex(word, &address))
			found = from;
	}
	return found;
}

const char *pf_script_first_address(struct pf_span text)
{
	return find_address(text, true);
}

const char *pf_script_find_address(struct pf_span text)
{
	return find_address(text, false);
}

struct pf_span pf_script_drop_tail(struct pf_span line)
{
	const char *address = pf_script_find_address(line);
	if (!address)
		return line;
	struct pf_span frame = pf_script_cut_tail(pf_span_between(address, pf_span_end(line)));
	return frame.len ? pf_span_between(line.text, pf_span_end(frame)) : line;
}

/* "|12   int a;" */
static bool is_source_code(struct pf_span line)
{
	struct pf_span word = pf_span_take_word(&line);
	return pf_span_starts(word, "|") && pf_span_all(pf_span_skip(word, 1), pf_char_is_digit);
}

/* The instructions between branches: "main+12:", and then an address and a tab on each line. */
static bool is_listing(struct pf_span line, bool padded)
{
	struct pf_span rest = pf_span_skip(line, 1);
	size_t digits = pf_span_lead(rest, pf_char_is_hex);
	if (digits == PHYSICAL_WIDTH)
		return pf_span_starts(pf_span_skip(rest, digits), "\t") &&
		       (padded || rest.text[0] == '0');
	if (pf_span_starts(rest, "\t"))
		return padded;
	return pf_span_ends(rest, ":") && pf_span_all(rest, pf_char_is_solid);
}

bool pf_script_is_trailer(struct pf_span line, bool padded)
{
	if (line.text[0] == '\t')
		return is_listing(line, padded);
	if (line.text[0] == ' ')
		return !pf_script_cut_tail(line).len;
	struct pf_span rest = line, word = pf_span_take_word(&rest);
	return is_source_code(line) || starts_field(word, rest);
}

bool pf_script_continues_trailer(struct pf_span line)
{
	struct pf_span rest = line, word = pf_span_take_word(&rest);
	/* A BPF program's output is dumped with offsets such as "0008:". */
	bool is_dump = pf_span_drop(&word, ":") && word.len == 4 &&
		       pf_span_all(word, pf_char_is_hex) && word.text - line.text > PHYSICAL_WIDTH;
	return line.text[0] == '\t' || is_dump;
}
