/* Getting JVMs, node and Python to tell of the code that they generate. */
#pragma once

#include "record/recorder.h"

/* Whether the command called @name is known to run a JVM. */
bool pf_runtime_is_java(const char *name);
/* Whether @word is among the arguments of @command. */
bool pf_runtime_has_argument(const char *const *command, const char *word);
/* The first of @places that a JVM can be told to load, for free(), or NULL. */
char *pf_runtime_choose_library(const struct pf_strings *places);
/* Sets recorder->library to our JVM agent, if it can be found. */
void pf_runtime_find_agent(struct pf_recorder *recorder);
/* Adds to @env what every runtime needs while perf records. */
void pf_runtime_equip(struct pf_recorder *recorder, struct pf_strings *env);
/* The same for a JVM that runs already. What fails here is a warning: perf can still record. */
void pf_runtime_attach(struct pf_recorder *recorder);
void pf_runtime_detach(struct pf_recorder *recorder);

/* Puts @options, and those that make inlined frames exact, before the user's JVM options in @env.
 */
void pf_runtime_add_java_options(struct pf_strings *env, const struct pf_strings *options);
