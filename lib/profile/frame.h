/* Frames: a name, a module, perhaps a source position, and the kind that its origin gave it. */
#pragma once

#include "base/util.h"
#include "perfflame.h"

#define PF_KIND_COUNT (PF_KIND_WAKER + 1)

enum pf_frame_flag {
	PF_FRAME_INLINED = 1 << 0,
	PF_FRAME_UNNAMED = 1 << 1,   /* The name is only "[module]" or "[unknown]". */
	PF_FRAME_ANNOTATED = 1 << 2, /* It came with a suffix, which folded output keeps. */
};

/* A frame as a source describes it. The strings are borrowed; module and file may be NULL. */
struct pf_frame_info {
	const char *name; /* Without a suffix. It may hold any byte. */
	size_t name_len;
	const char *module; /* The path of the binary, or what stands for it. */
	const char *file;   /* Set only when positions were asked for. */
	uint32_t line;
	uint8_t kind;  /* enum pf_kind */
	uint8_t flags; /* enum pf_frame_flag */
};

/* How a source hands over the frames of one address, outermost first. */
typedef void pf_frame_fn(void *context, const struct pf_frame_info *frame);

/* A frame in a profile. It is interned as bytes, so it has no padding. */
struct pf_frame {
	uint32_t name, module, file; /* String ids. */
	uint32_t line;
	uint16_t kind, flags;
};

static inline bool pf_kind_is_jit(unsigned int kind)
{
	return kind == PF_KIND_COMPILED || kind == PF_KIND_C1 || kind == PF_KIND_INTERPRETED;
}

/* Whether frames of @kind are code, as opposed to notes about a stack. */
static inline bool pf_kind_is_code(unsigned int kind)
{
	return kind != PF_KIND_LABEL && kind != PF_KIND_TRUNCATED && kind != PF_KIND_OFF_CPU;
}

/* "_[j]" and the like, or "". */
const char *pf_frame_suffix(const struct pf_frame *frame, enum pf_annotate annotate);
/* If the name ends in a suffix, takes it off, sets the kind and flags from it and returns true. */
bool pf_frame_parse_suffix(struct pf_frame_info *frame);
