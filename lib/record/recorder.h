/* Inside a recorder: what its driver shares with the code for each profiler. */
#pragma once

#include "base/diag.h"
#include "record/child.h"
#include "record/jvm_agent.h"
#include "record/store.h"

/* One way to record. */
struct pf_backend {
	const char *name;
	/* Checks that it can record, before anything is changed. */
	struct pf_error *(*prepare)(struct pf_recorder *recorder);
	/* Sets up the environment of a command. */
	struct pf_error *(*equip)(struct pf_recorder *recorder, struct pf_strings *env);
	/* Starts on recorder->pid: a command that is still held, or the process to attach to. */
	struct pf_error *(*start)(struct pf_recorder *recorder);
	/* Is called every few milliseconds while it samples. May be NULL. */
	void (*tend)(struct pf_recorder *recorder);
	/* Ends the sampling. The process may be running or gone. */
	struct pf_error *(*stop)(struct pf_recorder *recorder);
	/* Completes the folder, once the command has ended. */
	struct pf_error *(*collect)(struct pf_recorder *recorder);
};

extern const struct pf_backend pf_perf_backend, pf_jfr_backend, pf_async_backend;

struct pf_recorder {
	struct pf_recorder_opts opts;
	const struct pf_backend *backend;
	struct pf_diag diag;
	struct pf_store folder;
	bool used;
	int signals[2]; /* A pipe, from pf_recorder_interrupt(). */

	char *program; /* The command's path, or NULL and why it cannot be run. */
	int program_errno;
	struct pf_child command;
	uint32_t pid;
	uint64_t alive_from; /* When the process started, in nanoseconds since the epoch. */

	enum pf_unwind unwind;		  /* What perf records for. */
	char *library;			  /* The agent that JVMs load, or NULL. */
	struct pf_jvm_attachment *jvm;	  /* The process, if it is a JVM that ran already. */
	bool attached;			  /* It has loaded the agent. */
	char *attached_file;		  /* The JFR file that it writes, as it sees the path. */
	struct pf_jvm_exchange *exchange; /* By which that file comes back. */
	char *perf_path;
	struct pf_child perf;
	uint64_t perf_from, perf_until; /* By pf_clock_now(). */
	bool perf_pinged;		/* So that the next ping waits for an answer. */
	int perf_log, perf_control;	/* Open from perf's start until it is stopped. */
};

static inline struct pf_jvm_plan pf_recorder_jvm_plan(struct pf_recorder *recorder)
{
	return (struct pf_jvm_plan){ &recorder->diag, recorder->library, recorder->folder.path,
				     recorder->unwind, recorder->opts.unwind };
}

static inline bool pf_recorder_off_cpu(const struct pf_recorder *recorder)
{
	return recorder->opts.flags & PF_READ_OFF_CPU;
}
