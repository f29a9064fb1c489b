/*
 * Runtimes are set up through the environment, which reaches them behind any wrapper script. Our
 * options go before the user's, which so have the last word.
 */
#include "record/runtimes.h"

#include "jit/runtime_table.h"
#include "record/child.h"
#include "symbols/go_table.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

/* What a command runs in the end. */
struct program {
	char *path;	   /* NULL if it was not found. */
	char *interpreter; /* The path of the one that a script names, or NULL. */
};

static void program_deinit(struct program *program)
{
	free(program->path);
	free(program->interpreter);
}

/* Whether the file at @path is one of @names, perhaps with a version after it. */
static bool is_among(const char *path, const char *const *names)
{
	const char *base = path ? pf_path_base(path) : "";
	for (; names && *names; names++) {
		size_t len = strlen(*names);
		if (pf_string_starts(base, *names) &&
		    !base[len + strspn(base + len, "0123456789.")])
			return true;
	}
	return false;
}

static bool runs_another(const char *path)
{
	static const char *const wrappers[] = { "chrt",	   "env",     "ionice",	 "nice",   "nohup",
						"numactl", "prlimit", "setarch", "setsid", "stdbuf",
						"taskset", "time",    "timeout", NULL };
	return is_among(path, wrappers);
}

/* The first of @words that is a program and no wrapper such as env or timeout; for free(). */
static char *find_program(const char *const *words)
{
	for (bool wrapped = false; *words; words++) {
		PF_AUTO_FREE char *path = pf_program_find(*words);
		if (path ? !runs_another(path) : !wrapped)
			return PF_TAKE(path);
		wrapped = true;
	}
	return NULL;
}

static char *find_interpreter(const char *script)
{
	char line[256] = { 0 }, *rest;
	const char *words[8] = { 0 };
	PF_AUTO_CLOSE int fd = pf_file_open(script, NULL);
	if (fd < 0 || pf_file_read_at(fd, line, sizeof(line) - 1, 0) < 0 ||
	    !pf_string_starts(line, "#!"))
		return NULL;
	line[strcspn(line, "\n")] = '\0';
	for (size_t i = 0; i < PF_ARRAY_SIZE(words) - 1; i++)
		words[i] = strtok_r(i ? NULL : line + strlen("#!"), " \t\r", &rest);
	return find_program(words);
}

static struct program identify(const char *const *command)
{
	char *path = find_program(command);
	return (struct program){ path, path ? find_interpreter(path) : NULL };
}

static bool is_command_of(const struct pf_runtime *runtime, const struct program *program)
{
	return is_among(program->path, runtime->commands) ||
	       is_among(program->interpreter, runtime->commands);
}

static bool was_asked_for(const struct pf_runtime *runtime, const char *const *command,
			  const struct pf_strings *env)
{
	bool asked = !runtime->asking_option;
	for (; !asked && *command; command++)
		asked = pf_string_starts(*command, runtime->asking_option);
	for (size_t i = 0; !asked && i < PF_ARRAY_SIZE(runtime->asking_variables); i++) {
		const struct pf_runtime_setting *asking = &runtime->asking_variables[i];
		const char *value = asking->name ? pf_strings_get(env, asking->name) : NULL;
		asked = value && strstr(value, asking->value);
	}
	return asked;
}

static bool passes_trial(const struct pf_runtime *runtime, const struct program *program,
			 const struct pf_strings *env)
{
	const char *const own[] = { runtime->commands[0], NULL };
	PF_AUTO_FREE char *usual = pf_program_find(own[0]);
	const char *path = is_among(program->path, own)	       ? program->path :
			   is_among(program->interpreter, own) ? program->interpreter :
								 usual;
	PF_AUTO_CLOSE int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
	PF_AUTO_STRINGS struct pf_strings argv = { 0 };
	pf_strings_add_words(&argv, path);
	pf_strings_add_all(&argv, runtime->trial);
	if (!path || nowhere < 0 || argv.failed)
		return false;
	struct pf_child child = { 0 };
	struct pf_child_plan plan = { path,	      argv.items,	 env->items,
				      .helper = true, .log_fd = nowhere, .control_fd = nowhere };
	PF_CLEANUP(pf_error_cleanup) struct pf_error *err = pf_child_hold(&child, &plan);
	if (err)
		return false;
	int fault = pf_child_release(&child);
	pf_child_wait(&child, true);
	return !fault && !child.status;
}

static void add_setting(const struct pf_runtime_setting *setting, struct pf_strings *env)
{
	if (setting->is_list)
		pf_strings_prepend(env, setting->name, setting->value);
	else if (!pf_strings_get(env, setting->name) &&
		 !(setting->rival && pf_strings_get(env, setting->rival)))
		pf_strings_add(env, "%s=%s", setting->name, setting->value);
}

void pf_runtimes_add_settings(const char *const *command, struct pf_strings *env)
{
	PF_CLEANUP(program_deinit) struct program program = identify(command);
	for (const struct pf_runtime *runtime = pf_runtimes; runtime->name; runtime++) {
		if (runtime->commands &&
		    !(is_command_of(runtime, &program) && was_asked_for(runtime, command, env) &&
		      passes_trial(runtime, &program, env)))
			continue;
		for (size_t i = 0; i < PF_ARRAY_SIZE(runtime->settings); i++)
			if (runtime->settings[i].name)
				add_setting(&runtime->settings[i], env);
	}
}

/* Go's stacks outgrow a copy, and its runtime changes stacks, but it keeps frame pointers. */
static bool is_go(const char *path)
{
	PF_CLEANUP(pf_elf_cleanup) struct pf_elf *elf = NULL;
	struct pf_go_table table;
	return path && pf_elf_open(path, NULL, &elf) == PF_ELF_OPEN &&
	       (elf->header.e_machine == EM_X86_64 || elf->header.e_machine == EM_AARCH64) &&
	       pf_go_table_open(elf, &table);
}

static bool command_needs_frame_pointers(const char *const *command)
{
	PF_CLEANUP(program_deinit) struct program program = identify(command);
	for (const struct pf_runtime *runtime = pf_runtimes; runtime->name; runtime++)
		if (runtime->needs_frame_pointers && is_command_of(runtime, &program))
			return true;
	return is_go(program.path);
}

static bool process_needs_frame_pointers(uint32_t pid)
{
	char link[32], path[PATH_MAX] = { 0 };
	snprintf(link, sizeof(link), "/proc/%" PRIu32 "/exe", pid);
	const struct pf_runtime *runtime =
		readlink(link, path, sizeof(path) - 1) > 0 ? pf_runtime_of_module(path) : NULL;
	return runtime ? runtime->needs_frame_pointers : is_go(link);
}

enum pf_unwind pf_runtimes_choose_unwind(const char *const *command, uint32_t pid)
{
	bool by_chain = command ? command_needs_frame_pointers(command) :
				  pid && process_needs_frame_pointers(pid);
	return by_chain ? PF_UNWIND_FP : PF_UNWIND_DWARF;
}
