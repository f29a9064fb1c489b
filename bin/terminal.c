/* The conventions of COLUMNS, NO_COLOR and TERM. */
#include "terminal.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define USUAL_WIDTH 80
#define MAX_WIDTH 100000

static const char *variable(const char *name)
{
	const char *value = getenv(name);
	return value ? value : "";
}

void pf_terminal_fit(struct pf_table_opts *opts, int fd)
{
	struct winsize size = { 0 };
	char *end;
	long columns = strtol(variable("COLUMNS"), &end, 10);
	setlocale(LC_CTYPE, "");
	if (!*end && columns > 0 && columns <= MAX_WIDTH)
		opts->width = columns;
	if (!isatty(fd))
		return;
	if (!opts->width)
		opts->width = ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col :
										 USUAL_WIDTH;
	if (!*variable("NO_COLOR") && strcmp(variable("TERM"), "dumb") != 0)
		opts->flags |= PF_TABLE_COLOR;
}
