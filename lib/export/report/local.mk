# pprof output, and reports over many inputs.
lib_libcore_la_SOURCES += \
	lib/export/pprof.c \
	lib/export/pprof_order.c \
	lib/export/pprof_order.h \
	lib/export/pprof_wire.c \
	lib/export/pprof_wire.h

# The base library and the profile model, on which every output stands.
tests_libsupport_la_SOURCES += tests/support/random.h
UNIT_TESTS += \
	tests/unit/base_containers \
	tests/unit/base_files \
	tests/unit/base_stream
