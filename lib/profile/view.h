/* Frames at full detail: giving one its place in a module, and viewing it as the options ask. */
#pragma once

#include "profile/profile.h"

/* Whether a source puts the address into the name of a frame that has no other. */
static inline bool pf_frame_shows_address(uint32_t flags)
{
	return (flags & (PF_READ_ADDRS | PF_READ_FULL_DETAIL)) == PF_READ_ADDRS;
}

/*
 * The frame @id with an @offset of the kind @flag, PF_FRAME_OFFSET or PF_FRAME_ADDRESS, if the
 * PF_READ_ @flags ask for that. An address is kept only under --addrs, and in place of a name.
 */
uint32_t pf_frame_place(struct pf_profile *profile, uint32_t id, enum pf_frame_flag flag,
			uint64_t offset, uint32_t flags);

/*
 * Interns what a read with the PF_READ_ @flags would have made of @frame, whose strings are those
 * of
 * @profile. Returns 0 if that read leaves the frame out.
 */
uint32_t pf_frame_view(struct pf_profile *profile, struct pf_frame frame, uint32_t flags);
