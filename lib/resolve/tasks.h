/* The threads and processes of a recording, as they are at the time of the current record. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"
#include "perfdata/record.h"
#include "resolve/space.h"

/* One program in one process: an exec starts a new one. */
struct pf_process {
	uint32_t pid;
	uint32_t comm; /* A string id: the name of its main thread. */
	uint32_t tag;  /* Changes whenever addresses that were cached may mean something else. */
	size_t users;
	uint64_t serial;  /* Counts up in order of appearance. */
	uint64_t started; /* When it was forked; 0 if that was before the recording. */
	struct pf_space *space;
	PF_ARRAY(struct pf_mapping) history; /* All that it mapped; only for --print-maps. */
	struct pf_process *parent;	     /* If it is a fork of a process with generated code. */
	struct pf_jit *jit;		     /* NULL until it is needed. */
	struct pf_java *java;		     /* NULL unless it is a JVM whose stacks are walked. */
	struct pf_map jit_sites;	     /* By address. */
	struct pf_arena jit_arena;
};

struct pf_thread {
	uint32_t tid;
	uint32_t comm;	 /* A string id; 0 if the recording has not named it. */
	uint64_t serial; /* Tells it from another thread that had its tid. */
	bool exited;
	struct pf_process *process;
};

struct pf_grave {
	uint64_t serial, time;
	uint32_t tid;
};

/* A zeroed one is empty. */
struct pf_tasks {
	struct pf_map threads, processes; /* By tid and by pid. */
	struct pf_thread *recent;
	struct pf_space_pool spaces;
	PF_ARRAY(struct pf_grave) graves; /* Threads that have exited, from oldest_grave on. */
	size_t oldest_grave;
	uint64_t serial;
	uint32_t tag;
	bool keep_all; /* Keep every process, in the next list. */
	PF_ARRAY(struct pf_process *) all;
	size_t listed; /* Mappings in all their histories. */
};

void pf_tasks_deinit(struct pf_tasks *tasks);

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

static inline uint32_t pf_tasks_new_tag(struct pf_tasks *tasks)
{
	return ++tasks->tag;
}
