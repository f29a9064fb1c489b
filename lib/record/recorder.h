/*
 * Recording: running a profiler on a command or on targets (targets.h), and leaving a folder that
 * stands alone (store.h, gather.h). recorder.c steers the course, and a *backend* drives one
 * profiler. This is what the two share.
 */
#pragma once

#include "base/diag.h"
#include "record/child.h"
#include "record/jvm_agent.h"
#include "record/store.h"
#include "record/targets.h"

/* One way to record. */
struct pf_backend {
	const char *name;
	/* Checks that it can record, before anything is changed. */
	struct pf_error *(*prepare)(struct pf_recorder *recorder);
	/* Sets up the environment of a command. */
	struct pf_error *(*set_up)(struct pf_recorder *recorder, struct pf_strings *env);
	/* Starts on the targets, or else on recorder->pid, a command that is still held. */
	struct pf_error *(*start)(struct pf_recorder *recorder);
	/* Is called every few milliseconds. False ends the recording. May be NULL. */
	bool (*poll)(struct pf_recorder *recorder);
	/* Ends the sampling. The process may be running or gone. */
	struct pf_error *(*stop)(struct pf_recorder *recorder);
	/* Completes the folder, once the command has ended. */
	struct pf_error *(*collect)(struct pf_recorder *recorder);
	/* Frees what is the backend's own. May be NULL. */
	void (*deinit)(struct pf_recorder *recorder);
};

extern const struct pf_backend pf_perf_backend, pf_jfr_backend, pf_async_backend;

struct pf_recorder {
	struct pf_recorder_opts opts;
	const struct pf_backend *backend;
	struct pf_diag diag;
	struct pf_store folder;
	char *name; /* Of the folder, as the user gave it. */
	struct pf_targets targets;
	bool used;
	int signals[2]; /* A pipe, from pf_recorder_interrupt(). */

	char *program; /* The command's path, or NULL and why it cannot be run. */
	int program_errno;
	struct pf_child command;
	uint32_t pid;		 /* The command, or else the first process that was named. */
	uint64_t samples, bytes; /* So far, if the backend knows. */

	enum pf_unwind unwind;		  /* What perf records for. */
	char *library;			  /* The agent that JVMs load, or NULL. */
	char *attached_file;		  /* The JFR file that it writes, as it sees the path. */
	struct pf_jvm_exchange *exchange; /* By which that file comes back. */
	struct pf_perf_session *perf;
};

static inline struct pf_jvm_plan pf_recorder_jvm_plan(struct pf_recorder *recorder)
{
	return (struct pf_jvm_plan){
		&recorder->diag,  recorder->library,	 recorder->folder.path,
		recorder->unwind, recorder->opts.unwind, recorder->opts.command
	};
}

static inline bool pf_recorder_off_cpu(const struct pf_recorder *recorder)
{
	return recorder->opts.flags & PF_READ_OFF_CPU;
}
