/* Telling prose from the name of a function or a thread, as far as that can be done. */
#include "import/folded_title.h"

#include "base/lines.h"
#include "base/text.h"
#include "jit/code_name.h"

#include <inttypes.h>
#include <strings.h>

#define MAX_DOUBTFUL 4096
#define FIRST_YEAR 2000
#define LAST_YEAR 2099
#define REMEDY                                                                                    \
	"start the line with '# ' if it is a title or a total, or give --input-format folded if " \
	"not"

void pf_folded_titles_deinit(struct pf_folded_titles *titles)
{
	free(titles->held.items);
	free(titles->doubtful.items);
	pf_intern_deinit(&titles->texts);
	free(titles->is_root.items);
}

static bool is_capital(char c)
{
	return c >= 'A' && c <= 'Z';
}

static bool is_label(struct pf_span name)
{
	return pf_span_ends(name, ":") || pf_span_ends(name, "=");
}

static bool is_phrase(struct pf_span name)
{
	return is_label(name) || !pf_span_all(name, pf_char_is_solid);
}

/* "a.py:12", also in parentheses. A time of day has no dot. */
static bool ends_in_position(struct pf_span name)
{
	pf_span_drop(&name, ")");
	size_t digits = pf_span_trail(name, pf_char_is_digit);
	name.len -= digits;
	return digits && pf_span_drop(&name, ":") &&
	       pf_span_find(pf_span_take_last_word(&name), ".");
}

/* Prose has a blank before a bracket. Parameters, templates and suffixes such as _[j] have none. */
static bool has_code_marks(struct pf_span name)
{
	for (size_t i = 0; i < name.len; i++) {
		char c = name.text[i];
		if ((c == '(' || c == '[' || c == '<' || c == '{') &&
		    (!i || name.text[i - 1] != ' '))
			return true;
	}
	return pf_span_find(name, "::") || ends_in_position(name);
}

static bool may_be_prose(struct pf_span name)
{
	if (!name.len || pf_span_starts(name, "operator "))
		return false;
	return (is_capital(name.text[0]) || is_phrase(name)) && !has_code_marks(name) &&
	       !pf_code_name_is_jvm(name.text, name.len);
}

static bool is_title_word(struct pf_span word)
{
	static const char *const words[] = { "profile",	  "profiled", "total",	  "totals",
					     "subtotal",  "sum",      "samples",  "stacks",
					     "report",	  "exported", "recorded", "generated",
					     "flamegraph" };
	pf_span_drop(&word, ":");
	for (size_t i = 0; i < PF_ARRAY_SIZE(words); i++)
		if (strlen(words[i]) == word.len && strncasecmp(words[i], word.text, word.len) == 0)
			return true;
	return false;
}

static bool is_worded_as_title(struct pf_span name)
{
	if (!may_be_prose(name))
		return false;
	if (is_label(name) || (pf_char_is_letter(name.text[0]) && pf_span_find(name, ", ")))
		return true;
	for (struct pf_span word; (word = pf_span_take_word(&name)).len;)
		if (is_title_word(word))
			return true;
	return false;
}

static uint32_t keep_text(struct pf_folded_titles *titles, struct pf_span text)
{
	return pf_intern_add(&titles->texts, text.text, text.len);
}

/* Without a number at its end, which in a diff cannot be told from the first weight. */
static uint32_t keep_name(struct pf_folded_titles *titles, struct pf_span name)
{
	struct pf_weight weight;
	pf_folded_take_weight(&name, &weight);
	return keep_text(titles, name);
}

bool pf_folded_titles_hold(struct pf_folded_titles *titles, uint64_t number, struct pf_span line)
{
	struct pf_span name = line;
	struct pf_weight weight;
	if (memchr(line.text, ';', line.len) || pf_folded_take_weight(&name, &weight))
		return false;
	name = pf_span_trim(name);
	if (!is_worded_as_title(name))
		return false;
	struct pf_lone_line lone = { number, .name = keep_name(titles, name),
				     .text = keep_text(titles, line) };
	titles->failed |= !pf_array_push(&titles->held, lone);
	return true;
}

