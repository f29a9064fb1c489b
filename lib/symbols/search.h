/* Where binaries and their debug files are sought, and what makes one the right file. */
#pragma once

#include "symbols/binary.h"
#include "symbols/elf.h"

/* @search without NULL, as the functions below need it. */
static inline struct pf_search pf_search_complete(const struct pf_search *search)
{
	static const char *const none[] = { NULL };
	return (struct pf_search){ search->symfs ?: "", search->debug_dirs ?: none,
				   search->debuginfod };
}

/* Literals. */
struct pf_excuse {
	const char *reason, *remedy;
};

/* The recorded file, or its debug file if only that is left. Else NULL, and *@excuse is set. */
struct pf_elf *pf_search_binary(const struct pf_search *search,
				const struct pf_binary_request *request, struct pf_diag *diag,
				struct pf_excuse *excuse);
/* The separate debug file of @elf, which was recorded as @path; or NULL. */
struct pf_elf *pf_search_debug_file(const struct pf_search *search, const struct pf_elf *elf,
				    const char *path, struct pf_diag *diag);
/* The .dwp package of @elf, whose separate debug file is @debug or NULL; or NULL. */
struct pf_elf *pf_search_package(const struct pf_search *search, const struct pf_elf *elf,
				 const struct pf_elf *debug, const char *path,
				 struct pf_diag *diag);
/* The file of shared DWARF with @id that dwz made and that @elf knows as @path; or NULL. */
struct pf_elf *pf_search_shared_file(const struct pf_search *search, const struct pf_elf *elf,
				     const char *path, struct pf_cursor id, struct pf_diag *diag);
