/*
 * Gets our agent into the JVMs that perf records: through the environment of a command, or by
 * attaching to a JVM that runs already. The agent logs the code that a JVM generates.
 */
#pragma once

#include "base/diag.h"
#include "base/string_list.h"

/* What the JVMs of one recording are to do. All of it is borrowed. */
struct pf_jvm_plan {
	struct pf_diag *diag;
	const char *agent;  /* From pf_jvm_find_agent(), or NULL. */
	const char *folder; /* The recording's, as an absolute path. */
	enum pf_unwind unwind;
	enum pf_unwind asked;	    /* The user's choice, before pf_jvm_choose_unwind(). */
	const char *const *command; /* NULL if running processes are recorded. */
};

/* Whether the command called @name is known to run a JVM. */
bool pf_jvm_is_command(const char *name);
/* The first of @places that a JVM can be told to load, for free(), or NULL. */
char *pf_jvm_choose_library(const struct pf_strings *places);
/* The path of our agent, for free(), or NULL. */
char *pf_jvm_find_agent(struct pf_diag *diag);
/*
 * Checks plan->unwind, which the user chose, and settles it if it is PF_UNWIND_AUTO and @is_java
 * says that a JVM is what will be recorded.
 */
struct pf_error *pf_jvm_choose_unwind(struct pf_jvm_plan *plan, bool is_java);

/* Adds to @env what any JVM that @command starts needs while perf records. */
void pf_jvm_add_environment(const struct pf_jvm_plan *plan, const char *const *command,
			    struct pf_strings *env);

/* A running JVM that is being recorded. */
struct pf_jvm_attachment;

/*
 * Loads the agent into @pid. Call it before perf starts. NULL if the process is no JVM. What fails
 * here is a warning, as perf can still record.
 */
struct pf_jvm_attachment *pf_jvm_attach(const struct pf_jvm_plan *plan, uint32_t pid);
/* Call it now and then: in a container, it lets threads that end early keep their Java names. */
void pf_jvm_poll(struct pf_jvm_attachment *attachment);
/* Whether the agent logs. If not, only frame pointers lead through the JVM's code. */
bool pf_jvm_has_agent(const struct pf_jvm_attachment *attachment);
/*
 * Ends the log and brings it into the folder, or else has the JVM write a map. Removes what was put
 * in a container, and frees @attachment, which may be NULL.
 */
void pf_jvm_detach(struct pf_jvm_attachment *attachment);
