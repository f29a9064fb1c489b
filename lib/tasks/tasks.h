/* The threads and processes of a recording, as they are at the time of the current record. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"
#include "perfdata/record.h"
#include "tasks/space.h"

#include <stdatomic.h>

/* One program in one process: an exec starts a new one. */
struct pf_process {
	/* These do not change once a batch can reach it. */
	uint32_t pid;
	uint64_t serial;	   /* Counts up in order of appearance. */
	uint64_t started;	   /* When it was forked; 0 if that was before the recording. */
	struct pf_process *parent; /* If it is a fork of a process that may have generated code. */
	struct pf_generated *generated; /* For the resolver to set. */

	/* Set as it maps the runtime, and so before that has generated any code. */
	_Atomic(const struct pf_runtime *) runtime;
	/* The first thing that it mapped. Set before any sample can be in that. */
	_Atomic(const struct pf_module *) program;

	_Atomic(bool) may_have_jvm_log; /* It is set while no worker runs. */

	/* The rest is for the thread that follows the records. */
	uint32_t comm;			   /* A string id: the name of its main thread. */
	uint64_t version, epoch;	   /* See struct pf_snapshot. */
	bool is_sampled, is_space_sampled; /* A batch may refer to it, and to its present space. */
	uint64_t first_batch;		   /* The number of the batch that had its first sample. */
	struct pf_process *next_retired;
	size_t users;
	bool may_generate_code; /* It has mapped something other than a file with a build id. */
	struct pf_space *space;
	PF_ARRAY(struct pf_mapping) history; /* All that it mapped; only for --print-maps. */
};

struct pf_thread {
	uint32_t tid;
	uint32_t comm;	       /* A string id; 0 if the recording has not named it. */
	uint64_t serial;       /* Tells it from another thread that had its tid. */
	uint32_t scheduler_id; /* Its id in sched_switch's fields; 0 until one was seen. */
	bool exited;
	struct pf_process *process;
};

struct pf_exit_note {
	uint64_t serial, time;
	uint32_t tid;
};

/* What has ended or changed, but may still be referred to by a batch. A zeroed one is empty. */
struct pf_retired {
	PF_ARRAY(struct pf_space *) spaces;
	struct pf_process *processes;
};

/* Set destroy_generated, and zero the rest. */
struct pf_tasks {
	struct pf_map threads, processes; /* By tid and by pid. */
	struct pf_thread *recent;
	struct pf_process kernel;
	struct pf_space_pool spaces;
	/* Of the threads that are still known, from oldest_exit on. */
	PF_ARRAY(struct pf_exit_note) exits;
	size_t oldest_exit;
	struct pf_retired retired;
	uint64_t batches;      /* How many have been filled. */
	uint64_t last_sampled; /* The latest time of any sample so far. */
	uint64_t serial;
	void (*destroy_generated)(struct pf_generated *generated); /* Accepts NULL. */
	bool keep_all; /* Keep every process, in the next list. */
	PF_ARRAY(struct pf_process *) all;
	size_t listed; /* Mappings in all their histories. */
};

void pf_tasks_deinit(struct pf_tasks *tasks);
/* Frees them, and leaves @retired empty. */
void pf_tasks_free_retired(struct pf_tasks *tasks, struct pf_retired *retired);
/* As pf_space_map(), in the space of @process. */
struct pf_error *pf_tasks_map(struct pf_tasks *tasks, struct pf_process *process,
			      struct pf_mapping mapping);

/* Each call that returns a thread gives NULL when memory runs out. */

/* Finds the thread, or makes up one that the recording never introduced. */
struct pf_thread *pf_tasks_thread(struct pf_tasks *tasks, uint32_t pid, uint32_t tid);
struct pf_thread *pf_tasks_fork(struct pf_tasks *tasks, const struct pf_record *record);
/* Gives the thread a new, empty process. */
struct pf_thread *pf_tasks_exec(struct pf_tasks *tasks, const struct pf_record *record);
/* The thread stays known for a while, since samples of its last moments may follow. */
struct pf_thread *pf_tasks_exit(struct pf_tasks *tasks, const struct pf_record *record);

/* Adds to the history of @process, if histories are kept. False without memory. */
bool pf_tasks_list(struct pf_tasks *tasks, struct pf_process *process,
		   const struct pf_mapping *mapping);
