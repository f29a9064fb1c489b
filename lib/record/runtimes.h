/* Applying jit/runtime_table.h to what is recorded. JVMs have jvm_agent.h. */
#pragma once

#include "base/string_list.h"
#include "perfflame.h"

/* Adds to @env, the environment of @command, what makes runtimes tell of their code. */
void pf_runtimes_add_settings(const char *const *command, struct pf_strings *env);
/*
 * How best to unwind @command or, if that is NULL, the process @pid, which may be 0: by frame
 * pointers for Go and Erlang, else by DWARF.
 */
enum pf_unwind pf_runtimes_choose_unwind(const char *const *command, uint32_t pid);
