/* --print-maps. */
#pragma once

#include "tasks/intake.h"

/* Every module must have its names, and every process its generated code. */
struct pf_error *pf_listing_write(const struct pf_intake *intake, struct pf_output *out);
