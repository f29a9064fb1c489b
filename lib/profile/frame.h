/*
 * Frames: a name, a module, perhaps a source position, and the kind that its origin gave it.
 *
 * A read gives a frame only what will be shown. A frame at full detail has all that any option
 * could show: its name and its signature, its position, its module's build id and its offset there.
 * A view of it is the frame that a read with the given options would have made.
 */
#pragma once

#include "base/buf.h"
#include "perfflame.h"

#define PF_KIND_COUNT (PF_KIND_WAKER + 1)

enum pf_frame_flag {
	PF_FRAME_INLINED = 1 << 0,
	PF_FRAME_UNNAMED = 1 << 1,   /* The name is only "[module]" or "[unknown]". */
	PF_FRAME_ANNOTATED = 1 << 2, /* It came with a suffix, which folded output keeps. */
	/* The rest only at full detail. */
	PF_FRAME_OUTERMOST = 1 << 3, /* It is marked as inlined, but nothing is known to hold it. */
	PF_FRAME_IN_FILE = 1 << 4,   /* Its binary was missing, so its offset is one in the file. */
	PF_FRAME_OFFSET = 1 << 5,    /* It has one. */
};

/* How many bytes below and above an address are known to have the same frames. It may be none. */
struct pf_extent {
	uint32_t below, above;
};

/* What the symbol table alone says of an address. */
struct pf_symbol_name {
	const char *name, *signature; /* NULL if no symbol covers it. */
	uint64_t start;		      /* In that case, the address that --addrs shows. */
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
	/*
	 * At full detail: the name as --signatures spells it. It may be empty if that is the same.
	 */
	const char *signature;
	size_t signature_len;
	struct pf_extent extent; /* Only in the outermost frame of an address. */
	/* At full detail, if DWARF has chosen the outermost frame's name; else NULL. */
	const struct pf_symbol_name *by_symbols;
};

/* How a source hands over the frames of one address, outermost first. */
typedef void pf_frame_fn(void *context, const struct pf_frame_info *frame);

/* A frame in a profile. It is interned as bytes, so it has no padding. */
struct pf_frame {
	uint32_t name, module, file; /* String ids. */
	uint32_t line;
	uint16_t kind, flags;
	/* Only at full detail. Of the frames at one address, just the outermost has the offset. */
	uint32_t signature; /* A string id; 0 if it is the name. See also pf_frame_unnamed(). */
	uint32_t build_id;  /* A string id, in hexadecimal. */
	/*
	 * The id of the frame that a read which opens no DWARF makes in its place; 0 if that is it.
	 */
	uint32_t by_symbols;
	uint64_t offset;
};

/* Names @frame by the first @name_len bytes of @text. Any that follow are its signature. */
static inline void pf_frame_set_names(struct pf_frame_info *frame, const struct pf_buf *text,
				      size_t name_len)
{
	frame->name = pf_buf_text(text);
	frame->name_len = name_len;
	frame->signature = frame->name + name_len;
	frame->signature_len = text->len - name_len;
}

static inline bool pf_kind_is_jit(unsigned int kind)
{
	return kind == PF_KIND_COMPILED || kind == PF_KIND_C1 || kind == PF_KIND_INTERPRETED;
}

/* Whether frames of @kind are code, as opposed to notes about a stack. */
static inline bool pf_kind_is_code(unsigned int kind)
{
	return kind != PF_KIND_LABEL && kind != PF_KIND_TRUNCATED && kind != PF_KIND_OFF_CPU;
}

/* Whether the code of @frame lies within that of its caller. */
static inline bool pf_frame_has_host(const struct pf_frame *frame)
{
	return (frame->flags & (PF_FRAME_INLINED | PF_FRAME_OUTERMOST)) == PF_FRAME_INLINED;
}

/* "_[j]" and the like, or "". */
const char *pf_frame_suffix(const struct pf_frame *frame, enum pf_annotate annotate);
/* If the name ends in a suffix, takes it off, sets the kind and flags from it and returns true. */
bool pf_frame_parse_suffix(struct pf_frame_info *frame);
