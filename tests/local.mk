# Both archives supply a main(); a program gets it only if it has none of its own.
check_LTLIBRARIES += tests/libfuzz.la tests/libsupport.la
tests_libsupport_la_SOURCES += \
	tests/support/perf_builder.h \
	tests/support/perf_container.c \
	tests/support/perf_records.c
tests_libfuzz_la_SOURCES = tests/fuzz/fuzz.h tests/fuzz/input.c tests/fuzz/read.c tests/fuzz/replay.c
FUZZ_LDADD = tests/libfuzz.la lib/libcore.la

FUZZ_TARGETS += tests/fuzz/folder tests/fuzz/jfr_dump tests/fuzz/rules
tests_fuzz_folder_LDADD = $(FUZZ_LDADD)
tests_fuzz_jfr_dump_LDADD = $(FUZZ_LDADD)
tests_fuzz_rules_LDADD = $(FUZZ_LDADD)

CLI_TESTS += tests/cli/example.sh tests/cli/harness.sh tests/cli/release.sh
EXTRA_DIST += tests/data/perf-map tests/data/release-0.1

check_PROGRAMS = $(TEST_HELPERS) $(FUZZ_TARGETS)
TESTS = $(CLI_TESTS) $(FUZZ_TARGETS)
if HAVE_CHECK
tests_libsupport_la_SOURCES += \
	tests/support/main.c \
	tests/support/perf_reading.c \
	tests/support/perf_reading.h \
	tests/support/perf_scene.h \
	tests/support/support.c \
	tests/support/support.h
check_PROGRAMS += $(UNIT_TESTS)
TESTS += $(UNIT_TESTS)
endif

TEST_EXTENSIONS = .sh
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
SH_LOG_DRIVER = $(LOG_DRIVER)
SH_LOG_COMPILER = bash
AM_TESTS_ENVIRONMENT = export PF_SRCDIR='$(abs_srcdir)' PF_BUILDDIR='$(abs_builddir)';

EXTRA_DIST += $(CLI_TESTS) tests/run tests/cli/lib.sh tests/fuzz/run tests/fuzz/corpus

EXTRA_DIST += \
	tests/bench/Compile.java \
	tests/bench/deep.c \
	tests/bench/host.c \
	tests/bench/interpreter.py \
	tests/bench/record \
	tests/bench/run \
	tests/bench/service.awk \
	tests/bench/templates.cpp

# The recordings are made once and kept. See docs/performance.md.
BENCH_DIR = build-bench
.PHONY: bench
bench: all
	PF_BUILDDIR='$(abs_builddir)' $(srcdir)/tests/bench/run '$(BENCH_DIR)' $(BENCH_CASES)
