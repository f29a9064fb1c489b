# The whole build, without recursion. Each local.mk lists one module's sources, tests and docs.
ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -I$(srcdir)/lib -I$(srcdir)/tests \
	-DPF_PKGLIBDIR='"$(pkglibdir)"' -DPF_BINDIR='"$(bindir)"' \
	$(DEPS_CFLAGS) $(TRACEEVENT_CFLAGS) $(LZMA_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=gnu11 -fvisibility=hidden -Wall -Wextra -Wshadow -Wformat=2 \
	-Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers

# The commands and the tests link the library's objects in, so a copied command still works.
noinst_LTLIBRARIES = lib/libcore.la
lib_libcore_la_SOURCES =
nodist_lib_libcore_la_SOURCES =
lib_libcore_la_LIBADD = $(DEPS_LIBS) $(TRACEEVENT_LIBS) $(LZMA_LIBS)

lib_LTLIBRARIES = lib/libperfflame.la
lib_libperfflame_la_SOURCES =
lib_libperfflame_la_LIBADD = lib/libcore.la
# current:revision:age. A release that adds functions raises current and age, which keeps the soname.
lib_libperfflame_la_LDFLAGS = -version-info 1:0:1 -Wl,--version-script=$(srcdir)/lib/perfflame.sym
EXTRA_lib_libperfflame_la_DEPENDENCIES = lib/perfflame.sym
include_HEADERS = lib/perfflame.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = perfflame.pc

exampledir = $(datadir)/flamegraph
dist_example_DATA = docs/examples/Shop.java docs/examples/draw.c
shopdir = $(exampledir)/shop
dist_shop_DATA = \
	docs/examples/shop/kallsyms \
	docs/examples/shop/perf.data \
	docs/examples/shop/perfflame-29861.jvm

bin_PROGRAMS =
pkglib_LTLIBRARIES =
dist_man_MANS =
dist_doc_DATA = \
	LICENSE \
	README.md \
	docs/architecture.md \
	docs/formats.md \
	docs/installing.md \
	docs/library.md \
	docs/performance.md \
	docs/walkthrough.md
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = README quickstart docs/examples/record-shop lib/perfflame.sym

# Tests speak TAP. A program is built from the .c file of its name.
UNIT_TESTS =
CLI_TESTS =
FUZZ_TARGETS =
TEST_HELPERS =
check_LTLIBRARIES =
tests_libsupport_la_SOURCES =
LDADD = tests/libsupport.la lib/libcore.la $(CHECK_LIBS)

include lib/local.mk
include lib/tasks/local.mk
include lib/resolve/local.mk
include lib/stages/local.mk
include lib/symbols/local.mk
include lib/unwind/local.mk
include lib/jit/local.mk
include lib/agent/local.mk
include lib/import/local.mk
include lib/saved/local.mk
include lib/export/svg/local.mk
include lib/export/local.mk
include lib/query/local.mk
include lib/report/local.mk
include lib/folder/local.mk
include lib/record/local.mk
include bin/local.mk
include tests/local.mk

# "make install prefix=DIR" may differ from what configure was told.
install-data-hook:
	sed -i 's|^prefix=.*|prefix=$(prefix)|' '$(DESTDIR)$(pkgconfigdir)/perfflame.pc'
