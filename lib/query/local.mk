# Tables of functions, callers, lines and changes.
lib_libcore_la_SOURCES += \
	lib/export/json_value.c \
	lib/export/json_value.h \
	lib/query/change.c \
	lib/query/change.h \
	lib/query/grid.c \
	lib/query/grid.h \
	lib/query/groups.c \
	lib/query/groups.h \
	lib/query/query.c \
	lib/query/ranking.c \
	lib/query/ranking.h \
	lib/query/short_names.c \
	lib/query/short_names.h \
	lib/query/source.c \
	lib/query/source.h \
	lib/query/table.h \
	lib/query/table_formats.h \
	lib/query/table_json.c \
	lib/query/table_text.c \
	lib/query/table_tsv.c \
	lib/query/tree.c \
	lib/query/tree.h

bin_PROGRAMS += bin/flamegraph-top
bin_flamegraph_top_LDADD = $(COMMAND_LDADD)

dist_man_MANS += docs/flamegraph-top.1
dist_doc_DATA += docs/top.md
UNIT_TESTS += tests/unit/tables
CLI_TESTS += tests/cli/top.sh
