/* An order of a profile's stacks that depends on what they hold, not on how their ids fell. */
#pragma once

#include "profile/profile.h"

/* Appends to @ret the ids of the stacks that have samples. */
struct pf_error *pf_stacks_order(const struct pf_profile *profile, struct pf_ids *ret);
