/*
 * Only calls that are safe in a signal handler. The kernel's list of our mappings names the file.
 */
#include "bus_error.h"

#include "cli.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define MAX_LINE (PATH_MAX + 128)

static void say(const char *text)
{
	if (write(STDERR_FILENO, text, strlen(text)) < 0)
		_exit(PF_EXIT_FAILED);
}

static uintptr_t take_number(const char **at)
{
	static const char digits[] = "0123456789abcdef";
	uintptr_t value = 0;
	for (const char *digit; **at && (digit = strchr(digits, **at)); ++*at)
		value = value * 16 + (digit - digits);
	return value;
}

/* The path in the @line "START-END ... /path", if that mapping holds @address. */
static const char *path_in(const char *line, uintptr_t address)
{
	uintptr_t start = take_number(&line);
	line += *line == '-';
	return address >= start && address < take_number(&line) ? strchr(line, '/') : NULL;
}

/* NULL if it cannot be told. Bytes that a terminal might act on become question marks. */
static const char *find_path(uintptr_t address, char line[MAX_LINE])
{
	int fd = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	const char *path = NULL;
	char byte;
	for (size_t len = 0; !path && read(fd, &byte, 1) == 1;) {
		if (byte == '\n') {
			line[len] = '\0';
			path = path_in(line, address);
			len = 0;
		} else if (len < MAX_LINE - 1) {
			line[len++] = (char)(byte >= ' ' && byte <= '~' ? byte : '?');
		}
	}
	return path;
}

static void take_bus_error(int signo, siginfo_t *info, void *context)
{
	static atomic_flag is_told = ATOMIC_FLAG_INIT;
	char line[MAX_LINE];
	(void)context;
	if (info->si_code != BUS_ADRERR) {
		signal(signo, SIG_DFL);
		raise(signo);
		return;
	}
	/* Other threads may meet the same end of the file. */
	while (atomic_flag_test_and_set(&is_told))
		pause();
	say(program_invocation_short_name);
	say(": ");
	say(find_path((uintptr_t)info->si_addr, line) ?: "a file");
	say(": it was cut short, or its disk failed, while it was being read; run the command "
	    "again\n");
	_exit(PF_EXIT_FAILED);
}

void pf_cli_catch_bus_errors(void)
{
	struct sigaction action = { .sa_sigaction = take_bus_error, .sa_flags = SA_SIGINFO };
	sigaction(SIGBUS, &action, NULL);
}
