/* The part of a walk that goes through a JVM's generated code. */
#pragma once

#include "resolve/resolver.h"

/* What the walks of one JVM share. */
struct pf_java;

void pf_java_destroy(struct pf_java *java);

/* Whether the frame of @walk, which is in generated code, is one for pf_java_leave(). */
bool pf_java_applies(struct pf_walk *walk);
/*
 * Adds frames to the trace until the walk is back in native code, or ends. If it ends for a reason
 * that only a JVM has, that is already the trace's cause.
 */
enum pf_step pf_java_leave(struct pf_walk *walk);

/* Takes the native frames that --unwind vm does not show off the trace's end. */
static inline void pf_java_trim(const struct pf_walk *walk)
{
	struct pf_ids *frames = &walk->resolver->trace.frames;
	if (pf_unlikely(walk->shown))
		frames->len = pf_min(frames->len, walk->shown);
}
