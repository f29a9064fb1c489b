#include "agent/options.h"

#include "agent/log.h"

#include <stdio.h>

#define DIR_OPTION "dir="

/* False unless the @len bytes at @text are one of the words. */
static bool take_word(const char *text, size_t len, struct pf_agent_options *options)
{
	bool vm; /* What a walker needs is always logged. */
	const struct {
		const char *word;
		bool *value;
	} words[] = { { "map", &options->map },
		      { "names", &options->names },
		      { "stop", &options->stop },
		      { "vm", &vm } };
	for (size_t i = 0; i < PF_ARRAY_SIZE(words); i++) {
		if (strlen(words[i].word) == len && strncmp(words[i].word, text, len) == 0) {
			*words[i].value = true;
			return true;
		}
	}
	return false;
}

/* @text is the rest of the options. Words come off its end until it names something that exists. */
static bool take_dir(const char *text, struct pf_agent_options *options)
{
	char *dir = options->dir, *comma;
	if ((size_t)snprintf(dir, sizeof(options->dir), "%s", text) >= sizeof(options->dir)) {
		pf_agent_say("the folder's path is too long; the JVM goes on without a log");
		return false;
	}
	while (access(dir, F_OK) != 0 && (comma = strrchr(dir, ',')) && comma > dir &&
	       take_word(comma + 1, strlen(comma + 1), options))
		*comma = '\0';
	return true;
}

bool pf_agent_parse_options(const char *text, struct pf_agent_options *ret)
{
	*ret = (struct pf_agent_options){ .dir = "/tmp" };
	for (text = text ? text : ""; *(text += strspn(text, ",")); text += strcspn(text, ",")) {
		if (pf_string_starts(text, DIR_OPTION) && text[strlen(DIR_OPTION)])
			return take_dir(text + strlen(DIR_OPTION), ret);
		size_t len = strcspn(text, ",");
		if (!take_word(text, len, ret)) {
			pf_agent_say("'%.*s' is none of map, names, stop, vm and dir=DIR; "
				     "the JVM goes on without a log",
				     (int)len, text);
			return false;
		}
	}
	return true;
}
