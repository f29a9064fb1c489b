/*
 * A JVM does not start with an option that it cannot carry out. These tell, from files alone, why
 * the JVM that @command is likeliest to start might not take one of ours, or else return NULL.
 */
#pragma once

#include "base/error.h"

/* It may have another root or user, and so be unable to open our files. */
struct pf_error *pf_jvm_check_files(const char *const *command);
/* It is for another machine than @library. */
struct pf_error *pf_jvm_check_library(const char *const *command, const char *library);
/* It lacks Flight Recorder. */
struct pf_error *pf_jvm_check_jfr(const char *const *command);
