# The JVMTI agent. It runs inside other people's JVMs, so it links nothing but libc, and it stays
# loaded because its callbacks and its thread outlive a failed attach.
if HAVE_JDK
pkglib_LTLIBRARIES += lib/agent/libperfflame-agent.la
lib_agent_libperfflame_agent_la_CFLAGS = $(AM_CFLAGS) $(JDK_CFLAGS)
lib_agent_libperfflame_agent_la_LDFLAGS = -module -avoid-version -shared \
	-export-symbols-regex '^Agent_On' -Wl,-z,nodelete -Wl,--as-needed
lib_agent_libperfflame_agent_la_SOURCES = \
	lib/agent/agent.c \
	lib/agent/agent.h \
	lib/agent/code.c \
	lib/agent/hotspot.c \
	lib/agent/hotspot.h \
	lib/agent/log.c \
	lib/agent/methods.c \
	lib/agent/perf_map.c \
	lib/agent/vmstructs.c \
	lib/agent/vmstructs.h \
	lib/base/array.c \
	lib/base/buf.c \
	lib/base/error.c \
	lib/base/file.c \
	lib/base/map.c
endif

# The reader of the agent's log, and the walker of HotSpot's stacks.
lib_libcore_la_SOURCES += \
	lib/jit/jvm_format.h \
	lib/jit/jvm_log.h \
	lib/jit/jvm_lookup.c \
	lib/jit/jvm_names.c \
	lib/jit/jvm_read.c \
	lib/resolve/hotspot.c \
	lib/resolve/hotspot.h \
	lib/unwind/hotspot.c \
	lib/unwind/hotspot.h \
	lib/unwind/hotspot_rule.h \
	lib/unwind/hotspot_x86_64.c

EXTRA_DIST += \
	tests/programs/java/Churn.java \
	tests/programs/java/Demo.java \
	tests/programs/java/Paths.java \
	tests/programs/java/acme/Engine.java

TEST_HELPERS += tests/helpers/java_frames
tests_helpers_java_frames_LDADD = lib/libcore.la
