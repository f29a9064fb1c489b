/* Argument lists and environments. */
#include "base/string_list.h"

#include "base/array.h"
#include "base/buf.h"

void pf_strings_deinit(struct pf_strings *list)
{
	for (size_t i = 0; i < list->len; i++)
		free(list->items[i]);
	free(list->items);
	*list = (struct pf_strings){ 0 };
}

void pf_strings_add(struct pf_strings *list, const char *fmt, ...)
{
	struct pf_buf text = { 0 };
	va_list args;
	va_start(args, fmt);
	pf_buf_vprintf(&text, fmt, args);
	va_end(args);
	char *word = pf_buf_take(&text);
	if (!word || !pf_array_reserve(list, list->len + 2)) {
		free(word);
		list->failed = true;
		return;
	}
	list->items[list->len++] = word;
	list->items[list->len] = NULL;
}

void pf_strings_add_all(struct pf_strings *list, const char *const *words)
{
	for (; words && *words; words++)
		pf_strings_add(list, "%s", *words);
}

static char **find_variable(const struct pf_strings *list, const char *name)
{
	for (size_t i = 0; i < list->len; i++)
		if (pf_string_starts(list->items[i], name) && list->items[i][strlen(name)] == '=')
			return &list->items[i];
	return NULL;
}

const char *pf_strings_get(const struct pf_strings *list, const char *name)
{
	char **slot = find_variable(list, name);
	return slot ? *slot + strlen(name) + 1 : NULL;
}

void pf_strings_prepend(struct pf_strings *list, const char *name, const char *words)
{
	char **slot = find_variable(list, name);
	if (!slot) {
		pf_strings_add(list, "%s=%s", name, words);
		return;
	}
	char *joined = pf_string_format("%s=%s %s", name, words, *slot + strlen(name) + 1);
	if (joined) {
		free(*slot);
		*slot = joined;
	} else {
		list->failed = true;
	}
}
