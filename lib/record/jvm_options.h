/*
 * Gives options to every JVM that a command may start, through the environment. Their versions are
 * not known, so no option may stop any JDK from 8 on, or displace one of the user's.
 */
#pragma once

#include "base/diag.h"
#include "base/string_list.h"

/* JVMs before 16 cannot write a map at exit, and must still start. A script may drop all else. */
#define PF_JVM_MAP_AT_EXIT \
	"-XX:+IgnoreUnrecognizedVMOptions -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit"

/* Whether @word is among the arguments of @command. */
bool pf_jvm_has_argument(const char *const *command, const char *word);
/*
 * Adds @options to @env, with those that make inlined frames exact. JDK 8 must know them all.
 * @for_newer, which may be NULL, goes only to the java command of JDK 9 and later.
 */
void pf_jvm_add_options(struct pf_strings *env, const char *const *command,
			const struct pf_strings *options, const char *for_newer,
			struct pf_diag *diag);
