/* What the writer and the readers of a flamegraph-record folder must agree on. */
#pragma once

#include "base/file.h"

#include <jansson.h>

#define PF_MANIFEST "recording.json"
#define PF_MANIFEST_VERSION 1
#define PF_MAX_MANIFEST ((size_t)64 << 20)
/* Its key for [from, until]: when perf ran, in nanoseconds on the samples' clock. */
#define PF_MANIFEST_SPAN "monotonic_ns"
/* The name of a binary's copy, from its build id. */
#define PF_KEPT_BINARY "binary-%s.elf"

/* The manifest in @folder, for json_decref(); NULL if there is none that can be read. */
static inline json_t *pf_manifest_read(const char *folder)
{
	PF_AUTO_FREE char *path = pf_string_format("%s/" PF_MANIFEST, folder);
	PF_AUTO_BUF struct pf_buf text = { 0 };
	if (!path)
		return NULL;
	PF_CLEANUP(pf_error_cleanup)
	struct pf_error *err = pf_file_read(path, PF_MAX_MANIFEST, &text);
	return err ? NULL : json_loadb(pf_buf_text(&text), text.len, 0, NULL);
}
