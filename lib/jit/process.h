/* What /proc tells of a running process. */
#pragma once

#include "base/buf.h"

/* When @pid started, in nanoseconds since the epoch, or 0 if there is no such process. */
uint64_t pf_process_start(uint32_t pid);
/* Whether @pid exists and has not exited. */
bool pf_process_is_running(uint32_t pid);
/* Appends the file @name of /proc/PID to @text, and tells whether it could be read. */
bool pf_process_read(uint32_t pid, const char *name, struct pf_buf *text);
/* The last number on the line of /proc/PID/status that starts with @key, or 0. */
uint64_t pf_process_status(uint32_t pid, const char *key, int base);

/* The pid that a process has in its innermost namespace. */
static inline uint32_t pf_process_inner_pid(uint32_t pid)
{
	return (uint32_t)pf_process_status(pid, "NSpid:", 10) ?: pid;
}
