/* libdebuginfod is loaded only on request: with curl and TLS it would slow down every start. */
#include "symbols/debuginfod.h"

#ifdef HAVE_DEBUGINFOD
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdio.h>

#define LIBRARY "libdebuginfod.so.1"
#define LOOK_UP(library, function) ((__typeof__(function) *)dlsym(library, #function))

/* Returns NULL, or what went wrong. Servers that lack the file are no fault. */
static const char *ask(void *library, const char *id, const char *kind, char **path, char *scratch,
		       size_t size)
{
	__auto_type begin = LOOK_UP(library, debuginfod_begin);
	__auto_type end = LOOK_UP(library, debuginfod_end);
	__auto_type find = strcmp(kind, "executable") == 0 ?
				   LOOK_UP(library, debuginfod_find_executable) :
				   LOOK_UP(library, debuginfod_find_debuginfo);
	debuginfod_client *client = begin && end && find ? begin() : NULL;
	if (!client)
		return LIBRARY " does not start";
	int result = find(client, (const unsigned char *)id, 0, path);
	end(client);
	if (result >= 0)
		close(result);
	if (result >= 0 || result == -ENOENT)
		return NULL;
	errno = -result;
	snprintf(scratch, size, "%m");
	return scratch;
}

static const char *fetch(const char *id, const char *kind, char **path, char *scratch, size_t size)
{
	const char *urls = getenv("DEBUGINFOD_URLS");
	if (!urls || !*urls)
		return "DEBUGINFOD_URLS names no server";
	/* TLS libraries do not survive being unloaded. */
	void *library = dlopen(LIBRARY, RTLD_LAZY | RTLD_NODELETE);
	if (!library)
		return LIBRARY " is not installed";
	const char *fault = ask(library, id, kind, path, scratch, size);
	dlclose(library);
	return fault;
}
#endif

char *pf_debuginfod_fetch(const char *id, const char *kind, struct pf_diag *diag)
{
	char *path = NULL;
#ifdef HAVE_DEBUGINFOD
	char scratch[128];
	const char *fault = fetch(id, kind, &path, scratch, sizeof(scratch));
#else
	const char *fault = "this build has no support for it";
#endif
	if (fault)
		pf_diag_warn(diag, "cannot ask debuginfod for the %s of build id %s: %s", kind, id,
			     fault);
	return path;
}
