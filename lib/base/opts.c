/* Sized option structs, and the version that explains them. */
#include "base/opts.h"

#include <sched.h>

#define MAX_JOBS 256

const char *pf_version(void)
{
	return PACKAGE_VERSION;
}

struct pf_error *pf_opts_copy(void *ours, size_t size, const void *theirs)
{
	memset(ours, 0, size);
	if (theirs) {
		size_t their_size;
		memcpy(&their_size, theirs, sizeof(their_size));
		if (their_size < sizeof(size_t))
			return pf_error_usage("the size field of the options is not set");
		for (size_t i = size; i < their_size; i++)
			if (((const char *)theirs)[i])
				return pf_error_usage(
					"the options need a libperfflame newer than %s",
					pf_version());
		memcpy(ours, theirs, pf_min(size, their_size));
	}
	memcpy(ours, &size, sizeof(size));
	return NULL;
}

unsigned int pf_opts_jobs(uint32_t jobs)
{
	cpu_set_t cores;
	if (!jobs && sched_getaffinity(0, sizeof(cores), &cores) == 0)
		jobs = CPU_COUNT(&cores);
	return pf_min(pf_max(jobs, 1), MAX_JOBS);
}
