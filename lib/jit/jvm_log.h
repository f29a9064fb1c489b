/*
 * The log that the agent wrote for one JVM: its generated code and its methods, by address and
 * time. It is the state of pf_jvm_log_format.
 *
 * Reading needs the log to itself. Between reads, any number of threads may call the pf_jvm_find_
 * functions, whose answers depend on their arguments alone, while one thread describes addresses.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "jit/code_table.h"
#include "jit/jvm_format.h"
#include "jit/source.h"

/* Frames inlined at one address. HotSpot stops near 100. */
#define PF_JVM_MAX_INLINE 1024

struct pf_jvm_bytes {
	const uint8_t *data;
	size_t len;
};

/* The facts that hold for the whole JVM. */
struct pf_jvm_machine {
	uint64_t elf_machine;
	uint64_t flags; /* enum pf_jvm_machine_flag */
	uint64_t code_low, code_high;
	uint64_t call_return; /* Where Java code returns to the stub by which the VM called it. */
	/* In words below the frame pointer, of an interpreted frame and of that stub's frame. */
	uint64_t sender_sp_slot, method_slot, bytecode_slot, wrapper_slot;
	/* In bytes from the wrapper: the state of the thread's next older Java frame. */
	uint64_t anchor_sp, anchor_pc, anchor_fp;
};

struct pf_jvm_method {
	const char *holder, *file, *name, *descriptor;
	struct pf_jvm_bytes lines;
	uint64_t born; /* It did not run before this time, which may be 0. */
};

/* An address that a method had. */
struct pf_jvm_place {
	uint64_t address, bytecodes, size;
	uint64_t earliest, latest; /* It came there between these times. */
	uint32_t method;	   /* Methods are numbered from 1. */
	bool has_lines;		   /* The method's line table fits this version of it. */
};

/* A run of the log's places. */
struct pf_jvm_places {
	uint32_t first, count;
};

/* A frame of an inline chain. */
struct pf_jvm_scope {
	uint32_t parent; /* Scopes are numbered from 1; 0 is none. */
	uint32_t method, bytecode;
};

/* The instructions that end at an offset, and their innermost scope. */
struct pf_jvm_span {
	uint32_t end, scope;
};

/* The decoded scopes of a compiled method. */
struct pf_jvm_inlining {
	const struct pf_jvm_scope *scopes;
	size_t span_count;
	struct pf_jvm_span spans[];
};

/* A compiled method or a stub. Offsets count from start, and 0 stands for none. */
struct pf_jvm_code {
	uint64_t start;
	uint32_t size;
	uint32_t flags;	     /* enum pf_jvm_code_flag */
	uint32_t frame_size; /* In bytes, with the return address. */
	uint32_t frame_complete;
	struct pf_jvm_bytes excerpts;
	const char *name; /* Of a stub. NULL for a method, which has the rest. */
	uint32_t method, tier;
	uint32_t entry, stubs, deopt, deopt_handle;
	uint32_t original_pc; /* From the stack pointer: where deoptimization saves the pc. */
	bool is_overtaken;    /* Its place was reused before its unloading was logged. */
	uint64_t record;      /* Its offset in the log. */
	struct pf_jvm_bytes encoded;
	/* Few methods are ever asked about. The first thread to decode one publishes it here. */
	_Atomic(struct pf_jvm_inlining *) inlining;
};

/* A thread's name from a time on. */
struct pf_jvm_naming {
	uint32_t tid;	/* As the JVM sees it. */
	uint32_t event; /* enum pf_jvm_thread_event */
	uint64_t time, record;
	const char *name;
};

struct pf_jvm_thread {
	const char *name; /* NULL if the log does not tell. It lasts as long as the log. */
	uint64_t until;	  /* The answer holds until this time. */
};

