# pprof output, and reports over many inputs.
lib_libcore_la_SOURCES += \
	lib/export/pprof.c \
	lib/export/pprof_order.c \
	lib/export/pprof_order.h \
	lib/export/pprof_wire.c \
	lib/export/pprof_wire.h \
	lib/export/report/budget.c \
	lib/export/report/budget.h \
	lib/export/report/card.c \
	lib/export/report/changes.c \
	lib/export/report/changes.h \
	lib/export/report/digest.c \
	lib/export/report/digest.h \
	lib/export/report/entry.c \
	lib/export/report/entry.h \
	lib/export/report/functions.c \
	lib/export/report/functions.h \
	lib/export/report/html.c \
	lib/export/report/html.h \
	lib/export/report/inputs.c \
	lib/export/report/inputs.h \
	lib/export/report/json.c \
	lib/export/report/json.h \
	lib/export/report/markdown.c \
	lib/export/report/markdown.h \
	lib/export/report/outdir.c \
	lib/export/report/outdir.h \
	lib/export/report/page.c \
	lib/export/report/page.h \
	lib/export/report/pipeline.c \
	lib/export/report/pipeline.h \
	lib/export/report/report.c \
	lib/export/report/sums.c \
	lib/export/report/sums.h

share/flamegraph/report.js.inc: share/flamegraph/report.js
	$(EMBED)
share/flamegraph/report.css.inc: share/flamegraph/report.css
	$(EMBED)
lib/export/report/page.lo: share/flamegraph/report.js.inc share/flamegraph/report.css.inc

BUILT_SOURCES += share/flamegraph/report.js.inc share/flamegraph/report.css.inc
CLEANFILES += share/flamegraph/report.js.inc share/flamegraph/report.css.inc
EXTRA_DIST += \
	share/flamegraph/report.css \
	share/flamegraph/report.js \
	tests/bench/report \
	tests/browser/report.test.js \
	tests/cli/samples.sh

bin_PROGRAMS += bin/flamegraph-report
bin_flamegraph_report_LDADD = $(COMMAND_LDADD)

dist_man_MANS += docs/flamegraph-report.1
dist_doc_DATA += docs/reports.md
CLI_TESTS += \
	tests/cli/pprof.sh \
	tests/cli/report.sh
