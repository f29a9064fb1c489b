# The inputs other than perf.data: perf script text, folded text, JFR, pprof and tracers' stacks.
lib_libcore_la_SOURCES += \
	lib/import/compat.c \
	lib/import/compat.h \
	lib/import/detect.c \
	lib/import/folded.c \
	lib/import/folded_columns.c \
	lib/import/folded_columns.h \
	lib/import/folded_line.c \
	lib/import/folded_line.h \
	lib/import/folded_title.c \
	lib/import/folded_title.h \
	lib/import/frame_kind.c \
	lib/import/frame_kind.h \
	lib/import/import.h \
	lib/import/jfr.c \
	lib/import/jfr_chunk.c \
	lib/import/jfr_chunk.h \
	lib/import/jfr_dump.c \
	lib/import/jfr_dump.h \
	lib/import/jfr_event.c \
	lib/import/jfr_event.h \
	lib/import/jfr_heap.c \
	lib/import/jfr_heap.h \
	lib/import/jfr_metadata.c \
	lib/import/jfr_metadata.h \
	lib/import/jfr_names.c \
	lib/import/jfr_names.h \
	lib/import/jfr_queue.c \
	lib/import/jfr_queue.h \
	lib/import/jfr_value.c \
	lib/import/jfr_value.h \
	lib/import/native_name.c \
	lib/import/native_name.h \
	lib/import/options.c \
	lib/import/options.h \
	lib/import/pprof_events.c \
	lib/import/pprof_events.h \
	lib/import/pprof_file.c \
	lib/import/pprof_file.h \
	lib/import/pprof_frames.c \
	lib/import/pprof_frames.h \
	lib/import/pprof_read.c \
	lib/import/preview.h \
	lib/import/protobuf.c \
	lib/import/protobuf.h \
	lib/import/script.c \
	lib/import/script_frame.c \
	lib/import/script_header.c \
	lib/import/script_line.h \
	lib/import/script_sample.c \
	lib/import/script_sample.h \
	lib/import/script_stack.c \
	lib/import/script_stack.h \
	lib/import/script_tail.c \
	lib/import/source_lookup.c \
	lib/import/source_lookup.h \
	lib/import/stacks.c \
	lib/import/stacks_bcc.c \
	lib/import/stacks_bpftrace.c \
	lib/import/stacks_dtrace.c \
	lib/import/stacks_entry.c \
	lib/import/stacks_entry.h \
	lib/import/stacks_line.c \
	lib/import/stacks_line.h \
	lib/import/stacks_reader.h \
	lib/import/stacks_value.c \
	lib/import/survey.c \
	lib/import/survey.h

UNIT_TESTS += tests/unit/import_jfr

CLI_TESTS += \
	tests/cli/compat.sh \
	tests/cli/folded_text.sh \
	tests/cli/jfr.sh \
	tests/cli/pprof_input.sh \
	tests/cli/script.sh \
	tests/cli/time_of_day.sh \
	tests/cli/tracers.sh

FUZZ_TARGETS += \
	tests/fuzz/compat \
	tests/fuzz/folded_text \
	tests/fuzz/jfr \
	tests/fuzz/pprof \
	tests/fuzz/script \
	tests/fuzz/stacks
tests_fuzz_compat_LDADD = $(FUZZ_LDADD)
tests_fuzz_folded_text_LDADD = $(FUZZ_LDADD)
tests_fuzz_jfr_LDADD = $(FUZZ_LDADD)
tests_fuzz_pprof_LDADD = $(FUZZ_LDADD)
tests_fuzz_script_LDADD = $(FUZZ_LDADD)
tests_fuzz_stacks_LDADD = $(FUZZ_LDADD)

EXTRA_DIST += \
	tests/data/compat \
	tests/data/jfr \
	tests/programs/go_profiles.go \
	tests/programs/java/Recorded.java \
	tests/programs/odd_threads.c

dist_doc_DATA += \
	docs/inputs.md \
	docs/migrating.md \
	docs/other-profilers.md
