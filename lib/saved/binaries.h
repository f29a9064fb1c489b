/*
 * A part's locations, looked up in the binaries of this machine. It is how a recording folder keeps
 * the names that it had when it was recorded, and gains more once debug files are installed.
 */
#pragma once

#include "base/map.h"
#include "profile/profile.h"
#include "saved/part.h"
#include "symbols/binary.h"

/* Zero it and set the first four. It serves one part. */
struct pf_part_binaries {
	struct pf_binary_cache *cache;
	struct pf_search search;
	const char *folder;
	uint32_t flags; /* enum pf_read_flag */
	/* By the rows of a module and its build id: one more than its index in modules. */
	struct pf_map indexes;
	PF_ARRAY(struct pf_part_module) modules;
	bool failed; /* Memory ran out. */
};

void pf_part_binaries_deinit(struct pf_part_binaries *binaries);
/* A module that this machine would name, or unwind, worse than @part has it; or NULL. */
const char *pf_part_binaries_find_loss(struct pf_part_binaries *binaries,
				       const struct pf_part *part);
/* Replaces @frames, those of the @location in @profile, if this machine knows more of it. */
void pf_part_binaries_improve(struct pf_part_binaries *binaries, const struct pf_part *part,
			      size_t location, struct pf_profile *profile, struct pf_ids *frames);
