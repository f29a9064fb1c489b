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
	lib/agent/options.c \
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

UNIT_TESTS += \
	tests/unit/hotspot \
	tests/unit/jvm_log

CLI_TESTS += \
	tests/cli/jvm_agent.sh \
	tests/cli/jvm_walk.sh

FUZZ_TARGETS += \
	tests/fuzz/hotspot \
	tests/fuzz/jvm_log
tests_fuzz_hotspot_LDADD = $(FUZZ_LDADD)
tests_fuzz_jvm_log_LDADD = $(FUZZ_LDADD)

TEST_HELPERS += \
	tests/helpers/java_frames \
	tests/helpers/jvm_snapshots
tests_helpers_java_frames_LDADD = lib/libcore.la
tests_helpers_jvm_snapshots_LDADD = lib/libcore.la

dist_doc_DATA += docs/java-internals.md

EXTRA_DIST += \
	tests/cli/jvm_lib.sh \
	tests/data/jvm \
	tests/programs/java/Churn.java \
	tests/programs/java/Demo.java \
	tests/programs/java/Ladder.flags \
	tests/programs/java/Ladder.java \
	tests/programs/java/Paths.java \
	tests/programs/java/acme/Engine.java \
	tests/support/jvm_builder.h \
	tests/support/jvm_log.h
