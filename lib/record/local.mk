lib_libcore_la_SOURCES += \
	lib/record/attach.c \
	lib/record/attach.h \
	lib/record/attachments.c \
	lib/record/attachments.h \
	lib/record/binaries.c \
	lib/record/binaries.h \
	lib/record/child.c \
	lib/record/child.h \
	lib/record/gather.c \
	lib/record/gather.h \
	lib/record/gather_jit.c \
	lib/record/gather_jit.h \
	lib/record/gather_kernel.c \
	lib/record/gather_kernel.h \
	lib/record/jvm_agent.c \
	lib/record/jvm_agent.h \
	lib/record/jvm_check.c \
	lib/record/jvm_check.h \
	lib/record/jvm_options.c \
	lib/record/jvm_options.h \
	lib/record/jvm_profilers.c \
	lib/record/jvm_root.c \
	lib/record/jvm_root.h \
	lib/record/jvm_settings.c \
	lib/record/jvm_settings.h \
	lib/record/loaded_image.c \
	lib/record/loaded_image.h \
	lib/record/mapped_file.c \
	lib/record/mapped_file.h \
	lib/record/perf.c \
	lib/record/perf_child.c \
	lib/record/perf_child.h \
	lib/record/perf_words.c \
	lib/record/perf_words.h \
	lib/record/recorder.c \
	lib/record/recorder.h \
	lib/record/roots.c \
	lib/record/roots.h \
	lib/record/runtimes.c \
	lib/record/runtimes.h \
	lib/record/sleepers.c \
	lib/record/sleepers.h \
	lib/record/store.c \
	lib/record/store.h \
	lib/record/tail.c \
	lib/record/tail.h \
	lib/record/targets.c \
	lib/record/targets.h

bin_PROGRAMS += bin/flamegraph-record
bin_flamegraph_record_SOURCES = bin/flamegraph-record.c bin/record_results.c bin/record_results.h
bin_flamegraph_record_LDADD = $(COMMAND_LDADD)

CLI_TESTS += \
	tests/cli/record.sh \
	tests/cli/record_files.sh \
	tests/cli/record_jit.sh \
	tests/cli/record_remedies.sh \
	tests/cli/record_safety.sh \
	tests/cli/record_services.sh \
	tests/cli/record_user.sh
EXTRA_DIST += \
	tests/cli/record_lib.sh \
	tests/programs/mock_async_profiler.c \
	tests/programs/service.c \
	tests/programs/signal_at.c \
	tests/programs/spin_sleep.c

dist_man_MANS += docs/flamegraph-record.1
dist_doc_DATA += \
	docs/java.md \
	docs/recording.md

FUZZ_TARGETS += tests/fuzz/tail tests/fuzz/waits
tests_fuzz_tail_LDADD = $(FUZZ_LDADD)
tests_fuzz_waits_LDADD = $(FUZZ_LDADD)
UNIT_TESTS += tests/unit/perf_limits
