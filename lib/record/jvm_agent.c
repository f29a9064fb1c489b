#include "record/jvm_agent.h"

#include "base/file.h"
#include "record/attach.h"

#define AGENT "libperfflame-agent.so"

#ifdef __x86_64__
#define CAN_WALK true
#else
#define CAN_WALK false
#endif

struct pf_jvm_attachment {
	struct pf_jvm_plan plan;
	uint32_t pid;
	bool has_agent;
};

bool pf_jvm_is_command(const char *name)
{
	static const char *const names[] = { "java", "gradle", "gradlew", "mvn",
					     "mvnw", "maven",  "sbt" };
	for (size_t i = 0; i < PF_ARRAY_SIZE(names); i++)
		if (strcmp(pf_path_base(name), names[i]) == 0)
			return true;
	return false;
}

static bool has_argument(const char *const *command, const char *word)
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

char *pf_jvm_choose_library(const struct pf_strings *places)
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

char *pf_jvm_find_agent(struct pf_diag *diag)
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
		pf_diag_nomem(diag);
	return pf_jvm_choose_library(&places);
}

struct pf_error *pf_jvm_choose_unwind(struct pf_jvm_plan *plan, bool is_java,
				      const char *const *command, bool off_cpu)
{
	bool can_walk = CAN_WALK && plan->agent;
	if ((plan->unwind == PF_UNWIND_VM || plan->unwind == PF_UNWIND_VMX) && !can_walk)
		return pf_error_create("--unwind vm needs %s; use --unwind fp",
				       CAN_WALK ? "the JVM agent, which was not found" : "x86-64");
	if (is_java && !plan->agent)
		pf_diag_warn(plan->diag,
			     "the JVM agent was not found, so inlined methods will be missing; "
			     "build perfflame with a JDK installed, or set PERFFLAME_AGENT");
	/* Every wait is in the C library, where a chain of frame pointers usually breaks. */
	bool chain_will_do =
		command && !off_cpu && !has_argument(command, "-XX:-PreserveFramePointer");
	if (is_java && plan->unwind == PF_UNWIND_AUTO)
		plan->unwind = can_walk && !chain_will_do ? PF_UNWIND_VM : PF_UNWIND_FP;
	return NULL;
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

void pf_jvm_add_options(struct pf_strings *env, const struct pf_strings *options)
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
static const char *agent_mode(const struct pf_jvm_plan *plan)
{
	return plan->unwind == PF_UNWIND_FP ? "" : "vm,";
}

void pf_jvm_add_environment(const struct pf_jvm_plan *plan, const char *const *command,
			    struct pf_strings *env)
{
	PF_AUTO_STRINGS struct pf_strings java = { 0 };
	if (pf_string_starts(pf_path_base(command[0]), "gradle") &&
	    !has_argument(command, "--no-daemon"))
		pf_diag_note(plan->diag, "a Gradle daemon that runs already is not recorded; "
					 "add --no-daemon, or record the daemon with -p");
	/* JVMs before 17 cannot write a map at exit, and must still start. */
	pf_strings_add_words(&java, "-XX:+IgnoreUnrecognizedVMOptions", "-XX:+DumpPerfMapAtExit");
	/* With DWARF, frame pointers are what is left on a JVM that the walker does not know. */
	if (plan->unwind == PF_UNWIND_FP || plan->unwind == PF_UNWIND_DWARF)
		pf_strings_add(&java, "-XX:+PreserveFramePointer");
	if (plan->agent)
		pf_strings_add(&java, "-agentpath:%s=%sdir=%s", plan->agent, agent_mode(plan),
			       plan->folder);
	pf_jvm_add_options(env, &java);
}

static void warn(struct pf_diag *diag, struct pf_error *err, const char *effect)
{
	if (err)
		pf_diag_warn(diag, "%s; %s", pf_error_message(err), effect);
	pf_error_destroy(err);
}

struct pf_jvm_attachment *pf_jvm_attach(const struct pf_jvm_plan *plan, uint32_t pid)
{
	if (!pf_attach_is_jvm(pid))
		return NULL;
	PF_AUTO_FREE char *options =
		pf_string_format("%sdir=%s", agent_mode(plan), pf_attach_folder(pid, plan->folder));
	struct pf_jvm_attachment *attachment = options ? malloc(sizeof(*attachment)) : NULL;
	if (!attachment) {
		pf_diag_nomem(plan->diag);
		return NULL;
	}
	struct pf_error *err = plan->agent ? pf_attach_load(pid, plan->agent, options) : NULL;
	*attachment = (struct pf_jvm_attachment){ *plan, pid, plan->agent && !err };
	warn(plan->diag, err, "whole Java stacks then need -XX:+PreserveFramePointer");
	return attachment;
}

bool pf_jvm_has_agent(const struct pf_jvm_attachment *attachment)
{
	return attachment->has_agent;
}

void pf_jvm_detach(struct pf_jvm_attachment *attachment)
{
	PF_AUTO_FREE struct pf_jvm_attachment *jvm = attachment;
	PF_AUTO_BUF struct pf_buf reply = { 0 };
	if (!jvm || !pf_attach_is_jvm(jvm->pid))
		return;
	if (jvm->has_agent)
		warn(jvm->plan.diag, pf_attach_load(jvm->pid, jvm->plan.agent, "stop"),
		     "the agent goes on logging");
	else
		warn(jvm->plan.diag, pf_attach_command(jvm->pid, "Compiler.perfmap", &reply),
		     "Java frames will have no names");
}
