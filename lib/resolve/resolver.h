/* The state of one pass over a recording, shared by the files of this folder. */
#pragma once

#include "perfdata/header.h"
#include "resolve/resolve.h"
#include "resolve/tasks.h"
#include "resolve/tracepoint.h"
#include "resolve/unwind.h"
#include "symbols/kernel.h"

enum pf_module_type {
	PF_MODULE_FILE,
	PF_MODULE_ANONYMOUS, /* Memory without a file, where generated code lives. */
	PF_MODULE_KERNEL,
	PF_MODULE_DRIVER, /* A kernel module. */
	PF_MODULE_SYMBOL, /* Kernel code that the recording itself names: BPF, trampolines. */
};

/* Something that is mapped, as the recording identifies it. */
struct pf_module {
	enum pf_module_type type;
	const char *path;
	struct pf_build_id build_id;
	uint64_t start;		 /* Of its first mapping. */
	uint64_t recorded_until; /* See struct pf_binary_request. */
	uint32_t pid;		 /* The first process to map it. */
	bool by_inode; /* The kernel told it from other files of its name, but gave no build id. */
	bool searched;
	struct pf_binary_match match;
	struct pf_map sites; /* By file offset; in the kernel, by address. */
};

/* All that is known of one address. */
struct pf_site {
	uint64_t until;			/* From this time on, other code may be there. */
	struct pf_module *module;	/* NULL outside any mapping. */
	struct pf_binary *binary;	/* NULL unless a file that can be trusted holds it. */
	uint64_t address;		/* As the binary counts. */
	const struct pf_cfi_rule *rule; /* The unwinder's; NULL until it has been here. */
	uint32_t unnamed;		/* The cause, if it has no name. */
	uint32_t depth;
	uint32_t frames[]; /* At least one; innermost first. */
};

struct pf_cache_line {
	uint64_t address;
	uint32_t tag;
	uint32_t frame; /* If not 0, the site has just this named frame, for ever. */
	struct pf_site *site;
};

#define PF_CACHE_BITS 17

/*
 * Return addresses are few and used at every sample, so they have a cache in front of that one,
 * small enough to stay in the processor's own.
 */
struct pf_caller_line {
	uint64_t address;
	uint32_t tag, frame;
};

#define PF_CALLER_BITS 14

/* The stack of the current sample while it is put together. */
struct pf_trace {
	struct pf_ids frames;	     /* Leaf first. */
	uint32_t truncated, unnamed; /* Causes, as in struct pf_sample. */
	uint32_t cut; /* For --stitch: the outermost frame, if the stack outgrew its copy. */
};

struct pf_losses {
	uint64_t by_buffer;   /* LOST records. They name whichever event wrote next. */
	uint64_t by_counter;  /* The totals that perf reads at exit, which count the same loss. */
	uint64_t by_hardware; /* LOST_SAMPLES records of the kernel. */
};

struct pf_resolver {
	const struct pf_resolve_opts *where;
	const struct pf_reader_opts *opts;
	struct pf_search search;
	uint32_t details; /* enum pf_detail */
	const struct pf_header *header;
	struct pf_sink *sink;
	struct pf_profile *profile;
	struct pf_diag *diag;
	uint64_t file_time;		   /* When the input was last written; 0 for a live pipe. */
	uint64_t time;			   /* Of the current record. */
	PF_ARRAY(struct pf_losses) losses; /* By attr. */
	bool throttled;
	uint64_t naming_ns; /* Spent on addresses that were new, loading symbols included. */

	struct pf_tasks tasks;
	struct pf_intern module_keys;
	struct pf_intern named_paths; /* Of the modules, known by_inode, that have a binary. */
	bool told_replaced;
	PF_ARRAY(struct pf_module *) modules; /* By key id. */

	/* The kernel is a process of its own, with a module for addresses outside its mappings. */
	struct pf_process kernel;
	struct pf_module *kernel_module;
	struct pf_kernel_request kernel_request;
	struct pf_kernel *kernel_names;

