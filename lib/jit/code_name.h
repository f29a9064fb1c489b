/*
 * From the name that a JIT runtime gave a piece of code, in a perf map or a jitdump, to frames.
 * An annotation such as _[i] decides a frame's kind; without one, the name's origin and grammar do.
 */
#pragma once

#include "base/buf.h"
#include "jit/jit.h"

/* Who wrote a name. */
enum pf_code_origin {
	PF_ORIGIN_JVM,	 /* Also when it is not known: what no runtime's grammar fits is a stub. */
	PF_ORIGIN_OTHER, /* Known to be no JVM: names stay whole, and are compiled code. */
};

/* Zero it and fill in what you need. It serves any number of names, and then needs its deinit. */
struct pf_code_namer {
	pf_frame_fn *emit;
	void *context;
	const char *module;
	uint32_t details; /* enum pf_detail */
	enum pf_code_origin origin;
	bool is_no_jvm;	  /* The process is known to be none, whatever its names look like. */
	const char *file; /* If not NULL, the position of a name that is one frame. */
	uint32_t line;
	struct pf_buf scratch;
};

void pf_code_namer_deinit(struct pf_code_namer *namer);
/* Emits the frames of @name, outermost first: at least one. False when memory runs out. */
bool pf_code_namer_emit(struct pf_code_namer *namer, const char *name, size_t len);

enum pf_code_role pf_code_name_role(const char *name);
/* Whether only a JVM would write @name. One such name tells the origin of its whole file. */
bool pf_code_name_is_jvm(const char *name, size_t len);
/* Whether @path is a perf-PID.map or a jitted-PID-N.so, whose symbols are such names. */
bool pf_code_name_is_module(const char *path);
