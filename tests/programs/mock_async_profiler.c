/*
 * Stands in for libasyncProfiler.so. It appends its options to the file "options", and for a
 * recording it links the file "canned.jfr" to where it is told.
 */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int Agent_OnLoad(void *jvm, char *options, void *reserved)
{
	FILE *log = fopen("options", "a");
	if (!log || fprintf(log, "%s\n", options) < 0 || fclose(log) != 0)
		return 1;
	const char *file = strstr(options, "file=");
	if (!file)
		return 0;
	file += strlen("file=");
	char path[4096];
	const char *mark = strstr(file, "%p");
	if (mark)
		snprintf(path, sizeof(path), "%.*s%d%s", (int)(mark - file), file, getpid(),
			 mark + 2);
	return link("canned.jfr", mark ? path : file) != 0;
}

int Agent_OnAttach(void *jvm, char *options, void *reserved)
{
	return Agent_OnLoad(jvm, options, reserved);
}
