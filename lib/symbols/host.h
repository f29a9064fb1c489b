/* What the running system can tell, for recordings that were made on it. */
#pragma once

#include "base/build_id.h"
#include "base/diag.h"

struct pf_elf;

/* The build id in a file of notes under /sys. Empty if there is none. */
struct pf_build_id pf_host_build_id(const char *path, struct pf_diag *diag);
/* Whether the running kernel has this @release; and this @hostname, unless that is NULL. */
bool pf_host_is(const char *release, const char *hostname);
/* The number in the file @name of /proc/sys/kernel, or 0. */
long pf_host_setting(const char *name);
/* A @time of the monotonic clock in nanoseconds since the epoch. */
uint64_t pf_host_wall_time(uint64_t time);
/* Whether process @pid has a file mapped that it knows as @path. */
bool pf_host_process_maps(uint32_t pid, const char *path, struct pf_diag *diag);
/* A copy of this process's vdso, or NULL. */
struct pf_elf *pf_host_vdso(struct pf_diag *diag);
