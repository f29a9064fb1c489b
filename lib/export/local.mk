# Outputs other than folded text and SVG.
lib_libcore_la_SOURCES += \
	lib/export/pprof.c \
	lib/export/pprof_order.c \
	lib/export/pprof_order.h \
	lib/export/pprof_wire.c \
	lib/export/pprof_wire.h

CLI_TESTS += tests/cli/pprof.sh
