lib_libcore_la_SOURCES += \
	lib/unwind/cfi.c \
	lib/unwind/cfi.h \
	lib/unwind/expression.c \
	lib/unwind/generated.c \
	lib/unwind/generated.h \
	lib/unwind/guess.c \
	lib/unwind/machine.c \
	lib/unwind/machine.h \
	lib/unwind/quirks.c \
	lib/unwind/rule.h \
	lib/unwind/step.c

tests_libsupport_la_SOURCES += \
	tests/support/cfi_file.c \
	tests/support/cfi_file.h \
	tests/support/tracing_data.c \
	tests/support/tracing_data.h

UNIT_TESTS += \
	tests/unit/offcpu \
	tests/unit/tracing \
	tests/unit/unwind_cfi \
	tests/unit/unwind_walk

FUZZ_TARGETS += \
	tests/fuzz/tracing \
	tests/fuzz/unwind
tests_fuzz_tracing_LDADD = $(FUZZ_LDADD)
tests_fuzz_unwind_SOURCES = tests/fuzz/unwind.c tests/support/cfi_file.c
# Flags of its own give it its own object, apart from the support library's.
tests_fuzz_unwind_CFLAGS = $(AM_CFLAGS)
tests_fuzz_unwind_LDADD = $(FUZZ_LDADD)

TEST_HELPERS += \
	tests/helpers/snapshots_to_perf \
	tests/helpers/unwind_oracle

CLI_TESTS += \
	tests/cli/offcpu.sh \
	tests/cli/tracepoints.sh \
	tests/cli/unwind.sh

EXTRA_DIST += \
	tests/programs/known_stack.c \
	tests/programs/known_stack.go \
	tests/programs/known_stack.rs \
	tests/programs/snapshots.c \
	tests/programs/snapshots.h \
	tests/programs/waits.c

dist_doc_DATA += \
	docs/off-cpu.md \
	docs/unwinding.md
