# The JVMTI agent runs inside other people's JVMs, with whatever C library those have: see
# portable.h. It is a shared object even under --disable-shared, so libtool does not link it. It
# stays loaded, because its callbacks outlive a failed attach.
if HAVE_JDK
agentdir = $(pkglibdir)
agent_PROGRAMS = lib/agent/.libs/libperfflame-agent.so
lib_agent__libs_libperfflame_agent_so_CPPFLAGS = $(AM_CPPFLAGS) -include agent/portable.h
lib_agent__libs_libperfflame_agent_so_CFLAGS = $(AM_CFLAGS) $(JDK_CFLAGS) -fPIC -fno-omit-frame-pointer
lib_agent__libs_libperfflame_agent_so_LDADD = -lgcc
lib_agent__libs_libperfflame_agent_so_LINK = $(CCLD) $(CFLAGS) $(LDFLAGS) -shared $(AGENT_LIBC) \
	-Wl,-z,nodelete,--as-needed -o $@
# Instrumented code needs its runtime, and that the C library.
AGENT_LIBC = $(if $(filter -fsanitize=% -fprofile-% --coverage,$(CFLAGS)),,-nostdlib)
lib_agent__libs_libperfflame_agent_so_SOURCES = \
	lib/agent/agent.c \
	lib/agent/code.c \
	lib/agent/code.h \
	lib/agent/code_cache.c \
	lib/agent/code_cache.h \
	lib/agent/excerpts.c \
	lib/agent/excerpts.h \
	lib/agent/layout.c \
	lib/agent/layout.h \
	lib/agent/log.c \
	lib/agent/log.h \
	lib/agent/metadata.c \
	lib/agent/metadata.h \
	lib/agent/methods.c \
	lib/agent/methods.h \
	lib/agent/options.c \
	lib/agent/options.h \
	lib/agent/perf_map.c \
	lib/agent/perf_map.h \
	lib/agent/portable.h \
	lib/agent/redefinitions.c \
	lib/agent/redefinitions.h \
	lib/agent/threads.c \
	lib/agent/threads.h \
	lib/agent/vmstructs.c \
	lib/agent/vmstructs.h \
	lib/agent/watcher.c \
	lib/agent/watcher.h \
	lib/base/array.c \
	lib/base/buf.c \
	lib/base/map.c
endif

# The reader of the agent's log, and the walker of HotSpot's stacks.
lib_libcore_la_SOURCES += \
	lib/jit/jvm_format.h \
	lib/jit/jvm_log.h \
	lib/jit/jvm_lookup.c \
	lib/jit/jvm_names.c \
	lib/jit/jvm_read.c \
	lib/jit/jvm_threads.c \
	lib/resolve/jvm.h \
	lib/resolve/jvm_threads.c \
	lib/unwind/aarch64_emulate.c \
	lib/unwind/aarch64_emulate.h \
	lib/unwind/hotspot.c \
	lib/unwind/hotspot.h \
	lib/unwind/hotspot_aarch64.c \
	lib/unwind/hotspot_exits.h \
	lib/unwind/hotspot_rule.h \
	lib/unwind/hotspot_x86_64.c

UNIT_TESTS += \
	tests/unit/hotspot \
	tests/unit/jvm_log

CLI_TESTS += \
	tests/cli/jvm_agent.sh \
	tests/cli/jvm_record.sh \
	tests/cli/jvm_walk.sh

FUZZ_TARGETS += \
	tests/fuzz/hotspot \
	tests/fuzz/jvm_log
tests_fuzz_hotspot_LDADD = $(FUZZ_LDADD)
tests_fuzz_jvm_log_LDADD = $(FUZZ_LDADD)

TEST_HELPERS += \
	tests/helpers/java_frames \
	tests/helpers/jvm_snapshots \
	tests/helpers/jvm_steps
tests_helpers_java_frames_LDADD = lib/libcore.la
tests_helpers_jvm_steps_LDADD =
tests_helpers_jvm_snapshots_LDADD = lib/libcore.la

dist_doc_DATA += docs/java-internals.md

EXTRA_DIST += \
	tests/cli/jvm_lib.sh \
	tests/data/jvm \
	tests/bench/Store.java \
	tests/bench/tomcat \
	tests/programs/java/Budget.java \
	tests/programs/java/Busy.java \
	tests/programs/java/Churn.java \
	tests/programs/java/Demo.java \
	tests/programs/java/Ladder.flags \
	tests/programs/java/Ladder.java \
	tests/programs/java/Paths.java \
	tests/programs/java/acme/Engine.java \
	tests/programs/slow_start.c \
	tests/support/jvm_builder.h \
	tests/support/jvm_log.h
