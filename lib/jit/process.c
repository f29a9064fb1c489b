/* Reading /proc/PID/stat and status. */
#include "jit/process.h"

#include "base/file.h"

#include <inttypes.h>
#include <stdio.h>

#define START_TIME_FIELD 22

static bool read_entry(uint32_t pid, const char *name, struct pf_buf *text)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/%s", pid, name);
	PF_CLEANUP(pf_error_cleanup) struct pf_error *err = pf_file_read(path, 1 << 20, text);
	return !err;
}

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (uint64_t)now.tv_sec * PF_NS_PER_S + (uint64_t)now.tv_nsec;
}

uint64_t pf_process_start(uint32_t pid)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	/* The second field is the name, in parentheses, and may hold anything. */
	const char *at = read_entry(pid, "stat", &text) ? strrchr(pf_buf_text(&text), ')') : NULL;
	for (int field = 2; at && field < START_TIME_FIELD; field++)
		at = strchr(at + 1, ' ');
	if (!at)
		return 0;
	uint64_t since_boot = strtoull(at, NULL, 10) * (PF_NS_PER_S / sysconf(_SC_CLK_TCK));
	return read_clock(CLOCK_REALTIME) - read_clock(CLOCK_BOOTTIME) + since_boot;
}

uint64_t pf_process_status(uint32_t pid, const char *key, int base)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	const char *line = read_entry(pid, "status", &text) ? pf_buf_text(&text) : "";
	for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
		const char *tab = memrchr(line, '\t', end - line);
		if (tab && pf_string_starts(line, key))
			return strtoull(tab + 1, NULL, base);
	}
	return 0;
}
