# Reports over many inputs.
lib_libcore_la_SOURCES += \
	lib/report/budget.c \
	lib/report/budget.h \
	lib/report/card.c \
	lib/report/card.h \
	lib/report/caveats.c \
	lib/report/caveats.h \
	lib/report/changes.c \
	lib/report/changes.h \
	lib/report/digest.c \
	lib/report/digest.h \
	lib/report/entry.c \
	lib/report/entry.h \
	lib/report/function_index.c \
	lib/report/function_index.h \
	lib/report/html.c \
	lib/report/html.h \
	lib/report/inputs.c \
	lib/report/inputs.h \
	lib/report/json.c \
	lib/report/json.h \
	lib/report/load.c \
	lib/report/load.h \
	lib/report/markdown.c \
	lib/report/markdown.h \
	lib/report/names.c \
	lib/report/names.h \
	lib/report/outcome.c \
	lib/report/outcome.h \
	lib/report/outdir.c \
	lib/report/outdir.h \
	lib/report/overview.c \
	lib/report/overview.h \
	lib/report/page.c \
	lib/report/page.h \
	lib/report/ordered_work.c \
	lib/report/ordered_work.h \
	lib/report/report.c \
	lib/report/unit_sums.c \
	lib/report/unit_sums.h

share/flamegraph/report.js.inc: share/flamegraph/report.js
	$(EMBED)
share/flamegraph/report.css.inc: share/flamegraph/report.css
	$(EMBED)
lib/report/page.lo: share/flamegraph/report.js.inc share/flamegraph/report.css.inc

BUILT_SOURCES += share/flamegraph/report.js.inc share/flamegraph/report.css.inc
CLEANFILES += share/flamegraph/report.js.inc share/flamegraph/report.css.inc
EXTRA_DIST += \
	share/flamegraph/report.css \
	share/flamegraph/report.js \
	tests/bench/report \
	tests/browser/report.test.js \
	tests/browser/report_large.test.js \
	tests/cli/samples.sh

bin_PROGRAMS += bin/flamegraph-report
bin_flamegraph_report_LDADD = $(COMMAND_LDADD)

dist_man_MANS += docs/flamegraph-report.1
dist_doc_DATA += docs/reports.md
CLI_TESTS += \
	tests/cli/report.sh
