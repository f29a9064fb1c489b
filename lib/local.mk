# The modules that carry a recording from bytes to folded text.
lib_libcore_la_SOURCES += \
	lib/base/arena.c \
	lib/base/arena.h \
	lib/base/array.c \
	lib/base/array.h \
	lib/base/buf.c \
	lib/base/buf.h \
	lib/base/build_id.h \
	lib/base/cursor.h \
	lib/base/decoder.c \
	lib/base/decoder.h \
	lib/base/diag.c \
	lib/base/diag.h \
	lib/base/error.c \
	lib/base/error.h \
	lib/base/file.c \
	lib/base/file.h \
	lib/base/intern.c \
	lib/base/intern.h \
	lib/base/limits.h \
	lib/base/lines.c \
	lib/base/lines.h \
	lib/base/lock.h \
	lib/base/map.c \
	lib/base/map.h \
	lib/base/opts.c \
	lib/base/opts.h \
	lib/base/output.c \
	lib/base/output.h \
	lib/base/span.h \
	lib/base/stream.c \
	lib/base/stream.h \
	lib/base/string_list.c \
	lib/base/string_list.h \
	lib/base/text.c \
	lib/base/text.h \
	lib/base/utf16.c \
	lib/base/utf16.h \
	lib/base/util.h \
	lib/base/pages.h \
	lib/base/pool.c \
	lib/base/pool.h \
	lib/export/folded.c \
	lib/export/folded_order.c \
	lib/export/folded_order.h \
	lib/input/advice.c \
	lib/input/advice.h \
	lib/input/formats.c \
	lib/input/formats.h \
	lib/input/reader.c \
	lib/input/reader.h \
	lib/perfdata/attr.c \
	lib/perfdata/attr.h \
	lib/perfdata/deferred.c \
	lib/perfdata/deferred.h \
	lib/perfdata/features.c \
	lib/perfdata/format.h \
	lib/perfdata/file_header.c \
	lib/perfdata/header.c \
	lib/perfdata/header.h \
	lib/perfdata/offcpu.c \
	lib/perfdata/offcpu.h \
	lib/perfdata/order.c \
	lib/perfdata/order.h \
	lib/perfdata/perfdata.c \
	lib/perfdata/perfdata.h \
	lib/perfdata/queue.c \
	lib/perfdata/queue.h \
	lib/perfdata/record.c \
	lib/perfdata/record.h \
	lib/perfdata/segment.c \
	lib/perfdata/segment.h \
	lib/perfdata/tracing.c \
	lib/perfdata/tracing.h \
	lib/perfdata/tracing_field.c \
	lib/profile/detail.h \
	lib/profile/events.c \
	lib/profile/events.h \
	lib/profile/filter.c \
	lib/profile/filter.h \
	lib/profile/frame.c \
	lib/profile/frame.h \
	lib/profile/labels.c \
	lib/profile/labels.h \
	lib/profile/merge.c \
	lib/profile/pattern.c \
	lib/profile/pattern.h \
	lib/profile/pprof_schema.h \
	lib/profile/profile.c \
	lib/profile/profile.h \
	lib/profile/quality.c \
	lib/profile/quality.h \
	lib/profile/remedy.c \
	lib/profile/remedy.h \
	lib/profile/rules.h \
	lib/profile/sample.h \
	lib/profile/samples.c \
	lib/profile/samples.h \
	lib/profile/stack.c \
	lib/profile/stack.h \
	lib/profile/time_range.c \
	lib/profile/time_range.h \
	lib/profile/visit.c

# Tests
tests_libsupport_la_SOURCES += tests/support/random.h
UNIT_TESTS += \
	tests/unit/base_containers \
	tests/unit/base_files \
	tests/unit/base_stream \
	tests/unit/parallel \
	tests/unit/perf_forms \
	tests/unit/perf_samples \
	tests/unit/perf_tasks \
	tests/unit/properties
CLI_TESTS += \
	tests/cli/corpus.sh \
	tests/cli/filters.sh \
	tests/cli/growth.sh \
	tests/cli/recordings.sh
EXTRA_DIST += tests/programs/cut_when_mapped.c tests/programs/lives.c
TEST_HELPERS += tests/helpers/many_programs
FUZZ_TARGETS += tests/fuzz/perfdata
tests_fuzz_perfdata_LDADD = $(FUZZ_LDADD)
