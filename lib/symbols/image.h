/* Inside a binary: the files and tables that all its readers share, and each reader's own part. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "symbols/go_calls.h"
#include "symbols/memo.h"
#include "symbols/search.h"
#include "symbols/symbol.h"

#include <elfutils/libdw.h>

/* What is loaded on first use. */
enum pf_image_part {
	PF_PART_FILES, /* The separate debug file or MiniDebugInfo, and Go's table. */
	PF_PART_SYMBOLS,
	PF_PART_STUBS,
	PF_PART_FUNCTIONS, /* Their ranges, from .eh_frame. */
	PF_PART_EH_FRAME,
	PF_PART_DEBUG_FRAME,
	PF_PART_INLINES,
	PF_PART_POSITIONS, /* Inlines once more, with the line tables. */
	PF_PART_COUNT,
};

struct pf_image {
	struct pf_elf *elf;
	const char *path; /* As recorded. */
	struct pf_search search;
	/*
	 * Guards the loading of the two parts that have inlines. It is taken after the next, or
	 * alone.
	 */
	pthread_mutex_t dwarf_lock;
	pthread_mutex_t lock; /* Guards all below. */
	unsigned int holders; /* Of the lock, which one thread may take several times. */
	/* A small one is loaded only under the lock, and may be closed while nobody holds that. */
	bool is_small, is_closed;
	unsigned int closings;
	struct pf_open_images *neighbours;
	bool loaded[PF_PART_COUNT];
	struct pf_memo memos[PF_PART_COUNT];
	struct pf_elf *debug, *mini, *package;
	bool can_fold; /* Its linker can fold twins. */
	bool sought_ada, has_ada;
	struct pf_go_table go; /* It never changes once a binary has been found. */
	struct pf_go_calls go_calls;
	struct pf_excuse excuse; /* For an address without a name. */
	struct pf_buf source;
	struct pf_ranges symbols, stubs, functions;
	struct pf_map names; /* Demangled, by the address of the symbol and the spelling. */
	struct pf_arena arena;
	Dwarf_CFI *eh_frame;
	struct pf_dwarf *debug_frame;
	struct pf_inlines *inlines, *positions;
};

struct pf_binary {
	struct pf_image *image;
	bool told[PF_PART_COUNT];
	bool told_of_unit;
};

/* Takes over @elf, even on failure. @path and what @search points to must outlive the image. */
struct pf_image *pf_image_create(struct pf_elf *elf, const char *path,
				 const struct pf_search *search);
void pf_image_destroy(struct pf_image *image);
/* Gives back its files and tables. Its ELF headers and segments stay. Hold the lock. */
void pf_image_close(struct pf_image *image);
/* A file that has changed since then is taken as empty, with a warning. */
void pf_image_reopen(struct pf_image *image);
/* Whether it defines or uses the run-time library of GNAT. Hold the lock. */
bool pf_image_has_ada(struct pf_image *image);
/* Loads @part if nobody has, and gives its warnings to a reader that has not heard them. */
void pf_binary_need(struct pf_binary *binary, enum pf_image_part part, struct pf_diag *diag);
/* Makes a binary of @elf, which it takes over, for a file that the caller has found and trusts. */
struct pf_binary_match pf_binary_adopt(struct pf_binary_cache *cache,
				       const struct pf_search *search, struct pf_elf *elf,
				       const char *path, struct pf_diag *diag);
