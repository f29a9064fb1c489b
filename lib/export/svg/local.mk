# Flame graphs: the SVG writer, its viewer, and what other pages share with it.
lib_libcore_la_SOURCES += \
	lib/export/amount.c \
	lib/export/amount.h \
	lib/export/category.c \
	lib/export/category.h \
	lib/export/json_list.h \
	lib/export/markup.c \
	lib/export/markup.h \
	lib/export/svg/axis.c \
	lib/export/svg/boxes.c \
	lib/export/svg/bursts.c \
	lib/export/svg/chart.c \
	lib/export/svg/frames.c \
	lib/export/svg/geometry.c \
	lib/export/svg/geometry.h \
	lib/export/svg/graph.h \
	lib/export/svg/lanes.c \
	lib/export/svg/nameattr.c \
	lib/export/svg/nameattr.h \
	lib/export/svg/names.c \
	lib/export/svg/order.c \
	lib/export/svg/page.c \
	lib/export/svg/palette.c \
	lib/export/svg/palette.h \
	lib/export/svg/palette_map.c \
	lib/export/svg/payload.c \
	lib/export/svg/phases.c \
	lib/export/svg/phases.h \
	lib/export/svg/points.c \
	lib/export/svg/shorten.c \
	lib/export/svg/slivers.c \
	lib/export/svg/slivers.h \
	lib/export/svg/strip.c \
	lib/export/svg/style.c \
	lib/export/svg/style.h \
	lib/export/svg/svg.c \
	lib/export/svg/ticks.c \
	lib/export/svg/timeline.h

# The recipe that turns a rule's prerequisites into an initializer for an array of unsigned char.
EMBED = $(AM_V_GEN)$(MKDIR_P) $(@D) && AWK='$(AWK)' $(SHELL) $(srcdir)/share/embed.sh $^ >$@.tmp && \
	mv $@.tmp $@

# A module comes after those that it imports.
VIEWER_MODULES = \
	share/flamegraph/format.js \
	share/flamegraph/tree.js \
	share/flamegraph/samples.js \
	share/flamegraph/clock.js \
	share/flamegraph/decode.js \
	share/flamegraph/names.js \
	share/flamegraph/reshape.js \
	share/flamegraph/state.js \
	share/flamegraph/selection.js \
	share/flamegraph/scene.js \
	share/flamegraph/sandwich.js \
	share/flamegraph/chart.js \
	share/flamegraph/functions.js \
	share/flamegraph/memo.js \
	share/flamegraph/view.js \
	share/flamegraph/dom.js \
	share/flamegraph/fit.js \
	share/flamegraph/layout.js \
	share/flamegraph/colors.js \
	share/flamegraph/slivers.js \
	share/flamegraph/paint.js \
	share/flamegraph/density.js \
	share/flamegraph/tracks.js \
	share/flamegraph/timeline.js \
	share/flamegraph/ranges.js \
	share/flamegraph/status.js \
	share/flamegraph/table.js \
	share/flamegraph/commands.js \
	share/flamegraph/page.js \
	share/flamegraph/viewer.js \
	share/flamegraph/input.js \
	share/flamegraph/main.js

share/flamegraph/viewer.js.inc: $(VIEWER_MODULES)
	$(EMBED)
share/flamegraph/viewer.css.inc: share/flamegraph/viewer.css
	$(EMBED)
lib/export/svg/page.lo: share/flamegraph/viewer.js.inc share/flamegraph/viewer.css.inc

BUILT_SOURCES += share/flamegraph/viewer.js.inc share/flamegraph/viewer.css.inc
CLEANFILES += share/flamegraph/viewer.js.inc share/flamegraph/viewer.css.inc
EXTRA_DIST += \
	$(VIEWER_MODULES) \
	eslint.config.js \
	package-lock.json \
	package.json \
	share/embed.sh \
	share/flamegraph/viewer.css \
	tests/bench/viewer.js \
	tests/browser/firefox.test.js \
	tests/browser/functions.test.js \
	tests/browser/graphs.js \
	tests/browser/harness.js \
	tests/browser/interaction.test.js \
	tests/browser/lib.sh \
	tests/browser/timeline.test.js \
	tests/browser/viewer.test.js \
	tsconfig.json

UNIT_TESTS += \
	tests/unit/presentation \
	tests/unit/svg
CLI_TESTS += \
	tests/cli/svg.sh \
	tests/cli/timeline.sh \
	tests/cli/viewer.sh
FUZZ_TARGETS += tests/fuzz/svg
tests_fuzz_svg_LDADD = $(FUZZ_LDADD)
dist_doc_DATA += \
	docs/flamegraph.md \
	docs/flamegraph.png \
	docs/timeline.md \
	docs/timeline.png
