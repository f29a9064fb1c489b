lib_libcore_la_SOURCES += \
	lib/jit/code_name.c \
	lib/jit/code_name.h \
	lib/jit/code_table.c \
	lib/jit/code_table.h \
	lib/jit/java_name.c \
	lib/jit/java_name.h \
	lib/jit/java_parse.c \
	lib/jit/java_type.h \
	lib/jit/jit.c \
	lib/jit/jit.h \
	lib/jit/jitdump.c \
	lib/jit/line_table.c \
	lib/jit/line_table.h \
	lib/jit/name_pool.h \
	lib/jit/perf_map.c \
	lib/jit/process.c \
	lib/jit/process.h \
	lib/jit/runtime_table.c \
	lib/jit/runtime_table.h \
	lib/jit/side_file.c \
	lib/jit/side_file.h \
	lib/jit/side_search.c \
	lib/jit/source.h

UNIT_TESTS += \
	tests/unit/code_table \
	tests/unit/jit_files \
	tests/unit/jit_names \
	tests/unit/perf_mappings

FUZZ_TARGETS += \
	tests/fuzz/jitdump \
	tests/fuzz/perf_map
tests_fuzz_jitdump_LDADD = $(FUZZ_LDADD)
tests_fuzz_perf_map_LDADD = $(FUZZ_LDADD)
EXTRA_DIST += tests/fuzz/side_file.h

CLI_TESTS += tests/cli/runtimes.sh
EXTRA_DIST += tests/programs/runtimes
dist_doc_DATA += docs/runtimes.md
