/* A list of strings that it owns, in the form that execve() takes. A zeroed one is empty. */
#pragma once

#include "base/util.h"

struct pf_strings {
	char **items; /* Ends in NULL, once anything is added. */
	size_t len, cap;
	bool failed; /* Running out of memory is sticky. */
};

#define PF_AUTO_STRINGS PF_CLEANUP(pf_strings_deinit)

void pf_strings_deinit(struct pf_strings *list);
PF_PRINTF(2, 3) void pf_strings_add(struct pf_strings *list, const char *fmt, ...);
/* Adds copies of @words, which end in NULL. */
void pf_strings_add_all(struct pf_strings *list, const char *const *words);

#define pf_strings_add_words(list, ...) \
	pf_strings_add_all(list, (const char *const[]){ __VA_ARGS__, NULL })

/* For a list of NAME=VALUE: the value of @name, or NULL. */
const char *pf_strings_get(const struct pf_strings *list, const char *name);
/* Puts @words and a space in front of the value of @name, or makes them its value. */
void pf_strings_prepend(struct pf_strings *list, const char *name, const char *words);
