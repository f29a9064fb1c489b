/* Taking in the sized option structs of the public interface. */
#pragma once

#include "base/error.h"

/* Copies the caller's @theirs, which may be NULL, older or newer, into @ours of @size bytes. */
struct pf_error *pf_opts_copy(void *ours, size_t size, const void *theirs);
/* The number of threads that a jobs option stands for. */
unsigned int pf_opts_jobs(uint32_t jobs);
