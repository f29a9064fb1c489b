/*
 * Runtimes are set up through the environment, which reaches them behind any wrapper script. Our
 * options go before the user's, which so have the last word.
 */
#include "record/runtimes.h"

#include "base/file.h"
#include "record/attach.h"

#define AGENT "libperfflame-agent.so"

bool pf_runtime_is_java(const char *name)
{
	static const char *const names[] = { "java", "gradle", "gradlew", "mvn",
					     "mvnw", "maven",  "sbt" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(names); i++)
		if (strcmp(pf_path_base(name), names[i]) == 0)
			return true;
	return false;
}

bool pf_runtime_has_argument(const char *const *command, const char *word)
{
	while (*++command)
		if (strcmp(*command, word) == 0)
			return true;
	return false;
}

/* Appends the way from the folder @from to the folder @to, both absolute, with a slash in front. */
static void add_route(struct pf_buf *path, const char *from, const char *to)
{
	size_t shared = 0;
	for (size_t i = 0; from[i] && from[i] == to[i]; i++)
		if (from[i] == '/')
			shared = i;
	for (const char *at = from + shared; *at; at++)
		if (at[0] == '/' && at[1] && at[1] != '/')
			pf_buf_add_string(path, "/..");
	pf_buf_add_string(path, to + shared);
}

char *pf_runtime_choose_library(const struct pf_strings *places)
{
	/* A JVM takes the first '=' for the end of the path, and does not start without its agent.
	 */
	for (size_t i = 0; i < places->len; i++) {
		PF_AUTO_FREE char *path = realpath(places->items[i], NULL);
		if (path && access(path, R_OK) == 0 && !strchr(path, '='))
			return PF_TAKE(path);
	}
	return NULL;
}

void pf_runtime_find_agent(struct pf_recorder *recorder)
{
	PF_AUTO_STRINGS struct pf_strings places = { 0 };
	PF_AUTO_BUF struct pf_buf route = { 0 };
	PF_AUTO_FREE char *self = realpath("/proc/self/exe", NULL);
	PF_AUTO_FREE char *home = self ? pf_path_dir(self) : NULL;
	const char *chosen = getenv("PERFFLAME_AGENT");
	add_route(&route, PF_BINDIR, PF_PKGLIBDIR);
	if (chosen) {
		pf_strings_add(&places, "%s", chosen);
	} else {
		if (home) {
			pf_strings_add(&places, "%s/../lib/agent/.libs/" AGENT, home);
			pf_strings_add(&places, "%s%s/" AGENT, home, pf_buf_text(&route));
		}
		pf_strings_add(&places, "%s/" AGENT, PF_PKGLIBDIR);
	}
	if (places.failed || route.failed)
		pf_diag_nomem(&recorder->diag);
	recorder->library = pf_runtime_choose_library(&places);
}

/* The JVM splits its variable at white space outside quotes of either kind, and has no escapes. */
static void add_quoted(struct pf_buf *text, const char *option)
{
	if (!strpbrk(option, " \t\n\v\f\r'\"")) {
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

void pf_runtime_add_java_options(struct pf_strings *env, const struct pf_strings *options)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	pf_buf_add_string(&text, "-XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints");
	for (size_t i = 0; i < options->len; i++) {
		pf_buf_add_char(&text, ' ');
		add_quoted(&text, options->items[i]);
	}
	pf_strings_prepend(env, "JAVA_TOOL_OPTIONS", pf_buf_text(&text));
	env->failed |= text.failed || options->failed;
}

/* The walker's data is of use with any snapshots of the stack. */
static const char *agent_mode(const struct pf_recorder *recorder)
{
	return recorder->unwind == PF_UNWIND_FP ? "" : "vm,";
}

void pf_runtime_equip(struct pf_recorder *recorder, struct pf_strings *env)
{
	PF_AUTO_STRINGS struct pf_strings java = { 0 };
	const char *const *command = recorder->opts.command;
	if (pf_string_starts(pf_path_base(command[0]), "gradle") &&
	    !pf_runtime_has_argument(command, "--no-daemon"))
		pf_diag_note(&recorder->diag, "a Gradle daemon that runs already is not recorded; "
					      "add --no-daemon, or record the daemon with -p");
	/* JVMs before 17 cannot write a map at exit, and must still start. */
	pf_strings_add_words(&java, "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+DumpPerfMapAtExit");
	/* With DWARF, frame pointers are what is left on a JVM that the walker does not know. */
	if (recorder->unwind == PF_UNWIND_FP || recorder->unwind == PF_UNWIND_DWARF)
		pf_strings_add(&java, "-XX:+PreserveFramePointer");
	if (recorder->library)
		pf_strings_add(&java, "-agentpath:%s=%sdir=%s", recorder->library,
			       agent_mode(recorder), recorder->folder.path);
	pf_runtime_add_java_options(env, &java);
	/* The jitdump goes to the working directory; the map serves where that is read-only. */
	pf_strings_prepend(env, "NODE_OPTIONS",
			   "--perf-prof --perf-basic-prof --interpreted-frames-native-stack");
	/* Python 3.12 knows the first; later ones prefer the second, which gives a jitdump. */
	if (!pf_strings_get(env, "PYTHONPERFSUPPORT") &&
	    !pf_strings_get(env, "PYTHON_PERF_JIT_SUPPORT"))
		pf_strings_add_words(env, "PYTHONPERFSUPPORT=1", "PYTHON_PERF_JIT_SUPPORT=1");
}

static void warn(struct pf_recorder *recorder, struct pf_error *err, const char *effect)
{
	if (err)
		pf_diag_warn(&recorder->diag, "%s; %s", pf_error_message(err), effect);
	pf_error_destroy(err);
}

void pf_runtime_attach(struct pf_recorder *recorder)
{
	if (!recorder->library)
		return;
	PF_AUTO_FREE char *options =
		pf_string_format("%sdir=%s", agent_mode(recorder),
				 pf_attach_folder(recorder->pid, recorder->folder.path));
	struct pf_error *err = options ? pf_attach_load(recorder->pid, recorder->library, options) :
					 pf_error_nomem();
	recorder->attached = !err;
	warn(recorder, err, "whole Java stacks then need -XX:+PreserveFramePointer");
}

void pf_runtime_detach(struct pf_recorder *recorder)
{
	PF_AUTO_BUF struct pf_buf reply = { 0 };
	if (!pf_attach_is_jvm(recorder->pid))
		return;
	if (recorder->attached)
		warn(recorder, pf_attach_load(recorder->pid, recorder->library, "stop"),
		     "the agent goes on logging");
	else
		warn(recorder, pf_attach_command(recorder->pid, "Compiler.perfmap", &reply),
		     "Java frames will have no names");
}
