# Saved profiles, and the other outputs that hold single samples.
lib_libcore_la_SOURCES += \
	lib/export/script.c \
	lib/export/script.h \
	lib/input/each_event.c \
	lib/input/fallback.c \
	lib/input/fallback.h \
	lib/input/save.c \
	lib/input/write_script.c \
	lib/profile/values.h \
	lib/profile/view.c \
	lib/profile/view.h \
	lib/saved/addresses.c \
	lib/saved/addresses.h \
	lib/saved/binaries.c \
	lib/saved/binaries.h \
	lib/saved/chunk.c \
	lib/saved/chunk.h \
	lib/saved/fields.c \
	lib/saved/fields.h \
	lib/saved/format.h \
	lib/saved/part.c \
	lib/saved/part.h \
	lib/saved/replay.c \
	lib/saved/replay.h \
	lib/saved/saved.c \
	lib/saved/saved.h \
	lib/saved/stacks.c \
	lib/saved/stacks.h \
	lib/saved/writer.c \
	lib/saved/writer.h \
	lib/tasks/values.c \
	lib/tasks/values.h

dist_doc_DATA += docs/flame-format.md docs/saved-profiles.md
dist_example_DATA += docs/examples/own_stacks.c

# Tests
UNIT_TESTS += tests/unit/saved_format tests/unit/saved_round_trip
CLI_TESTS += tests/cli/saved.sh tests/cli/script_output.sh
EXTRA_DIST += tests/bench/saved tests/data/saved tests/helpers/read_flame.py
FUZZ_TARGETS += tests/fuzz/saved
tests_fuzz_saved_LDADD = $(FUZZ_LDADD)
