/*
 * Finding the ELF file that a recording ran, and naming addresses in it.
 *
 * A binary is one reader's handle on such a file. Its image is what all readers of the file share:
 * symbols, DWARF, call-frame information and Go's table. An address is as the file's symbols count;
 * an offset is a place in the file. A debug file has the symbols and DWARF that were stripped from
 * a binary. A chain is the frames at one address: a function and the calls inlined into it.
 *
 * Everything is loaded on first use. Binaries live in a cache that many readers and threads can
 * share: each has a lock, which the calls here take, because libdw's handles allow one user at a
 * time.
 */
#pragma once

#include "base/build_id.h"
#include "base/diag.h"
#include "profile/detail.h"
#include "profile/frame.h"
#include "symbols/inode.h"

struct pf_binary_cache;
struct pf_binary;

/* Where files are sought, besides the usual places. Zero means nowhere else. */
struct pf_search {
	const char *symfs;	       /* A root for the recorded paths. */
	const char *const *debug_dirs; /* Ends in NULL. */
	bool debuginfod;
};

/* What a recording knows of one mapped file. */
struct pf_binary_request {
	const char *path; /* As recorded, less any " (deleted)"; or "[vdso]". */
	struct pf_build_id build_id;
	/*
	 * Without a build id, a file modified later (ns since the epoch) is refused. 0: no check.
	 */
	uint64_t recorded_until;
	uint32_t pid;	    /* A process that had it mapped; it may still run, in a container. */
	const char *folder; /* The folder that holds the recording, or NULL. */
	/* Of the recorded kernel, or NULL: vouches for a vdso without an id. */
	const char *os_release;
	bool is_32_bit; /* The process is, as a vdso below 4 GiB shows. Needed only for the vdso. */
	const char *hostname;  /* Of the recorded machine, or NULL. */
	struct pf_inode inode; /* Zero if the mapping had a build id in its place. */
	uint64_t mapped_at;    /* By the samples' clock; 0 if that was before the recording. */
	bool is_id_by_path; /* perf looked the build id up afterwards, perhaps in another file. */
};

#define PF_REASON_STRIPPED "it is stripped"

/* The strings live as long as the cache. */
struct pf_binary_match {
	struct pf_binary *binary; /* NULL if no file can be trusted. */
	/* Why addresses in it have no name, or else why some may have none; and what to do. */
	const char *reason, *remedy;
};

struct pf_error *pf_binary_cache_create(struct pf_binary_cache **ret);
void pf_binary_cache_destroy(struct pf_binary_cache *cache);
/*
 * Frees the binaries that nobody has found during the last @keep calls of this, with their strings.
 * No reader may live through more than @keep of them.
 */
void pf_binary_cache_age(struct pf_binary_cache *cache, uint64_t keep);

/*
 * Looks where @search says and in the usual places. Warns of a file that is there but is not the
 * one recorded. Running out of memory goes to @diag. Each call gives a new binary, which repeats no
 * warning: a reader should ask once for each file.
 */
struct pf_binary_match pf_binary_find(struct pf_binary_cache *cache, const struct pf_search *search,
				      const struct pf_binary_request *request,
				      struct pf_diag *diag);

/* Loads what naming with @details will need. Other threads can unwind while the DWARF loads. */
void pf_binary_preload(struct pf_binary *binary, uint32_t details, struct pf_diag *diag);

/* Converts a file offset to the address that the file's symbols and DWARF use. */
bool pf_binary_address(const struct pf_binary *binary, uint64_t offset, uint64_t *address);

/*
 * Emits the frames at @address, outermost first, with the PF_DETAIL_ bits in @details.
 * They are PF_KIND_NATIVE and have no module. False if it has no name.
 */
bool pf_binary_describe(struct pf_binary *binary, uint64_t address, uint32_t details,
			struct pf_diag *diag, pf_frame_fn *emit, void *context);

/*
 * How far around @address, which the call above has found no name for, none is known to have one.
 */
struct pf_extent pf_binary_unnamed_extent(struct pf_binary *binary, uint64_t address,
					  uint32_t details, struct pf_diag *diag);

/* For --print-maps: which files and tables give the names. Lives as long as the binary. */
const char *pf_binary_source(struct pf_binary *binary, struct pf_diag *diag);

/* Its len is 0 if the file has none. */
struct pf_build_id pf_binary_build_id(const struct pf_binary *binary);
/* The ELF header's e_machine. */
unsigned int pf_binary_machine(const struct pf_binary *binary);
/* Copies @len bytes of the loaded image at @address. False if the file does not have them. */
bool pf_binary_read(struct pf_binary *binary, uint64_t address, void *bytes, size_t len);
/* The range of the symbol that holds @address. */
bool pf_binary_function(struct pf_binary *binary, uint64_t address, struct pf_diag *diag,
			uint64_t *start, uint64_t *end);
/* The start of the function that .eh_frame says holds @address, or else @address itself. */
uint64_t pf_binary_unnamed_start(struct pf_binary *binary, uint64_t address, struct pf_diag *diag);
/* The ELF header's e_entry. */
uint64_t pf_binary_entry(const struct pf_binary *binary);

bool pf_binary_is_go(const struct pf_binary *binary);
/* See pf_go_frame_size() and pf_go_skipped_caller(). Other code gives -1 and 0. */
int64_t pf_binary_go_frame_size(const struct pf_binary *binary, uint64_t address);
uint64_t pf_binary_go_skipped_caller(struct pf_binary *binary, uint64_t leaf, uint64_t next,
				     struct pf_diag *diag);

enum pf_cfi_source { PF_CFI_EH_FRAME, PF_CFI_DEBUG_FRAME };

/*
 * Call-frame information, or NULL. Hold the lock for this call and while using what it gives. The
 * holder of the lock may make the other calls too.
 */
struct Dwarf_CFI_s *pf_binary_cfi(struct pf_binary *binary, enum pf_cfi_source source,
				  struct pf_diag *diag);
void pf_binary_lock(struct pf_binary *binary);
void pf_binary_unlock(struct pf_binary *binary);
