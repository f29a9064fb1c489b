/*
 * Names for the code that runtimes generate. A runtime tells of that code in a side file, which it
 * writes beside the recording: our JVM log, a jitdump, or perf-PID.map. It announces one by mapping
 * it, so that the recording has its path.
 *
 * A pf_jit is the generated code of one process, from the best side files that it left. One thread
 * at a time may use it.
 */
#pragma once

#include "base/cursor.h"
#include "base/diag.h"
#include "jit/runtime_table.h"
#include "profile/detail.h"
#include "profile/frame.h"

struct pf_jit;

/* What a recording knows of the process, and what is wanted of its side files. */
struct pf_jit_request {
	uint32_t pid;	    /* In the recorder's namespace. */
	const char *folder; /* The folder that holds the recording, or NULL. */
	/*
	 * When the process was alive, in ns since the epoch, to refuse another's files. 0: unknown.
	 */
	uint64_t alive_from, recorded_until;
	bool monotonic;	     /* The samples' times are CLOCK_MONOTONIC. */
	bool frame_pointers; /* The stacks come from frame pointers. */
	bool live;	     /* The recording is a pipe: side files may still grow. */
	bool strict;	     /* A damaged side file is an error. */
	const char *map_dir; /* A folder to search first, or NULL. Borrowed. */
	uint32_t details;    /* enum pf_detail */
};

/* What the name of a piece of code tells of its frame. */
enum pf_code_role {
	PF_CODE_ORDINARY,
	PF_CODE_PYTHON_TRAMPOLINE,
	PF_CODE_DOTNET_OSR,  /* It took over a running loop, and lies on the frame that had that. */
	PF_CODE_FIRST_FRAME, /* It has no caller. */
};

/* What is known of the code at an address, for unwinding it. */
struct pf_jit_code {
	uint64_t offset, size; /* Of the address in its piece of code, and of that piece. */
	enum pf_code_role role;
	struct pf_cursor eh_frame; /* From a jitdump, or empty. It lives as long as the pf_jit. */
};

struct pf_jit_answer {
	bool named;
	/* The answer holds for this address until this time; UINT64_MAX: for ever. */
	uint64_t until;
	/* If it is not named: why, and what to do. They live as long as the pf_jit. */
	const char *reason, *remedy;
	struct pf_jit_code code;
	/* Only a perf map tells these: the neighbours that have the same frames, at any time. */
	struct pf_extent extent;
	bool is_timeless;
};

/* Reads nothing yet, and copies @request. @diag must outlive it. */
struct pf_error *pf_jit_create(const struct pf_jit_request *request, struct pf_diag *diag,
			       struct pf_jit **ret);
void pf_jit_destroy(struct pf_jit *jit);

/* Tells which runtime the process has mapped, which decides its remedies and how names are read. */
void pf_jit_set_runtime(struct pf_jit *jit, const struct pf_runtime *runtime);

/* Whether a mapping of @path is how a runtime announces a side file, such as jit-123.dump. */
bool pf_jit_is_announcement(const char *path);
/*
 * Tells of such a mapping, made at @time, or before the recording if that is 0. Its name may hold
 * the pid that the process has in its container.
 */
void pf_jit_announce(struct pf_jit *jit, const char *path, uint64_t time);

/*
 * Emits the frames at @address as of @time, outermost first, with their kind and module. For a
 * caller's frame @address is the return address less one.
 */
struct pf_jit_answer pf_jit_describe(struct pf_jit *jit, uint64_t address, uint64_t time,
				     pf_frame_fn *emit, void *context);

/* Whether the process has any side file. */
bool pf_jit_has_files(struct pf_jit *jit);
/* For --print-maps: the side file in use, or why there is none. */
const char *pf_jit_source(struct pf_jit *jit);
