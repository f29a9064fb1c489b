/* A file that a JIT runtime wrote about its code: finding it, and reading it while it may grow. */
#pragma once

#include "base/cursor.h"
#include "base/file.h"
#include "jit/jit.h"

/* Larger side files are refused. */
#define PF_MAX_SIDE_FILE ((uint64_t)4 << 30)

/* A kind of side file is called PREFIX, a pid, SUFFIX. */
struct pf_side_name {
	const char *prefix, *suffix;
};

struct pf_side_file {
	const struct pf_jit_request *request;
	struct pf_diag *diag;
	char *path;	       /* NULL until it is found. */
	char *refusal;	       /* Why a file of the right name was not taken, or NULL. */
	int fd;		       /* Open from pf_side_file_find() to pf_side_file_close(). */
	uint64_t announced_at; /* When it was mapped, by the samples' clock. 0: unknown. */
	uint64_t size;
	struct pf_buf window;
	uint64_t window_offset;
	bool damaged;
};

/* The pid in @path if it is a side file called by @name, else 0. */
uint32_t pf_side_name_pid(const struct pf_side_name *name, const char *path);

/*
 * Seeks the process's file in --map-dir, beside the recording, at the @announced path, in the
 * process's own /tmp and in ours, and opens it. @announced may be NULL. @inner_pid, if not 0, is
 * the pid that the process has in its container.
 */
bool pf_side_file_find(struct pf_side_file *file, const struct pf_side_name *name,
		       const char *announced, uint32_t inner_pid);
/* Takes the size of an open file again, and tells whether it has grown. */
bool pf_side_file_grew(struct pf_side_file *file);
/*
 * Shows the bytes from @offset on, until the next call: at least @want of them, unless the file
 * ends first. It reads ahead, so small steps are cheap. The cursor has the host's byte order.
 */
struct pf_error *pf_side_file_view(struct pf_side_file *file, uint64_t offset, size_t want,
				   struct pf_cursor *ret);
/* Consumes @fault. A file's first becomes a warning with its path, or under --strict an error. */
void pf_side_file_damage(struct pf_side_file *file, struct pf_error *fault);
/* Gives up the descriptor and the window. */
void pf_side_file_close(struct pf_side_file *file);
void pf_side_file_deinit(struct pf_side_file *file);
