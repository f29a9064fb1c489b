/* What the JVM's Flight Recorder or async-profiler is asked to record, and which of the two. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* The path of the user's async-profiler library, for free(), or NULL. */
char *pf_jvm_find_async(void);
/* opts->profiler, unless that is perf and an event is one that only a JVM's profiler knows. */
enum pf_profiler pf_jvm_choose_profiler(const struct pf_recorder_opts *opts);

/* Each appends the settings for @opts to @text, or says why that profiler cannot record them. */

/* A .jfc file, to be laid over the JDK's "profile". */
struct pf_error *pf_jvm_jfr_settings(const struct pf_recorder_opts *opts, struct pf_buf *text);
/* The agent's options, but for the file. */
struct pf_error *pf_jvm_async_settings(const struct pf_recorder_opts *opts, struct pf_buf *text);
