#include "record/jvm_agent.h"

#include "base/file.h"
#include "base/map.h"
#include "folder/folder.h"
#include "jit/jvm_format.h"
#include "jit/process.h"
#include "record/attach.h"
#include "record/jvm_check.h"
#include "record/jvm_options.h"
#include "record/jvm_root.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/statvfs.h>

#define AGENT "libperfflame-agent.so"

#define POLL_NS (PF_NS_PER_S / 4)

#if defined(__x86_64__) || defined(__aarch64__)
#define CAN_WALK true
#else
#define CAN_WALK false
#endif

struct pf_jvm_attachment {
	struct pf_jvm_plan plan;
	uint32_t pid;
	struct pf_jvm_exchange *exchange;
	char *agent;	/* As the JVM sees the path. NULL unless it has loaded it. */
	int log;	/* If that is not in the recording's folder; else -1. */
	bool is_nested; /* It has other pids than we see. */
	struct pf_map inner_tids;
	uint64_t polled_at;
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
	for (size_t i = 0; i < places->len; i++) {
		PF_AUTO_FREE char *path = realpath(places->items[i], NULL);
		struct statvfs mount;
		/* A JVM takes the first '=' for the end of the path. */
		if (path && access(path, R_OK) == 0 && !strchr(path, '=') &&
		    statvfs(path, &mount) == 0 && !(mount.f_flag & ST_NOEXEC))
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

/* Why the JVM that is to be recorded cannot have the agent, or NULL. */
static struct pf_error *check_agent(const struct pf_jvm_plan *plan)
{
	if (!plan->agent)
		return pf_error_create("the JVM agent was not found");
	return plan->command ? pf_jvm_check_library(plan->command, plan->agent) : NULL;
}

struct pf_error *pf_jvm_choose_unwind(struct pf_jvm_plan *plan, bool is_java)
{
	bool wants_walk = plan->unwind == PF_UNWIND_VM || plan->unwind == PF_UNWIND_VMX;
	if (wants_walk && !CAN_WALK)
		return pf_error_create("--unwind vm needs x86-64 or aarch64; use --unwind fp");
	PF_CLEANUP(pf_error_cleanup) struct pf_error *obstacle = check_agent(plan);
	if (wants_walk && obstacle)
		return pf_error_create("--unwind vm needs the JVM agent, but %s; use --unwind fp",
				       pf_error_message(obstacle));
	if (is_java && obstacle)
		pf_diag_warn(
			plan->diag, "%s, so inlined methods will be missing; %s",
			pf_error_message(obstacle),
			plan->agent ?
				"set PERFFLAME_AGENT to an agent that was built for it" :
				"build perfflame with a JDK installed, or set PERFFLAME_AGENT");
	if (is_java && plan->unwind == PF_UNWIND_AUTO)
		plan->unwind = CAN_WALK && !obstacle ? PF_UNWIND_VM : PF_UNWIND_FP;
	return NULL;
}

void pf_jvm_add_environment(const struct pf_jvm_plan *plan, const char *const *command,
			    struct pf_strings *env)
{
	PF_AUTO_STRINGS struct pf_strings java = { 0 };
	if (pf_string_starts(pf_path_base(command[0]), "gradle") &&
	    !pf_jvm_has_argument(command, "--no-daemon"))
		pf_diag_note(plan->diag, "a Gradle daemon that runs already is not recorded; "
					 "add --no-daemon, or record the daemon with -p");
	/* Frame pointers are what is left on a JVM that the walker does not know. */
	if (plan->asked != PF_UNWIND_VM && plan->asked != PF_UNWIND_VMX)
		pf_strings_add(&java, "-XX:+PreserveFramePointer");
	/* A JVM that starts without the agent is attached to, which cannot stop it. */
	PF_CLEANUP(pf_error_cleanup)
	struct pf_error *obstacle = check_agent(plan) ?: pf_jvm_check_files(command);
	if (!obstacle)
		pf_strings_add(&java, "-agentpath:%s=dir=%s", plan->agent, plan->folder);
	pf_jvm_add_options(env, command, &java, PF_JVM_MAP_AT_EXIT, plan->diag);
}

static void warn(struct pf_diag *diag, struct pf_error *err, const char *effect)
{
	if (err)
		pf_diag_warn(diag, "%s; %s", pf_error_message(err), effect);
	pf_error_destroy(err);
}

static void name_log(char name[NAME_MAX], uint32_t pid)
{
	snprintf(name, NAME_MAX, PF_JVM_LOG_PREFIX "%" PRIu32 PF_JVM_LOG_SUFFIX, pid);
}

static struct pf_error *load_agent(struct pf_jvm_attachment *jvm)
{
	PF_AUTO_FREE char *agent = NULL;
	const char *folder;
	char name[NAME_MAX];
	uint32_t inner_pid = pf_process_inner_pid(jvm->pid);
	PF_TRY(pf_jvm_exchange_create(jvm->pid, &jvm->exchange));
	PF_TRY(pf_jvm_exchange_offer(jvm->exchange, jvm->plan.agent, &agent));
	PF_TRY(pf_jvm_exchange_choose(jvm->exchange, jvm->plan.folder, &folder));
	PF_AUTO_FREE char *options = pf_string_format("dir=%s", folder);
	PF_TRY(options ? pf_attach_load(jvm->pid, agent, options) : pf_error_nomem());
	jvm->agent = PF_TAKE(agent);
	jvm->is_nested = inner_pid != jvm->pid;
	/* Once it is open, the log outlives the container. */
	name_log(name, inner_pid);
	if (folder != jvm->plan.folder &&
	    (jvm->log = pf_jvm_exchange_open(jvm->exchange, name)) < 0)
		return pf_error_system(errno, "cannot open %s/%s of process %" PRIu32, folder, name,
				       jvm->pid);
	return NULL;
}

struct pf_jvm_attachment *pf_jvm_attach(const struct pf_jvm_plan *plan, uint32_t pid)
{
	if (!pf_attach_is_jvm(pid))
		return NULL;
	struct pf_jvm_attachment *jvm = malloc(sizeof(*jvm));
	if (!jvm) {
		pf_diag_nomem(plan->diag);
		return NULL;
	}
	*jvm = (struct pf_jvm_attachment){ *plan, pid, .log = -1 };
	if (plan->agent)
		warn(plan->diag, load_agent(jvm),
		     "whole Java stacks then need -XX:+PreserveFramePointer");
	pf_jvm_poll(jvm);
	return jvm;
}

/* The agent cannot know the tids by which perf knows its threads. */
static void list_threads(struct pf_jvm_attachment *jvm)
{
	PF_AUTO_STRINGS struct pf_strings tids = { 0 };
	char path[32];
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/task", jvm->pid);
	pf_error_destroy(pf_dir_list(path, "[0-9]*", &tids));
	for (size_t i = 0; i < tids.len; i++) {
		uint32_t tid = strtoul(tids.items[i], NULL, 10);
		uint64_t inner =
			pf_map_get(&jvm->inner_tids, tid) ?: pf_process_status(tid, "NSpid:", 10);
		if (inner && !pf_map_set(&jvm->inner_tids, tid, inner))
			pf_diag_nomem(jvm->plan.diag);
	}
	jvm->polled_at = pf_clock_now();
}

void pf_jvm_poll(struct pf_jvm_attachment *attachment)
{
	if (attachment && attachment->is_nested &&
	    pf_clock_now() - attachment->polled_at >= POLL_NS)
		list_threads(attachment);
}

bool pf_jvm_has_agent(const struct pf_jvm_attachment *attachment)
{
	return attachment->agent;
}

/* The tids go before the agent's records, as a JVM that was killed may have cut its last one. */
static void add_tids(const struct pf_jvm_attachment *jvm, struct pf_buf *records)
{
	PF_AUTO_BUF struct pf_buf fields = { 0 };
	for (size_t i = 0; i < jvm->inner_tids.cap; i++) {
		const struct pf_map_slot *slot = &jvm->inner_tids.slots[i];
		if (!slot->value)
			continue;
		pf_buf_truncate(&fields, 0);
		pf_buf_add_varint(&fields, 0);
		pf_buf_add_varint(&fields, slot->value);
		pf_buf_add_varint(&fields, slot->key);
		pf_buf_add_varint(records, PF_JVM_OUTER_TID);
		pf_buf_add_varint(records, fields.len);
		pf_buf_add(records, pf_buf_text(&fields), fields.len);
	}
	records->failed |= fields.failed;
}

static struct pf_error *fetch_log(const struct pf_jvm_attachment *jvm)
{
	PF_AUTO_BUF struct pf_buf head = { 0 };
	char name[NAME_MAX], header[PF_JVM_MAGIC_LEN + 1];
	name_log(name, jvm->pid);
	if (pf_file_read_at(jvm->log, header, sizeof(header), 0) != sizeof(header))
		return pf_error_create("process %" PRIu32 " left an empty log", jvm->pid);
	pf_buf_add(&head, header, sizeof(header));
	add_tids(jvm, &head);
	PF_AUTO_FREE char *path = pf_string_format("%s/%s", jvm->plan.folder, name);
	return path && !head.failed ? pf_jvm_exchange_fetch(jvm->log, sizeof(header), &head, path) :
				      pf_error_nomem();
}

void pf_jvm_detach(struct pf_jvm_attachment *attachment)
{
	PF_AUTO_FREE struct pf_jvm_attachment *jvm = attachment;
	PF_AUTO_BUF struct pf_buf reply = { 0 };
	if (!jvm)
		return;
	bool is_running = pf_attach_is_jvm(jvm->pid);
	if (is_running && jvm->is_nested)
		list_threads(jvm);
	if (is_running && jvm->agent)
		warn(jvm->plan.diag, pf_attach_load(jvm->pid, jvm->agent, "stop"),
		     "the agent goes on logging");
	else if (is_running)
		warn(jvm->plan.diag, pf_attach_command(jvm->pid, "Compiler.perfmap", &reply),
		     "Java frames will have no names");
	if (jvm->log >= 0)
		warn(jvm->plan.diag, fetch_log(jvm), "Java frames will have no names");
	pf_fd_cleanup(&jvm->log);
	pf_jvm_exchange_destroy(jvm->exchange);
	pf_map_deinit(&jvm->inner_tids);
	free(jvm->agent);
}
