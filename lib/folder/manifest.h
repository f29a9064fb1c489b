/*
 * recording.json: what flamegraph-record knew that the recording itself does not say. Keys are
 * only ever added, and a reader does without any that is absent.
 */
#pragma once

#include "base/error.h"

#include <jansson.h>

#define PF_MANIFEST_VERSION 1
/* [from, until]: when perf ran, in nanoseconds on the samples' clock. */
#define PF_MANIFEST_SPAN "monotonic_ns"
/* An object that gives, for the name of each container, the pids of its sampled processes. */
#define PF_MANIFEST_CONTAINERS "containers"
/* kernel.perf_event_max_stack, as it was. */
#define PF_MANIFEST_MAX_STACK "max_stack"
/* Whether cut stacks are completed unless the reader is told otherwise. */
#define PF_MANIFEST_STITCH "stitch"
/* The cgroup that was recorded. */
#define PF_MANIFEST_CGROUP "cgroup"

/* The manifest in @folder, for json_decref(); NULL if there is none that can be read. */
json_t *pf_manifest_read(const char *folder);
/*
 * The same if it is that of the recording at @file, and not of another in its folder. @began is
 * when that recording began, by its samples' clock, or 0 if it does not say.
 */
json_t *pf_manifest_of(const char *file, uint64_t began);
/* Fails if @folder has a manifest from a later version. */
struct pf_error *pf_manifest_check(const char *folder);
/* Replaces the manifest in @folder, whole or not at all. */
struct pf_error *pf_manifest_write(const char *folder, const json_t *manifest);
