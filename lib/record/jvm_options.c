#include "record/jvm_options.h"

#include "base/buf.h"

#define BLANKS " \t\n\v\f\r"
/* JDK 8 ignores all of a longer variable, and the options past this many. */
#define MAX_OLD_SIZE 1023
#define MAX_OLD_COUNT 63

/* A JVM reads them in this order, with its command line before the last. The last word holds. */
#define FIRST_VARIABLE "JAVA_TOOL_OPTIONS"
#define LAUNCHER_VARIABLE "JDK_JAVA_OPTIONS"
#define LAST_VARIABLE "_JAVA_OPTIONS"

bool pf_jvm_has_argument(const char *const *command, const char *word)
{
	while (*++command)
		if (strcmp(*command, word) == 0)
			return true;
	return false;
}

/* The JVM splits its variable at white space outside quotes of either kind, and has no escapes. */
static void add_quoted(struct pf_buf *text, const char *option)
{
	if (!strpbrk(option, BLANKS "'\"")) {
		pf_buf_add_string(text, option);
		return;
	}
	pf_buf_add_char(text, '"');
	for (; *option; option++) {
		if (*option == '"')
			pf_buf_add_string(text, "\"'\"'");
		pf_buf_add_char(text, *option);
	}
	pf_buf_add_char(text, '"');
}

static bool is_mentioned(const struct pf_strings *env, const char *const *command, const char *text)
{
	static const char *const variables[] = { FIRST_VARIABLE, LAUNCHER_VARIABLE, LAST_VARIABLE };
	for (size_t i = 0; i < PF_ARRAY_SIZE(variables); i++)
		if (strstr(pf_strings_get(env, variables[i]) ?: "", text))
			return true;
	while (*++command)
		if (strstr(*command, text))
			return true;
	return false;
}

/* Whether the user has set the same flag otherwise. */
static bool is_overruled(const struct pf_strings *env, const char *const *command,
			 const char *option)
{
	static const char *const conflicts[][2] = {
		{ "-XX:+DebugNonSafepoints", "-XX:-DebugNonSafepoints" },
		{ "-XX:+PreserveFramePointer", "-XX:-PreserveFramePointer" },
		{ PF_JVM_MAP_AT_EXIT, "-XX:-DumpPerfMapAtExit" },
		{ PF_JVM_MAP_AT_EXIT, "-XX:-IgnoreUnrecognizedVMOptions" },
		{ "-XX:FlightRecorderOptions", "-XX:FlightRecorderOptions" },
		{ "-Xlog:jfr", "-Xlog:jfr" },
	};
	for (size_t i = 0; i < PF_ARRAY_SIZE(conflicts); i++)
		if (pf_string_starts(option, conflicts[i][0]) &&
		    is_mentioned(env, command, conflicts[i][1]))
			return true;
	return false;
}

static size_t count_words(const char *text)
{
	size_t count = 0;
	for (; *(text += strspn(text, BLANKS)); text += strcspn(text, BLANKS))
		count++;
	return count;
}

static bool has_room(const struct pf_strings *env, const char *variable, const char *text)
{
	const char *theirs = pf_strings_get(env, variable);
	return strlen(text) + (theirs ? 1 + strlen(theirs) : 0) <= MAX_OLD_SIZE &&
	       count_words(text) + count_words(theirs ?: "") <= MAX_OLD_COUNT;
}

void pf_jvm_add_options(struct pf_strings *env, const char *const *command,
			const struct pf_strings *options, const char *for_newer,
			struct pf_diag *diag)
{
	static const char exact[] = "-XX:+DebugNonSafepoints";
	PF_AUTO_BUF struct pf_buf buf = { 0 };
	if (!is_overruled(env, command, exact))
		pf_buf_printf(&buf, "-XX:+UnlockDiagnosticVMOptions %s", exact);
	for (size_t i = 0; i < options->len; i++) {
		if (is_overruled(env, command, options->items[i]))
			continue;
		if (buf.len)
			pf_buf_add_char(&buf, ' ');
		add_quoted(&buf, options->items[i]);
	}
	if (for_newer && !is_overruled(env, command, for_newer))
		pf_strings_prepend(env, LAUNCHER_VARIABLE, for_newer);
	const char *text = pf_buf_text(&buf);
	const char *variable = has_room(env, FIRST_VARIABLE, text) ? FIRST_VARIABLE :
			       has_room(env, LAST_VARIABLE, text)  ? LAST_VARIABLE :
								     NULL;
	if (!variable) {
		pf_diag_warn(diag,
			     "JDK 8 would drop " FIRST_VARIABLE " or " LAST_VARIABLE
			     " with our options added, so only the java command of JDK 9 and later "
			     "gets them; shorten one of the two, or the folder's path");
		variable = LAUNCHER_VARIABLE;
	}
	if (*text)
		pf_strings_prepend(env, variable, text);
	env->failed |= buf.failed || options->failed;
}
