/*
 * The file of --nameattr: links, tooltips and attributes for the frames of chosen names. Only what
 * is known to be inert gets through; the rest is counted, for a warning.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/intern.h"

/* Both strings are printable UTF-8. The name is safe as it is; the value needs escaping. */
struct pf_attribute {
	const char *name, *value;
};

/* What one name's frames get. */
struct pf_decoration {
	const char *title, *href; /* Printable UTF-8, or NULL. */
	PF_ARRAY(struct pf_attribute) attributes;
};

/* A zeroed one is empty. */
struct pf_nameattr {
	struct pf_intern names, strings;
	PF_ARRAY(struct pf_decoration) decorations; /* By the id of the name. */
	size_t refused;
	struct pf_buf first_refusal; /* Where and why. */
};

void pf_nameattr_deinit(struct pf_nameattr *nameattr);
/* Adds the lines of a file, which may be a pipe. */
struct pf_error *pf_nameattr_read(struct pf_nameattr *nameattr, const char *path);
/* NULL if the file does not have the name. */
const struct pf_decoration *pf_nameattr_find(const struct pf_nameattr *nameattr, const char *name,
					     size_t len);
