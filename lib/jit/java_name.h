/*
 * One spelling for Java names, whoever wrote them: acme.Engine.caller, or with signatures
 * acme.Engine.caller(long, java.lang.String[]). Lambdas and other hidden classes lose the addresses
 * and counters that differ from run to run. No text here needs a NUL at its end.
 */
#pragma once

#include "base/buf.h"
#include "base/span.h"

/* The parts of a method's name, as they were written. Those that it lacks are empty. */
struct pf_java_method {
	struct pf_span holder; /* The class, in any form that pf_java_add_class() takes. */
	struct pf_span name;
	struct pf_span descriptor; /* "(J)J" */
	struct pf_span parameters; /* "(long)", for want of a descriptor. */
	struct pf_span file;
	uint32_t line;
};

/* Appends a class given as acme.Engine, acme/Engine, Lacme/Engine; or an array such as [[B. */
void pf_java_add_class(struct pf_buf *buf, const char *text, size_t len);
/* Appends the name of @method, with its parameter types if @signatures and they are known. */
void pf_java_add_method(struct pf_buf *buf, const struct pf_java_method *method, bool signatures);

/*
 * Parses the method that @text starts with, and returns its length, or 0 if there is none. It takes
 * "long acme.Engine.caller(long)", "Lacme/Engine;::caller(J)J", "acme/Engine.caller",
 * "acme.Engine::caller(Engine.java:5)" and their mixtures.
 */
size_t pf_java_parse_method(const char *text, size_t len, struct pf_java_method *ret);
/*
 * If all of @text is a method, appends it in our spelling and returns true. Go's net/http.Get and
 * C++'s Foo::bar fit the grammar too, so ask only about frames whose origin is a JVM.
 */
bool pf_java_respell(struct pf_buf *buf, const char *text, size_t len, bool signatures);
