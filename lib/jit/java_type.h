/* Field descriptors of the JVM, such as [Ljava/lang/String; or J. */
#pragma once

#include "jit/java_name.h"

struct pf_java_type {
	struct pf_span name; /* "long", or a class as it was written. */
	size_t dimensions;
};

/* Parses the descriptor that @text starts with, and returns its length, or 0 if there is none. */
size_t pf_java_parse_type(const char *text, size_t len, struct pf_java_type *ret);
