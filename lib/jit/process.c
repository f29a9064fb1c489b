/* Reading /proc/PID/stat and status. */
#include "jit/process.h"

#include "base/file.h"

#include <inttypes.h>
#include <stdio.h>

#define MAX_ENTRY ((size_t)256 << 20)
#define STATE_FIELD 3
#define THREADS_FIELD 20
#define START_TIME_FIELD 22

bool pf_process_read(uint32_t pid, const char *name, struct pf_buf *text)
{
	char path[64];
	snprintf(path, sizeof(path), "/proc/%" PRIu32 "/%s", pid, name);
	PF_CLEANUP(pf_error_cleanup) struct pf_error *err = pf_file_read(path, MAX_ENTRY, text);
	return !err;
}

/* Field @number of the text of /proc/PID/stat, or NULL. */
static const char *find_field(const struct pf_buf *stat, int number)
{
	/* The second field is the name, in parentheses, and may hold anything. */
	const char *at = strrchr(pf_buf_text(stat), ')');
	for (int field = 2; at && field < number; field++)
		at = strchr(at + 1, ' ');
	return at ? at + 1 : NULL;
}

bool pf_process_is_running(uint32_t pid)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	const char *threads =
		pf_process_read(pid, "stat", &text) ? find_field(&text, THREADS_FIELD) : NULL;
	const char *state = find_field(&text, STATE_FIELD);
	/* A process whose first thread has ended looks like a zombie too. */
	return threads && state && (*state != 'Z' || strtoul(threads, NULL, 10) > 1);
}

uint64_t pf_process_start(uint32_t pid)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	const char *at =
		pf_process_read(pid, "stat", &text) ? find_field(&text, START_TIME_FIELD) : NULL;
	if (!at)
		return 0;
	uint64_t since_boot = strtoull(at, NULL, 10) * (PF_NS_PER_S / sysconf(_SC_CLK_TCK));
	return pf_clock_boot_time() + since_boot;
}

uint64_t pf_process_status(uint32_t pid, const char *key, int base)
{
	PF_AUTO_BUF struct pf_buf text = { 0 };
	const char *line = pf_process_read(pid, "status", &text) ? pf_buf_text(&text) : "";
	for (const char *end; (end = strchr(line, '\n')); line = end + 1) {
		const char *tab = memrchr(line, '\t', end - line);
		if (tab && pf_string_starts(line, key))
			return strtoull(tab + 1, NULL, base);
	}
	return 0;
}