static void add_root(struct pf_folded_titles *titles, struct pf_span root)
{
	titles->chains++;
	if (pf_span_equal(root, pf_span_interned(&titles->texts, titles->last_root)))
		return;
	titles->last_root = keep_text(titles, root);
	uint32_t id = keep_name(titles, root);
	if (pf_array_extend(&titles->is_root, id + 1))
		titles->is_root.items[id] = true;
	else
		titles->failed = true;
}

/* A year, or a day as in 20261225. */
static bool is_date(struct pf_weight weight)
{
	uint64_t year = weight.value, month = year / 100 % 100, day = year % 100;
	if (year > LAST_YEAR && month >= 1 && month <= 12 && day >= 1 && day <= 31)
		year /= 10000;
	return !weight.decimals && year >= FIRST_YEAR && year <= LAST_YEAR;
}

/* Prose has a blank after each ';'. */
static bool has_clauses(struct pf_span stack)
{
	for (size_t i = 0; i + 1 < stack.len; i++)
		if (stack.text[i] == ';' && stack.text[i + 1] != ' ')
			return false;
	return may_be_prose(stack);
}

void pf_folded_titles_add(struct pf_folded_titles *titles, uint64_t number, struct pf_span stack,
			  struct pf_weight weight)
{
	const char *stop = memchr(stack.text, ';', stack.len);
	double amount = pf_decimal_value(weight.value, weight.decimals);
	bool is_first = !titles->total, is_dated = is_first && is_date(weight);
	bool is_sum = amount == titles->total && is_title_word(stack);
	struct pf_span root = stop ? pf_span_between(stack.text, stop) : stack;
	titles->total += amount;
	if (stop && !(is_first && has_clauses(stack))) {
		add_root(titles, root);
		return;
	}
	bool is_suspect = (is_dated || is_sum) && !has_code_marks(stack);
	if (titles->doubtful.len < MAX_DOUBTFUL && (is_suspect || may_be_prose(stack))) {
		struct pf_lone_line lone = { number,
					     titles->chains,
					     amount,
					     keep_name(titles, root),
					     keep_text(titles, stack),
					     is_suspect || is_phrase(stack) };
		titles->failed |= !pf_array_push(&titles->doubtful, lone);
	}
}

bool pf_folded_titles_is_root(const struct pf_folded_titles *titles,
			      const struct pf_lone_line *lone)
{
	return lone->name < titles->is_root.len && titles->is_root.items[lone->name];
}

static bool is_heavy(const struct pf_folded_titles *titles, const struct pf_lone_line *lone)
{
	return 2 * lone->weight >= titles->total;
}

static bool stands_as_title(const struct pf_folded_titles *titles, const struct pf_lone_line *lone)
{
	return lone->is_suspect && (!lone->chains || lone->chains == titles->chains);
}

struct pf_error *pf_folded_titles_check(const struct pf_folded_titles *titles, struct pf_diag *diag)
{
	const struct pf_lone_line *worst = NULL;
	if (titles->failed || titles->texts.failed)
		return pf_error_nomem();
	for (size_t i = 0; titles->chains && i < titles->doubtful.len; i++) {
		const struct pf_lone_line *lone = &titles->doubtful.items[i];
		if (!pf_folded_titles_is_root(titles, lone) &&
		    (is_heavy(titles, lone) || stands_as_title(titles, lone)) &&
		    lone->weight > (worst ? worst->weight : 0))
			worst = lone;
	}
	if (!worst)
		return NULL;
	PF_AUTO_BUF struct pf_buf quote = { 0 };
	pf_lines_add_quote(&quote, pf_span_interned(&titles->texts, worst->text));
	double percent = 100 * worst->weight / titles->total;
	if (is_heavy(titles, worst) && stands_as_title(titles, worst))
		return pf_error_create("line %" PRIu64
				       ": %s would be a stack with %.0f%% of the weight; " REMEDY,
				       worst->number, pf_buf_text(&quote), percent);
	pf_diag_warn(diag,
		     "line %" PRIu64
		     ": %s is counted as a stack, with %.0f%% of the weight; " REMEDY,
		     worst->number, pf_buf_text(&quote), percent);
	return NULL;
}
