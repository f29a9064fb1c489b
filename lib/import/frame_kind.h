/* The kinds of frames that another tool printed. */
#pragma once

#include "profile/frame.h"

/* Whether code at @address, which may be 0, in @module, which may be empty, is the kernel's. */
bool pf_module_is_kernel(const char *module, uint64_t address);
/* Gives the frames that our own output adds to a stack, such as [truncated], their kinds again. */
void pf_frame_classify_marker(struct pf_frame_info *info);