struct pf_jvm_log {
	struct pf_jvm_machine machine;
	struct pf_diag *diag;
	const char *module; /* The file's name, which frames carry. */
	bool is_timed;	    /* The times below are of the samples' clock. */
	bool is_aligned;    /* They are only nearly so: shift was added to those in the file. */
	uint64_t shift;
	uint64_t mapping_delay; /* The most by which shift may be too large. */
	bool is_attached, is_stopped;
	bool has_machine; /* The JVM got as far as running Java. */
	uint64_t first_time, last_time;
	uint64_t offset;	/* Of the first record not read yet. */
	_Atomic uint32_t notes; /* A bit for each enum pf_jvm_note that was given. */
	PF_ARRAY(struct pf_jvm_method) methods;
	PF_ARRAY(struct pf_jvm_place) places; /* By address, and then by time. */
	struct pf_code_table codes;	      /* The values point at struct pf_jvm_code. */
	struct pf_map loaded; /* From a method's start to its index in codes, plus 1. */
	PF_ARRAY(struct pf_jvm_naming) namings; /* By tid, and then by time. */
	bool is_nested;		  /* The JVM had a pid namespace within the recorder's. */
	uint64_t pid;		  /* As the JVM sees it. */
	struct pf_map inner_tids; /* If so: from the recorder's tids to the JVM's. */
	struct pf_arena arena;
};

struct pf_jvm_match {
	struct pf_jvm_code *code; /* NULL if there is none, or if is_doubtful. */
	uint64_t until;		  /* The answer holds until this time. */
	bool is_doubtful;	  /* The address had two occupants, and the time does not tell. */
};

enum pf_jvm_note {
	PF_JVM_NOTE_COARSE,
	PF_JVM_NOTE_FRAME_POINTERS,
	PF_JVM_NOTE_UNTIMED,
	PF_JVM_NOTE_ALIGNED,
	PF_JVM_NOTE_EARLY,
	PF_JVM_NOTE_LATE,
	PF_JVM_NOTE_NO_WALKER,
	PF_JVM_NOTE_NO_LAYOUT,
};

static inline struct pf_jvm_code *pf_jvm_code_of(const struct pf_code *entry)
{
	return entry ? (struct pf_jvm_code *)(uintptr_t)entry->value : NULL;
}

/* The log of the process, or NULL if it left none. */
static inline struct pf_jvm_log *pf_jvm_log_of(struct pf_jit *jit)
{
	return pf_jit_state(jit, &pf_jvm_log_format);
}

/* ---- jvm_read.c: the functions of struct pf_jit_format ---- */

struct pf_error *pf_jvm_log_read(void *state, struct pf_side_file *file);
void pf_jvm_log_align(void *state, uint64_t mapped_at);
void pf_jvm_log_deinit(void *state);

/* ---- jvm_lookup.c ---- */

struct pf_jvm_match pf_jvm_find_code(const struct pf_jvm_log *log, uint64_t address, uint64_t time);
/* The first span of a compiled method that ends after @offset, or NULL. */
const struct pf_jvm_span *pf_jvm_find_span(const struct pf_jvm_log *log, struct pf_jvm_code *code,
					   uint64_t offset);
/* The scope of that @number, from a span of @code or from another scope. */
const struct pf_jvm_scope *pf_jvm_find_scope(const struct pf_jvm_code *code, uint32_t number);
/* The logged instructions of @code from @offset on. Their len is 0 if there are none. */
struct pf_jvm_bytes pf_jvm_find_bytes(const struct pf_jvm_code *code, uint64_t offset);
/* All the methods that ever had @address. */
struct pf_jvm_places pf_jvm_find_places(const struct pf_jvm_log *log, uint64_t address);
/* The one of @places that was there at @time, or NULL if that is not known for sure. */
const struct pf_jvm_place *pf_jvm_choose_place(const struct pf_jvm_log *log,
					       struct pf_jvm_places places, uint64_t time);
/* Is for the reader, once it has added places. */
void pf_jvm_sort_places(struct pf_jvm_log *log);

/* ---- jvm_threads.c ---- */

/* Java's name for the thread that the recording calls @tid. */
struct pf_jvm_thread pf_jvm_find_thread(const struct pf_jvm_log *log, uint32_t tid, uint64_t time);
/* The whole of a name of one of HotSpot's own threads that the kernel has cut, or NULL. */
const char *pf_jvm_complete_name(const char *comm);
/* Is for the reader, once it has added namings. */
void pf_jvm_sort_namings(struct pf_jvm_log *log);

/* ---- jvm_names.c ---- */

/* Tells the user, once. Any thread may call it. */
void pf_jvm_log_note(struct pf_jvm_log *log, enum pf_jvm_note note);
/* Emits the interpreted frame of the method at @place, which is at the index @bytecode. */
void pf_jvm_emit_interpreted(const struct pf_jvm_log *log, const struct pf_jvm_place *place,
			     uint32_t bytecode, struct pf_code_namer *namer);
