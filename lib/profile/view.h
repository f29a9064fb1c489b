/* Frames at full detail: making them, and viewing them as the options ask. */
#pragma once

#include "profile/profile.h"

/*
 * The frame for code at @address that has no name, as the PF_READ_ @flags ask. At full detail its
 * signature is what --addrs shows, but an address that @is_absolute is kept only under --addrs.
 */
uint32_t pf_frame_unnamed(struct pf_profile *profile, const char *module, enum pf_kind kind,
			  uint64_t address, bool is_absolute, uint32_t flags);

/* As pf_profile_intern_frame(), and keeps the name that the symbol table alone gives the frame. */
uint32_t pf_frame_named(struct pf_profile *profile, const struct pf_frame_info *info);

/* The frame @id with a @build_id, which may be NULL, and with @offset if its new @flags say so. */
uint32_t pf_frame_place(struct pf_profile *profile, uint32_t id, const char *build_id,
			uint64_t offset, uint32_t flags);

/*
 * Interns what a read with the PF_READ_ @flags would have made of @frame, whose ids are those of
 * @profile. Returns 0 if that read leaves the frame out.
 */
uint32_t pf_frame_view(struct pf_profile *profile, struct pf_frame frame, uint32_t flags);