	struct pf_cache_line *cache;
	struct pf_caller_line *callers;
	struct pf_site *nowhere; /* For addresses outside any mapping. */
	struct pf_map strays;	 /* The same by address, for --addrs. */
	struct pf_ids described; /* The frames of the site being made. */
	struct pf_arena arena;
	struct pf_trace trace;
	struct pf_unwinder unwinder;
	struct pf_stitcher *stitcher; /* NULL unless stacks are being stitched. */
	struct pf_offcpu *offcpu;     /* NULL unless waits are being measured. */
	struct pf_field_options fields;
};

/* ---- modules.c ---- */

/* Applies an MMAP or KSYMBOL record. */
struct pf_error *pf_resolver_map(struct pf_resolver *resolver, const struct pf_record *record);
struct pf_error *pf_modules_init(struct pf_resolver *resolver);
void pf_modules_deinit(struct pf_resolver *resolver);
/* These three load on first use. The last two give NULL, and tell the diag, without memory. */
struct pf_binary_match pf_resolver_binary(struct pf_resolver *resolver, struct pf_module *module);
struct pf_kernel *pf_resolver_kernel(struct pf_resolver *resolver);
struct pf_jit *pf_resolver_jit(struct pf_resolver *resolver, struct pf_process *process);

/* ---- sites.c ---- */

struct pf_error *pf_sites_init(struct pf_resolver *resolver);
struct pf_site *pf_resolver_fill(struct pf_resolver *resolver, struct pf_process *process,
				 uint64_t address);

static inline size_t pf_cache_index(uint32_t tag, uint64_t address, unsigned int bits)
{
	return (address + ((uint64_t)tag << 20)) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - bits);
}

static inline struct pf_cache_line *pf_resolver_line(const struct pf_resolver *resolver,
						     uint32_t tag, uint64_t address)
{
	return &resolver->cache[pf_cache_index(tag, address, PF_CACHE_BITS)];
}

/*
 * What is at @address now. For a caller's frame, give the return address less one. It is never
 * NULL, and lives as long as @process. Running out of memory goes to the diag.
 */
static inline struct pf_site *pf_resolver_site(struct pf_resolver *resolver,
					       struct pf_process *process, uint64_t address)
{
	const struct pf_cache_line *line = pf_resolver_line(resolver, process->tag, address);
	if (pf_likely(line->address == address && line->tag == process->tag &&
		      (line->frame || resolver->time < line->site->until)))
		return line->site;
	return pf_resolver_fill(resolver, process, address);
}

/* Adds the frames of @site to the trace, as the callers of those that it has. */
static inline void pf_resolver_push(struct pf_resolver *resolver, const struct pf_site *site)
{
	struct pf_ids *frames = &resolver->trace.frames;
	if (!pf_array_reserve(frames, frames->len + site->depth)) {
		pf_diag_nomem(resolver->diag);
		return;
	}
	if (!frames->len)
		resolver->trace.unnamed = site->unnamed;
	for (uint32_t i = 0; i < site->depth; i++)
		frames->items[frames->len++] = site->frames[i];
}

static inline uint32_t pf_resolver_cause(struct pf_resolver *resolver, enum pf_flaw flaw,
					 const char *module, const char *reason, const char *remedy)
{
	return pf_quality_cause(&resolver->profile->quality, flaw, module, reason, remedy);
}

/* ---- stack.c ---- */

/* Works out the stack of the sample @record into resolver->trace. */
struct pf_error *pf_resolver_trace(struct pf_resolver *resolver, struct pf_thread *thread,
				   const struct pf_record *record);
/* Turns the trace root first, and points @sample at it. */
void pf_resolver_attach_trace(struct pf_resolver *resolver, struct pf_sample *sample);
/* Puts @frame on top of a trace that is root first, and points @sample at it. */
struct pf_error *pf_resolver_add_leaf(struct pf_resolver *resolver, struct pf_sample *sample,
				      uint32_t frame);

/* ---- resolver.c ---- */

/* A sample with the time, thread and CPU of @record, a count of 1 and no stack. */
struct pf_sample pf_resolver_sample(struct pf_resolver *resolver, struct pf_thread *thread,
				    const struct pf_record *record);

/* ---- listing.c ---- */

struct pf_error *pf_resolver_write_maps(struct pf_resolver *resolver, struct pf_output *out);
