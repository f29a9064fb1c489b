/* Everything that the commands write to standard error. */
#include "cli.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PROGRESS_DELAY_MS 500
#define PROGRESS_INTERVAL_MS 100

static bool progress_shown;

void pf_cli_end_progress(void)
{
	if (progress_shown)
		fputs("\r\033[K", stderr);
	progress_shown = false;
}

__attribute__((format(printf, 1, 0))) static void say(const char *fmt, va_list args)
{
	char *text;
	if (vasprintf(&text, fmt, args) < 0)
		text = NULL;
	flockfile(stderr);
	pf_cli_end_progress();
	fprintf(stderr, "%s: ", program_invocation_short_name);
	/* Messages quote names and paths, which must not drive the terminal. */
	for (char *rest = text; rest;) {
		char *line = pf_printable(strsep(&rest, "\n"));
		fprintf(stderr, "%s\n", line ?: "out of memory");
		free(line);
	}
	if (!text)
		fputs("out of memory\n", stderr);
	funlockfile(stderr);
	free(text);
}

void pf_cli_say(const char *fmt, ...)
{
	va_list args;
	va_start(args, fmt);
	say(fmt, args);
	va_end(args);
}

void pf_cli_usage_error(const char *fmt, ...)
{
	va_list args;
	va_start(args, fmt);
	say(fmt, args);
	va_end(args);
	pf_cli_exit_with_hint();
}

void pf_cli_exit_with_hint(void)
{
	fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
	exit(PF_EXIT_USAGE);
}

int pf_cli_report(struct pf_error *err)
{
	if (!err)
		return PF_EXIT_DONE;
	int status = pf_error_is_usage(err) ? PF_EXIT_USAGE : PF_EXIT_FAILED;
	pf_cli_say("%s", pf_error_message(err));
	pf_error_destroy(err);
	return status;
}

void pf_cli_check(struct pf_error *err)
{
	if (err)
		exit(pf_cli_report(err));
}

void *pf_cli_need(void *pointer)
{
	if (!pointer) {
		pf_cli_say("out of memory");
		exit(PF_EXIT_FAILED);
	}
	return pointer;
}

void pf_cli_log(void *context, enum pf_log_level level, const char *message)
{
	(void)context;
	pf_cli_say("%s: %s", level == PF_LOG_NOTE ? "note" : "warning", message);
}

void pf_cli_show_progress(const char *fmt, ...)
{
	static int64_t next_ms;
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	int64_t now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
	flockfile(stderr);
	if (!next_ms) {
		next_ms = isatty(STDERR_FILENO) ? now_ms + PROGRESS_DELAY_MS : INT64_MAX;
	} else if (now_ms >= next_ms) {
		va_list args;
		va_start(args, fmt);
		next_ms = now_ms + PROGRESS_INTERVAL_MS;
		fprintf(stderr, "\r\033[K%s: ", program_invocation_short_name);
		vfprintf(stderr, fmt, args);
		va_end(args);
		fflush(stderr);
		progress_shown = true;
	}
	funlockfile(stderr);
}

void pf_cli_progress(void *context, uint64_t done, uint64_t total)
{
	(void)context;
	if (total)
		pf_cli_show_progress("%.0f%%", 100.0 * (double)done / (double)total);
	else
		pf_cli_show_progress("%.0f MiB read", (double)done / (1 << 20));
}
