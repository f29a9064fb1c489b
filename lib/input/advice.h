/* Notes on a profile that is true but tells little, and on what would make it tell more. */
#pragma once

#include "profile/profile.h"

/* Speaks of each runtime of which only the interpreter shows. */
void pf_advise_on_interpreters(const struct pf_profile *profile, struct pf_diag *diag);
/* Suggests --addrs if a stripped binary hides much of the time. */
void pf_advise_on_stripped_code(const struct pf_profile *profile, struct pf_diag *diag);
/* After a warning on names or stacks, says that its remedy cannot mend a saved profile. */
void pf_advise_on_saved_flaws(const struct pf_profile *profile, struct pf_diag *diag);
